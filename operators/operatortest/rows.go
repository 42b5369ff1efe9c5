package operatortest

import (
	"cmp"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

// DrawValues draws at most maxRows rows of the given types, and a node that gives them.
func DrawValues(t *rapid.T, q *plan.Query, columnTypes []types.Type, maxRows int) (*plan.Values, []Row) {
	columns := make([]expr.Column, len(columnTypes))
	for i, typ := range columnTypes {
		columns[i] = q.NewColumn("c", typ)
	}
	rows := make([]Row, rapid.IntRange(0, maxRows).Draw(t, "rows"))
	for i := range rows {
		for _, typ := range columnTypes {
			rows[i] = append(rows[i], vectortest.Value(t, typ))
		}
	}
	return Values(columns, rows), rows
}

// Failer is a *testing.T or a *rapid.T.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// WantSameRows fails unless got and want have the same rows, in any order. Both zeros count as one.
func WantSameRows(t Failer, got, want []Row) {
	t.Helper()
	if g, w := sortedText(got), sortedText(want); !slices.Equal(g, w) {
		t.Fatalf("got  %v\nwant %v", g, w)
	}
}

func sortedText(rows []Row) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = Text(row)
	}
	slices.Sort(lines)
	return lines
}

// Text renders a row so that rows which are one key in SQL have one text.
func Text(row Row) string {
	cells := make([]string, len(row))
	for i, v := range row {
		if cells[i] = "NULL"; !v.Null {
			cells[i] = fmt.Sprintf("%d/%d/%g/%q%s", v.Int, v.High, cmp.Or(v.Float), v.Text, Text(v.Parts))
		}
	}
	return fmt.Sprint(cells)
}
