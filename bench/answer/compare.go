package answer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// floatTolerance is relative. It allows for sums that were added in another order.
	floatTolerance = 1e-9
	// zeroTolerance is absolute, for sums that cancel out.
	zeroTolerance = 1e-12
)

// Rules says how strictly Compare reads two results.
type Rules struct {
	// Ordered makes the order of the rows count.
	Ordered bool
	// SameTypes makes the columns' types count. Without it, numbers are compared by value.
	SameTypes bool
}

// Compare returns the first difference between two successful results, or nil.
func Compare(got, want Result, rules Rules) error {
	if len(got.Columns) != len(want.Columns) {
		return fmt.Errorf("got %d columns, want %d", len(got.Columns), len(want.Columns))
	}
	columns := make([]columnRule, len(got.Columns))
	for i, column := range got.Columns {
		if rules.SameTypes && column.Type != want.Columns[i].Type {
			return fmt.Errorf("column %d has type %s, want %s", i+1, column.Type, want.Columns[i].Type)
		}
		columns[i] = ruleFor(column.Type, want.Columns[i].Type)
	}
	if len(got.Rows) != len(want.Rows) {
		return fmt.Errorf("got %d rows, want %d", len(got.Rows), len(want.Rows))
	}
	gotRows, wantRows := canonicalRows(got.Rows, columns), canonicalRows(want.Rows, columns)
	if !rules.Ordered {
		slices.SortFunc(gotRows, compareRows)
		slices.SortFunc(wantRows, compareRows)
	}
	for i, row := range gotRows {
		if !row.matches(wantRows[i]) {
			return fmt.Errorf("row %d is %v, want %v", i+1, row.source, wantRows[i].source)
		}
	}
	return nil
}

// columnRule says how the cells of one column are compared.
type columnRule struct {
	// approximate cells are compared as floating-point numbers.
	approximate bool
	// slack is the absolute difference that approximate cells may have.
	slack float64
	// rescaled cells are exact numbers whose trailing zeros do not count.
	rescaled bool
}

func ruleFor(got, want string) columnRule {
	var precision, scale int
	_, err := fmt.Sscanf(got, "decimal(%d,%d)", &precision, &scale)
	isDecimal := err == nil
	switch {
	case isDecimal && isFloat(want):
		// DuckDB divides and averages decimals as doubles, so it may round the last place the other way.
		return columnRule{approximate: true, slack: math.Pow10(-scale)}
	case isFloat(got) || isFloat(want):
		return columnRule{approximate: true, slack: zeroTolerance}
	}
	return columnRule{rescaled: got != want && (isDecimal || strings.HasPrefix(want, "decimal"))}
}

func isFloat(name string) bool { return name == "double" || name == "float" }

// canonicalRow sorts by its exact cells first, so that rounding cannot pair the wrong rows.
type canonicalRow struct {
	source  Row
	exact   string
	numbers []number
}

type number struct{ value, slack float64 }

func canonicalRows(rows []Row, columns []columnRule) []canonicalRow {
	canonical := make([]canonicalRow, len(rows))
	var exact []byte
	for r, row := range rows {
		exact = exact[:0]
		for i, cell := range row {
			exact = append(exact, ',')
			if cell == nil {
				continue
			}
			text := *cell
			if columns[i].approximate {
				if value, err := strconv.ParseFloat(text, 64); err == nil {
					canonical[r].numbers = append(canonical[r].numbers, number{value, columns[i].slack})
					text = ""
				}
			} else if columns[i].rescaled && strings.Contains(text, ".") {
				text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
			}
			exact = strconv.AppendQuote(exact, text)
		}
		canonical[r].source, canonical[r].exact = row, string(exact)
	}
	return canonical
}

// compareRows orders numbers by their leading digits first, so that noise in one column seldom outweighs the next.
func compareRows(a, b canonicalRow) int {
	return cmp.Or(
		strings.Compare(a.exact, b.exact),
		slices.CompareFunc(a.numbers, b.numbers, func(x, y number) int { return cmp.Compare(float32(x.value), float32(y.value)) }),
		slices.CompareFunc(a.numbers, b.numbers, func(x, y number) int { return cmp.Compare(x.value, y.value) }))
}

func (a canonicalRow) matches(b canonicalRow) bool {
	return a.exact == b.exact && slices.EqualFunc(a.numbers, b.numbers, near)
}

func near(a, b number) bool {
	if cmp.Compare(a.value, b.value) == 0 {
		return true // NaN and the infinities match only here.
	}
	difference := math.Abs(a.value - b.value)
	return difference <= a.slack+floatTolerance*min(math.Abs(a.value), math.Abs(b.value)) && !math.IsInf(difference, 0)
}
