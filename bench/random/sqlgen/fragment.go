package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// Dialect is an engine's way of writing SQL.
type Dialect int

// The dialects.
const (
	Spark Dialect = iota
	DuckDB
)

// fragment is a piece of SQL in both dialects. It may appear in several places
// of a query, such as SELECT and GROUP BY, which then shrink together.
type fragment struct {
	// formats has, for each dialect, a fmt format for parts, or their separator if list is set.
	formats [2]string
	parts   []*fragment
	list    bool

	// simpler holds what could stand in for this fragment, and standIn the one that does.
	simpler []*fragment
	standIn *fragment
	// needs is a fragment whose removal removes this one too.
	needs *fragment
}

// nothing is the empty fragment.
var nothing = &fragment{}

func sql(format string, parts ...*fragment) *fragment { return either(format, format, parts...) }

func either(spark, duckdb string, parts ...*fragment) *fragment {
	return &fragment{formats: [2]string{spark, duckdb}, parts: parts}
}

func word(format string, args ...any) *fragment { return sql(fmt.Sprintf(format, args...)) }

func list(separator string, parts ...*fragment) *fragment {
	return &fragment{formats: [2]string{separator, separator}, parts: parts, list: true}
}

func commas(parts ...*fragment) *fragment { return list(", ", parts...) }

// or returns the fragment with more stand-ins.
func (f *fragment) or(simpler ...*fragment) *fragment {
	return &fragment{parts: []*fragment{f}, list: true, simpler: simpler}
}

func optional(f *fragment) *fragment { return f.or(nothing) }

func (f *fragment) removed() bool {
	return f == nothing || f.standIn == nothing || f.needs != nil && f.needs.removed()
}

func (f *fragment) render(dialect Dialect) string {
	switch {
	case f.removed():
		return ""
	case f.standIn != nil:
		return f.standIn.render(dialect)
	case len(f.parts) == 0 && !f.list:
		return f.formats[dialect]
	case f.list:
		var texts []string
		for _, part := range f.parts {
			if text := part.render(dialect); text != "" {
				texts = append(texts, text)
			}
		}
		return strings.Join(texts, f.formats[dialect])
	}
	texts := make([]any, len(f.parts))
	for i, part := range f.parts {
		texts[i] = part.render(dialect)
	}
	return fmt.Sprintf(f.formats[dialect], texts...)
}

// shrink keeps each stand-in under f, outermost first, for which holds stays true.
// It reports whether it kept any.
func (f *fragment) shrink(holds func() bool) (shrunk bool) {
	if f.removed() {
		return false
	}
	if f.standIn == nil {
		shrunk = slices.ContainsFunc(f.simpler, func(candidate *fragment) bool {
			f.standIn = candidate
			return holds()
		})
		if !shrunk {
			f.standIn = nil
		}
	}
	if f.standIn != nil {
		return f.standIn.shrink(holds) || shrunk
	}
	for _, part := range f.parts {
		shrunk = part.shrink(holds) || shrunk
	}
	return shrunk
}
