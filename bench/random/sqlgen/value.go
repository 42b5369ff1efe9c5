package sqlgen

import (
	"fmt"
)

// kind is a family of types whose values can be compared and merged.
type kind int

const (
	integer kind = iota
	decimal
	// double values are multiples of a small power of two, so their sums are exact in any order.
	double
	text
	boolean
	date
	timestamp
	// array values hold integers but no NULLs, which the engines order differently.
	array
)

var typeNames = [...][2]string{
	integer:   {"INT", "INT"},
	decimal:   {"DECIMAL(9,2)", "DECIMAL(9,2)"},
	double:    {"DOUBLE", "DOUBLE"},
	text:      {"STRING", "VARCHAR"},
	boolean:   {"BOOLEAN", "BOOLEAN"},
	date:      {"DATE", "DATE"},
	timestamp: {"TIMESTAMP_NTZ", "TIMESTAMP"},
	array:     {"ARRAY<INT>", "INT[]"},
}

// The magnitudes that numbers may reach.
const (
	intRoom     = 2e9
	bigintRoom  = 9e18
	decimalRoom = 1e24
	// roomDigits is how many digits decimalRoom has.
	roomDigits = 25
	// doubleRoom is where doubles with maxScale binary places stop being exact.
	doubleRoom = 1e13
	// maxScale is the most decimal places that Spark never rounds away.
	maxScale = 6
	// maxDigits is the most digits before the point that leave room for maxScale after it.
	maxDigits = 32
)

// value is an expression.
type value struct {
	*fragment
	kind kind
	extent
}

// extent describes the numbers that an expression can yield.
type extent struct {
	// bound is at least their magnitude, and room at most what Spark's type for them holds.
	bound, room float64
	// scale is at least their places after the point: decimal ones, or binary ones for doubles.
	scale int
	// digits is at least what Spark's decimal type has before the point.
	digits int
}

// small describes an INT that counts characters or days.
var small = extent{bound: 1e4, room: intRoom}

// counted describes a BIGINT that counts rows.
var counted = extent{bound: manyRows, room: bigintRoom}

func (e extent) merge(other extent) extent {
	return extent{max(e.bound, other.bound), max(e.room, other.room), max(e.scale, other.scale), max(e.digits, other.digits)}
}

// as returns another spelling of, or a choice among, the same numbers.
func (v value) as(f *fragment) value {
	v.fragment = f
	return v
}

func (k kind) numeric() bool { return k <= double }

func fragments(values []value) []*fragment {
	all := make([]*fragment, len(values))
	for i, v := range values {
		all[i] = v.fragment
	}
	return all
}

func (g *generator) kind() kind {
	return pick(g, integer, integer, integer, integer, integer, decimal, decimal, double, text, text, text, boolean, date, timestamp, array)
}

func null(k kind) *fragment {
	return either("CAST(NULL AS "+typeNames[k][Spark]+")", "CAST(NULL AS "+typeNames[k][DuckDB]+")")
}

// Strings lie on both sides of the 12 bytes that a view holds inline, and share prefixes.
var (
	shortTexts = []string{"a", "b", "ab", "", "A", "abc", " a ", "é", "b%", "10"}
	longTexts  = []string{"spillway gate 1", "spillway gate 2", "spillway gat", "spillway gate", "ab", "a",
		"Größe über alles, 日本語", "spill", "the quick brown fox jumps over the lazy dog", "_ab_ab_ab_ab_ab"}
	dates = []string{"2020-01-01", "2020-02-29", "2020-01-31", "2021-12-31", "1969-12-31", "1970-01-01", "2020-03-01", "1999-06-15"}
)

// literal returns a constant that is likely to occur in the tables.
func (g *generator) literal(k kind) value {
	v := value{kind: k}
	switch k {
	case integer:
		v.fragment, v.extent = g.number(-1, 7), extent{bound: 7, room: intRoom}
	case decimal:
		v.fragment, v.extent = word("%.2f", float64(g.between(-4, 12))/2), extent{bound: 6, scale: 2, digits: 7}
	case double:
		n := float64(g.between(-4, 12)) / 4
		v.fragment, v.extent = either(fmt.Sprintf("%gD", n), fmt.Sprintf("CAST(%g AS DOUBLE)", n)), extent{bound: 3, room: doubleRoom, scale: 2}
	case text:
		v.fragment = word("'%s'", pick(g, pick(g, shortTexts, longTexts)...))
	case boolean:
		v.fragment = g.oneOf("true", "false")
	case date:
		v.fragment = word("DATE '%s'", pick(g, dates...))
	case timestamp:
		moment := word("'%s %s'", pick(g, dates...), pick(g, "00:00:00", "00:00:00", "15:04:05", "23:59:59.999999"))
		v.fragment = either("TIMESTAMP_NTZ %s", "TIMESTAMP %s", moment)
	case array:
		v.fragment = either("array(%s)", "[%s]", commas(g.number(0, 2), g.sometimes(60, g.number(0, 2))))
	}
	return v
}

// narrowed casts a decimal whose type may have grown so far that merging it with another would drop places.
// Only Spark's types are tracked, so DuckDB's text always has the cast.
func narrowed(v value) value {
	if v.kind != decimal {
		return v
	}
	const cast = "CAST(%s AS %s)"
	target := word("DECIMAL(%d,%d)", roomDigits+v.scale, v.scale)
	if v.digits <= maxDigits {
		return v.as(either("%[1]s", cast, v.fragment, target))
	}
	v.digits = roomDigits
	return v.as(sql(cast, v.fragment, target))
}
