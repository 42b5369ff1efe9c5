package sqltest

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

const (
	// doubleTolerance is relative.
	doubleTolerance = 1e-12
	// rowsShown is how many rows of each side a mismatch prints, from the first that differs.
	rowsShown = 4
)

// Outcome is what an engine made of a statement.
type Outcome struct {
	// Types are the columns' SQL types, and Rows the lines that RenderRow gives.
	Types []string
	Rows  []string
	Err   error
}

var escaper = strings.NewReplacer("\\", `\\`, "\t", `\t`, "\n", `\n`)

// RenderRow writes a row as suite files do. Like Spark, it shows bytes that are not UTF-8 as U+FFFD.
func RenderRow(cells []sql.NullString) string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = "NULL"
		if cell.Valid {
			texts[i] = cmp.Or(escaper.Replace(string([]rune(cell.String))), "(empty)")
		}
	}
	return strings.Join(texts, "\t")
}

// Check returns how an outcome differs from the record, or nil.
func (r Record) Check(got Outcome) error {
	switch {
	case got.Err != nil && sqlerr.From(got.Err).Condition == r.Condition:
		return nil
	case got.Err != nil:
		return fmt.Errorf("want %s\ngot  %w", cmp.Or(r.Condition, "success"), got.Err)
	case r.Condition != "":
		return fmt.Errorf("want %s\ngot  success: %s", r.Condition, excerpt(got.Rows, 0))
	case r.Types == nil:
		return nil
	}
	if want, got := strings.Join(r.Types, ","), strings.ReplaceAll(strings.Join(got.Types, ","), " ", ""); got != want {
		return fmt.Errorf("want types %s\ngot  types %s", want, got)
	}
	rows := got.Rows
	if r.RowSort {
		rows = slices.Sorted(slices.Values(rows))
	}
	same := 0
	for same < min(len(rows), len(r.Rows)) && r.sameRow(rows[same], r.Rows[same]) {
		same++
	}
	if same == len(rows) && same == len(r.Rows) {
		return nil
	}
	return fmt.Errorf("want %s\ngot  %s", excerpt(r.Rows, same), excerpt(rows, same))
}

func (r Record) sameRow(got, want string) bool {
	gotCells, wantCells := strings.Split(got, "\t"), strings.Split(want, "\t")
	if len(gotCells) != len(r.Types) || len(wantCells) != len(r.Types) {
		return false
	}
	for i, name := range r.Types {
		if gotCells[i] != wantCells[i] && (name != "double" || !near(gotCells[i], wantCells[i])) {
			return false
		}
	}
	return true
}

// near reports whether two texts are finite numbers within the tolerance.
func near(got, want string) bool {
	a, errA := strconv.ParseFloat(got, 64)
	b, errB := strconv.ParseFloat(want, 64)
	size := max(math.Abs(a), math.Abs(b))
	return errA == nil && errB == nil && !math.IsInf(size, 0) && math.Abs(a-b) <= doubleTolerance*size
}

func excerpt(rows []string, from int) string {
	text := fmt.Sprintf("%d rows, from row %d:", len(rows), from+1)
	for _, row := range rows[from:min(len(rows), from+rowsShown)] {
		text += "\n       " + strings.ReplaceAll(row, "\t", " | ")
	}
	return text
}
