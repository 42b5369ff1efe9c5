package rewrite

import (
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// FetchByID narrows each scan of a keyed table to the ids that its conditions allow.
// The conditions stay, so the ranges need only cover the rows that pass.
func FetchByID(c *rel.Context, root *plan.Node) {
	if !c.Env.Settings.FetchByID {
		return
	}
	plan.Walk(*root, func(n plan.Node) {
		var above *expr.Expr
		if filter, ok := n.(*plan.Filter); ok {
			n, above = filter.Input, filter.Condition
		}
		scan, ok := n.(*plan.Scan)
		if !ok || scan.Table.Keyed == nil || scan.ByID {
			return
		}
		if at := slices.Index(scan.Ordinals, scan.Table.Keyed.ID); at >= 0 {
			scan.Ranges, scan.ByID = idColumn(scan.Output[at].ID).allowedByAll(slices.Concat(scan.Filter.Conjuncts(), above.Conjuncts()))
		}
	})
}

// idColumn turns conditions into ascending ranges of keys, none of which overlap.
// Its methods report false for a condition that any id may pass.
type idColumn expr.ColumnID

func (id idColumn) allowedByAll(terms []*expr.Expr) (ranges []catalog.KeyRange, narrowed bool) {
	for _, term := range terms {
		if more, ok := id.allowed(term); ok && narrowed {
			ranges = intersection(ranges, more)
		} else if ok {
			ranges, narrowed = more, true
		}
	}
	return ranges, narrowed
}

func (id idColumn) allowed(e *expr.Expr) (ranges []catalog.KeyRange, narrowed bool) {
	switch {
	case e.Is(expr.And):
		return id.allowedByAll(e.Args)
	case e.Is(expr.Or):
		for _, alternative := range e.Args {
			more, ok := id.allowed(alternative)
			if !ok {
				return nil, false
			}
			ranges = append(ranges, more...)
		}
		return union(ranges), true
	case e.Op != expr.OpCall || len(e.Args) < 2:
		return nil, false
	case rel.ColumnOf(e.Args[0]) == expr.ColumnID(id):
		return compared(e.Name, e.Args[1:])
	case len(e.Args) == 2 && rel.ColumnOf(e.Args[1]) == expr.ColumnID(id):
		return compared(expr.Mirrored(e.Name), e.Args[:1])
	}
	return nil, false
}

// compared returns the ids for which test(id, operands…) may hold. No id is NULL.
func compared(test string, operands []*expr.Expr) (ranges []catalog.KeyRange, narrowed bool) {
	if test == expr.NotEq || expr.Mirrored(test) == "" && test != expr.In && (test != expr.Like && test != "startswith" || len(operands) > 1) {
		return nil, false
	}
	for _, operand := range operands {
		if operand.Op != expr.OpLiteral || !catalog.CanBeID(operand.Type) {
			return nil, false
		}
		if operand.Value.Null {
			continue
		}
		r := catalog.OnlyKey(catalog.KeyOf(operand.Type, operand.Value))
		switch test {
		case expr.Less:
			if r = (catalog.KeyRange{To: r.From}); r.To == "" {
				continue
			}
		case expr.LessEq:
			r.From = ""
		case expr.Greater:
			r = catalog.KeyRange{From: r.To}
		case expr.GreaterEq:
			r.To = ""
		case expr.Like, "startswith":
			if r = withPrefix(r.From[:strings.IndexAny(r.From+"%", `%_\`)]); r.From == "" {
				return nil, false
			}
		}
		ranges = append(ranges, r)
	}
	return union(ranges), true
}

func withPrefix(prefix string) catalog.KeyRange {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] < 0xff {
			return catalog.KeyRange{From: prefix, To: prefix[:i] + string([]byte{prefix[i] + 1})}
		}
	}
	return catalog.KeyRange{From: prefix}
}

func endsFirst(r, s catalog.KeyRange) bool { return r.To != "" && (s.To == "" || r.To < s.To) }

func union(ranges []catalog.KeyRange) []catalog.KeyRange {
	slices.SortFunc(ranges, func(r, s catalog.KeyRange) int { return strings.Compare(r.From, s.From) })
	merged := ranges[:min(1, len(ranges))]
	for _, r := range ranges[len(merged):] {
		if last := &merged[len(merged)-1]; last.To != "" && last.To <= r.From {
			merged = append(merged, r)
		} else if endsFirst(*last, r) {
			last.To = r.To
		}
	}
	return merged
}

func intersection(x, y []catalog.KeyRange) (common []catalog.KeyRange) {
	for len(x) > 0 && len(y) > 0 {
		if endsFirst(y[0], x[0]) {
			x, y = y, x
		}
		if r := (catalog.KeyRange{From: max(x[0].From, y[0].From), To: x[0].To}); r.To == "" || r.From < r.To {
			common = append(common, r)
		}
		x = x[1:]
	}
	return common
}
