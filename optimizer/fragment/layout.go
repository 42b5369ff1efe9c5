package fragment

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
)

// layout says how a node's rows lie over the tasks that run it.
type layout struct {
	// single says that one task gives all the rows.
	single bool
	// anywhere adds that the node may also run in a stage of many tasks, of which only the first gives rows.
	anywhere bool
	// hashed, if not empty, lists the keys whose hash has picked each row's task.
	hashed []key
}

// key is expressions that have one value in every row.
type key []*expr.Expr

var (
	spread    = layout{}
	single    = layout{single: true}
	firstOnly = layout{single: true, anywhere: true}
)

func hashedOn(exprs []*expr.Expr) (l layout) {
	for _, e := range exprs {
		l.hashed = append(l.hashed, key{e})
	}
	return l
}

// among returns the place in exprs of each key, or nil if the rows are not hashed on some of exprs.
func (l layout) among(exprs []*expr.Expr) (places []int) {
	for _, k := range l.hashed {
		at := slices.IndexFunc(exprs, k.has)
		if at < 0 {
			return nil
		}
		places = append(places, at)
	}
	return places
}

func (k key) has(e *expr.Expr) bool { return slices.ContainsFunc(k, e.Equal) }

// through returns the layout of the columns that bindings make.
func (l layout) through(bindings []plan.Binding) layout {
	keys := l.hashed
	l.hashed = nil
	for _, k := range keys {
		var renamed key
		for _, binding := range bindings {
			if k.has(binding.Expr) {
				renamed = append(renamed, binding.Column.Ref())
			}
		}
		l.hashed = append(l.hashed, renamed)
	}
	return l
}

// unhashed forgets the keys.
func (l layout) unhashed() layout {
	l.hashed = nil
	return l
}

// fixed is the layout of a node that must know whether its task has all the rows.
func (l layout) fixed() layout {
	l.anywhere = false
	return l
}

func pick[T any](from []T, places []int) []T {
	picked := make([]T, len(places))
	for i, at := range places {
		picked[i] = from[at]
	}
	return picked
}
