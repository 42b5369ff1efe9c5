package csv

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/storage/text"
	"github.com/spillway-sql/spillway/vector/types"
)

// maxSummedRows bounds the rows that are added up to recognise a total.
const maxSummedRows = 10_000

var (
	unit       = regexp.MustCompile(`^(\[\D.*\]|\(\D.*\)|\p{Sc}|%|°[CF]?|USD|EUR|GBP|pcs|min|[kmµ]?[gsl]|[kcmµ]?m[²³23]?|h|[kM]?Wh?|[hk]?Pa|Hz|m/s|km/h)$`)
	absent     = regexp.MustCompile(`(?i)^(-*|#?n/?a|null|none|\?)$`)
	totalLabel = regexp.MustCompile(`(?i)^(grand )?(totals?|sum):?$`)
)

// classOf returns the class of column k in rows.
func (f Format) classOf(rows [][]string, k int) (seen class) {
	kinds := classifier{times: f.Times, detect: true, decimalComma: true}
	for _, row := range rows {
		if k < len(row) {
			seen |= kinds.of(row[k])
		}
	}
	return seen
}

// hasUnits reports whether rows start with a header and then a row of only units, of which one is above numbers.
func (f Format) hasUnits(rows [][]string) (found bool) {
	if len(rows) < 3 || len(rows[1]) != len(rows[0]) {
		return false
	}
	for k, cell := range rows[1] {
		if cell = strings.TrimSpace(cell); cell == "" || cell == "-" {
			continue
		} else if !unit.MatchString(cell) {
			return false
		}
		found = found || f.classOf(rows[2:], k).typ().IsNumeric()
	}
	if !found {
		return false
	}
	header, _ := f.hasHeader(slices.Concat(rows[:1], rows[2:]))
	return header
}

// hasGroupNames reports whether rows start with words that span columns, and then a header that needs none of them.
func (f Format) hasGroupNames(rows [][]string) bool {
	if len(rows) < 3 || len(rows[0]) != len(rows[1]) || !slices.Contains(rows[0][1:], "") {
		return false
	}
	for k, name := range rows[1] {
		if f.classOf(rows[:2], k) != anyText || absent.MatchString(strings.TrimSpace(name)) || slices.Contains(rows[1][:k], name) {
			return false
		}
	}
	header, _ := f.hasHeader(rows[1:])
	return header
}

// totalRow is a row whose first value, in the column label, calls it a total.
type totalRow struct {
	text.Place
	label  int
	values []string
}

// asTotal returns nil unless the row is labelled as a total.
func (s *surveyor) asTotal(data []byte, row []text.Cell) *totalRow {
	label := slices.IndexFunc(row, func(c text.Cell) bool { return s.value(data, c, &s.scratch) != "" })
	if label < 0 || len(row) < 2 || !totalLabel.MatchString(strings.TrimSpace(s.value(data, row[label], &s.scratch))) {
		return nil
	}
	total := &totalRow{label: label}
	for _, c := range row {
		total.values = append(total.values, strings.Clone(s.value(data, c, &s.scratch)))
	}
	return total
}

// isTotal reports whether the row cannot be data: its label is in a column that is
// otherwise not text, or it holds the sum of a column of the rows above.
func (f Format) isTotal(head text.Head, total *totalRow, above *surveyed) bool {
	if f.Columns != nil {
		return f.Columns[total.label].Type.Kind != types.KindString
	} else if above.classes[total.label].typ().Kind != types.KindString {
		return true
	} else if f.Stored || !head.Whole {
		return false
	}
	rows := takeSample(head, above.skip, f.Options.With(above.found), maxSummedRows).rows
	number := func(s string) float64 {
		x, _ := strconv.ParseFloat(strings.Replace(ungroup(strings.TrimSpace(s), above.found[thousandsOption]), ",", ".", 1), 64) // NULL adds nothing
		return x
	}
	for k, c := range above.classes {
		if len(rows) < 3 || len(rows) == maxSummedRows || !c.typ().IsNumeric() {
			continue
		}
		sum, terms := 0.0, 0
		for _, row := range rows[:len(rows)-1] {
			if k < len(row) && number(row[k]) != 0 {
				sum, terms = sum+number(row[k]), terms+1
			}
		}
		// The numbers of rows 1, 2, 3 add up by chance.
		if terms > 1 && math.Abs(sum-number(total.values[k])) < 1e-9*math.Abs(sum) && (terms != 2 || sum != 3) {
			return true
		}
	}
	return false
}
