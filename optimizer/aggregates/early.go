package aggregates

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// requiredSaving is the share of the cost that grouping early must save, to make up for errors in the estimates.
const requiredSaving = 0.3

// GroupBeforeJoins groups rows below joins, by the columns that the joins and the
// final keys need, where that leaves far fewer rows to join and to group by wide keys.
func GroupBeforeJoins(e *estimate.Estimator, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		if rel.AnyExpr(n, (*expr.Expr).IsVolatile) {
			return n
		}
		switch n := n.(type) {
		case *plan.Aggregate:
			if site, ok := bestSite(e, n); ok {
				return site.group(e.Context, n)
			}
		case *plan.Join:
			if !n.Kind.GivesLeft() {
				removeRepeats(e, n, &n.Left)
			} else if !n.Kind.GivesRight() {
				removeRepeats(e, n, &n.Right)
			}
		}
		return n
	})
}

// removeRepeats groups early on a side of join of which only the presence of rows matters.
func removeRepeats(e *estimate.Estimator, join *plan.Join, side *plan.Node) {
	columns := rel.Uses(join.Condition, join.Test).Pick((*side).Columns())
	distinct := &plan.Aggregate{Unary: plan.Over(*side), Phase: plan.Partial, Keys: rel.Pass(columns)}
	if site, ok := bestSite(e, distinct); ok {
		*side = site.group(e.Context, distinct)
	}
}

// choice is a call as a choice among simpler ones: sum(CASE WHEN p THEN x END) is sum(x) or sum(NULL), as p says.
// If a partial aggregation's groups each agree on the conditions, those can wait until after the joins.
type choice struct {
	conditions []*expr.Expr
	// branches has a call for each condition, and then one for when none holds.
	branches []plan.AggregateCall
}

// choices splits each call whose CASE reads more than columns. It returns false if a call still does.
func choices(calls []plan.AggregateCall, columns rel.Set) (found []choice, ok bool) {
	for _, call := range calls {
		c := choice{branches: []plan.AggregateCall{call}}
		if args := call.Call.Args; rel.SkipsNulls(call.Call) && args[0].Is(expr.Case) && call.Filter == nil && !columns.Covers(args[0]) {
			c.branches = nil
			for i, arg := range args[0].Args {
				if i%2 == 0 && i+1 < len(args[0].Args) {
					c.conditions = append(c.conditions, arg)
				} else {
					c.branches = append(c.branches, plan.AggregateCall{Call: call.Call.MapArgs(func(*expr.Expr) *expr.Expr { return arg })})
				}
			}
		}
		// The rows that the joins drop are evaluated too.
		if !all(callExprs(c.branches), func(e *expr.Expr) bool { return columns.Covers(e) && rel.Movable(e) }) {
			return nil, false
		}
		found = append(found, c)
	}
	return found, true
}

// site is a place for a partial aggregation.
type site struct {
	place *plan.Node
	keys  []expr.Column
	// padded says that an outer join above it may put NULLs in place of its states.
	padded bool
}

// bestSite walks down the joins below aggregate, towards the table that its calls read.
func bestSite(e *estimate.Estimator, aggregate *plan.Aggregate) (best site, found bool) {
	if _, ok := aggregate.Input.(*plan.Join); !ok || aggregate.Phase == plan.Final {
		return best, false
	}
	keys := plan.BoundExprs(aggregate.Keys)
	needed, rows, groups := rel.Uses(keys...), e.Of(aggregate.Input).Rows, e.Of(aggregate).Rows
	// above is the cost that falls with the number of rows that leave the site.
	above := rows * (estimate.GroupCost(groups, keys) + estimate.CallCost(aggregate.Calls))
	var saved float64
	for s := (site{place: &aggregate.Input}); ; {
		join, ok := (*s.place).(*plan.Join)
		if !ok || rel.AnyExpr(join, (*expr.Expr).IsVolatile) {
			return best, found
		}
		calls, ok := s.descend(join, aggregate.Calls)
		if !ok {
			return best, found
		}
		needed.AddUses(join.Condition, join.Test)
		for _, call := range calls {
			needed.AddUses(call.conditions...)
		}
		if s.keys = needed.Pick((*s.place).Columns()); len(s.keys) == 0 || !all(s.keys, canGroupBy) {
			continue
		}
		// Runtime filters bring the rows here down to about those that the joins keep.
		input, early := e.Of(*s.place), expr.Refs(s.keys)
		arriving, share := min(input.Rows, rows), input.Groups(early)/input.Rows
		above += new(e.Match(join)).ProbeCost(input.Rows) * arriving / input.Rows
		saving := above*(1-share) - arriving*(estimate.GroupCost(arriving*share, early)+estimate.CallCost(distinctBranches(calls)))
		if saving > max(saved, above*requiredSaving) {
			best, found, saved = s, true, saving
		}
	}
}

