package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/spillway-sql/spillway/storage/parquet"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	customers = 20_000
	sales     = 1_500_000
	saleFiles = 4
	// The sales are spread over two years from firstDay, 1 January 2024.
	firstDay, days = 19723, 731
)

var regions = []string{"Africa", "America", "Asia", "Europe", "Oceania"}

// generate writes the tables customers and sales into folder, the same every time.
func generate(ctx context.Context, folder string) error {
	if err := os.MkdirAll(filepath.Join(folder, "sales"), 0o700); err != nil {
		return err
	}
	files, ctx := errgroup.WithContext(ctx)
	files.Go(func() error {
		columns := []types.Field{{Name: "id", Type: types.Int}, {Name: "name", Type: types.String}, {Name: "region", Type: types.String}}
		return writeTable(ctx, filepath.Join(folder, "customers.parquet"), columns, customers, func(i int, row []vector.Value) {
			row[0].Int, row[1].Text, row[2].Text = int64(i), fmt.Sprintf("Customer %06d", i), regions[i%len(regions)]
		})
	})
	for file := range saleFiles {
		files.Go(func() error {
			columns := []types.Field{
				{Name: "customer_id", Type: types.Int}, {Name: "day", Type: types.Date},
				{Name: "quantity", Type: types.Int}, {Name: "price", Type: types.Decimal(7, 2)},
			}
			random := rand.New(rand.NewPCG(uint64(file), 0))
			path := filepath.Join(folder, "sales", fmt.Sprintf("part-%d.parquet", file))
			return writeTable(ctx, path, columns, sales/saleFiles, func(_ int, row []vector.Value) {
				row[0].Int, row[1].Int = random.Int64N(customers), firstDay+random.Int64N(days)
				row[2].Int, row[3].Int = 1+random.Int64N(9), 99+random.Int64N(20_000)
			})
		})
	}
	return files.Wait()
}

func writeTable(ctx context.Context, path string, columns []types.Field, rows int, fill func(i int, row []vector.Value)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return parquet.Generate(path, columns, rows, fill)
}
