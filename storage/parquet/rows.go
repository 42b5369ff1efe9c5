package parquet

import (
	"cmp"
	"errors"
	"log/slog"
	"os"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// WriteFile writes rows as a whole file, outside any engine.
func WriteFile(path string, columns []types.Field, rows [][]vector.Value) error {
	return Generate(path, columns, len(rows), func(i int, row []vector.Value) { copy(row, rows[i]) })
}

// Generate is WriteFile for count rows that fill makes one at a time.
func Generate(path string, columns []types.Field, count int, fill func(i int, row []vector.Value)) (err error) {
	root := memory.NewRoot(1<<30, slog.Default())
	defer root.Close()
	budget := root.Child("writer", 0)
	defer budget.Close()
	configured, err := Format{}.Configure(source.Declaration{Columns: columns})
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	w, err := configured.NewWriter(budget, 64<<20, file)
	if err != nil {
		return err
	}
	a, row, values := vector.NewArena(budget), make([]vector.Value, len(columns)), make([][]vector.Value, len(columns))
	for start := 0; start < count && err == nil; start += vector.BatchRows {
		mark, batch := a.Mark(), &vector.Batch{Len: min(vector.BatchRows, count-start)}
		for i := range batch.Len {
			fill(start+i, row)
			for c, value := range row {
				values[c] = append(values[c][:i], value)
			}
		}
		for c, column := range columns {
			batch.Columns = append(batch.Columns, vector.FromValues(a, column.Type, values[c]))
		}
		err = w.Write(a, batch)
		a.Rewind(mark)
	}
	return cmp.Or(err, w.Finish(a))
}