// descend moves s to the side of join that calls read.
func (s *site) descend(join *plan.Join, calls []plan.AggregateCall) ([]choice, bool) {
	found, ok := choices(calls, rel.Output(join.Left))
	if ok && join.Kind.GivesLeft() {
		s.place, s.padded = &join.Left, s.padded || join.Kind.KeepsUnmatchedRight()
	} else if found, ok = choices(calls, rel.Output(join.Right)); ok && join.Kind.GivesRight() && join.Kind != plan.SingleJoin {
		s.place, s.padded = &join.Right, s.padded || join.Kind.KeepsUnmatchedLeft()
	} else {
		return nil, false
	}
	return found, !s.padded || all(distinctBranches(found), skipsPadding)
}

// distinctBranches returns, once each, the calls of choices that can see a row.
func distinctBranches(choices []choice) []plan.AggregateCall {
	var calls rel.CallList
	for _, c := range choices {
		for _, call := range c.branches {
			if idle := rel.SkipsNulls(call.Call) && rel.IsNull(call.Call.Args[0]); !idle && calls.Find(call) < 0 {
				calls.Add(call)
			}
		}
	}
	return calls.Calls
}

// skipsPadding reports whether a call passes over a row of NULLs.
func skipsPadding(call plan.AggregateCall) bool {
	return rel.SkipsNulls(call.Call) && !rel.NullIfNull(call.Call.Args[0]).Empty()
}

// group puts a partial aggregation at s, and returns what takes the place of aggregate.
func (s site) group(c *rel.Context, aggregate *plan.Aggregate) plan.Node {
	// An aggregation that is itself partial may give a group many times, so the early one does all its work.
	gives := aggregate
	if aggregate.Phase == plan.Complete {
		gives = split(c, aggregate)
	}
	calls, _ := choices(gives.Calls, rel.Output(*s.place))
	early := &plan.Aggregate{Unary: plan.Over(*s.place), Phase: plan.Partial, Keys: rel.Pass(s.keys), Calls: distinctBranches(calls)}
	for i, call := range early.Calls {
		early.Calls[i].Column = c.NewColumn(call.Call.Name, call.Call.Type)
		early.Calls[i].State = newState(c, early.Calls[i])
	}
	*s.place = early

	var states []plan.Binding
	made := rel.ListCalls(early.Calls)
	for i, call := range calls {
		_, empty := c.OfNoRows(gives.Calls[i].Call)
		for k, column := range gives.Calls[i].State {
			states = append(states, plan.Binding{Column: column, Expr: call.state(&made, k, empty[k], s.padded)})
		}
	}
	if aggregate.Phase == plan.Partial {
		return rel.Project(aggregate.Input, slices.Concat(aggregate.Keys, states))
	}
	aggregate.Input = rel.Extend(aggregate.Input, states...)
	return aggregate
}

// state returns column k of the call's state, over the states of early.
func (c choice) state(early *rel.CallList, k int, empty *expr.Expr, padded bool) *expr.Expr {
	var args []*expr.Expr
	for i, branch := range c.branches {
		value := empty
		if at := early.Find(branch); at >= 0 {
			if value = early.Calls[at].State[k].Ref(); padded {
				value = rel.OrElse(value, empty)
			}
		}
		if i < len(c.conditions) {
			args = append(args, c.conditions[i])
		}
		args = append(args, value)
	}
	if len(args) == 1 {
		return args[0]
	}
	return expr.NewCall(expr.Case, empty.Type, args...)
}
