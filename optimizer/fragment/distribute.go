package fragment

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// firstPass is the role of a node that does some of its parent's work in every task.
const firstPass = "first pass"

// distributor adds the exchanges of one split.
type distributor struct {
	*Splitter
	// root is the plan with its exchanges, and tasks the number in its last stage.
	root  plan.Node
	tasks int
	// offered holds the runtime filters that other stages can make for themselves, by ID.
	offered map[int]offeredFilter
	// wishes has keys on which a node had best hash its input, if it must: some of its own, which suit a window above.
	wishes   map[plan.Node][]*expr.Expr
	sendings map[*plan.Exchange]*sending
	// shared holds the With definitions that became stages.
	shared map[int]sharedRows
	// local marks the With and Recursive nodes whose readers must stay in their task.
	local map[int]bool
}

// sending is how the stage below an exchange runs, and is read.
type sending struct {
	tasks int
	// readAs is the exchange's kind, unless the plan has changed since the rows were sent.
	readAs plan.ExchangeKind
	// build, if not nil, says that the size of the rows may change their join.
	build *build
	// after, if not nil, must finish first, since its size may make this exchange needless.
	after *plan.Exchange
}

type sharedRows struct {
	exchange *plan.Exchange
	layout   layout
}

func (d *distributor) taskCount(l layout) int {
	if l.single {
		return 1
	}
	return d.width
}

// distribute rewrites the node at place so that its tasks together give its rows.
func (d *distributor) distribute(place *plan.Node) layout {
	if d.readsLocal(*place) {
		return d.inOneTask(*place)
	}
	switch n := (*place).(type) {
	case *plan.Scan, *plan.Range:
		return spread
	case *plan.Values:
		if len(n.Tuples) > 1 {
			// The first task gives them all, and what is made of them may be large enough to share out.
			return spread
		}
		return firstOnly
	case *plan.Filter:
		return d.distribute(&n.Input)
	case *plan.Generate:
		return d.distribute(&n.Input)
	case *plan.Project:
		return d.distribute(&n.Input).through(n.Bindings)
	case *plan.Expand:
		return d.distribute(&n.Input).unhashed()
	case *plan.Union:
		return d.union(n)
	case *plan.Limit:
		return d.limit(n)
	case *plan.Sort:
		return d.sort(n)
	case *plan.Aggregate:
		return d.aggregate(n)
	case *plan.Window:
		return d.window(n)
	case *plan.Join:
		return d.join(n)
	case *plan.Write:
		from := d.distribute(&n.Input)
		if len(n.Keys) > 0 {
			// Otherwise every task would make a file in every partition.
			from = d.group(&n.Input, from, expr.Refs(n.Keys))
		}
		return from.fixed().unhashed()
	case *plan.With:
		d.share(n)
		return d.distribute(&n.Input)
	case *plan.SharedScan:
		return d.sharedScan(n)
	}
	return d.inOneTask(*place)
}

// inOneTask brings all of n's inputs to one task, which is right for any node.
func (d *distributor) inOneTask(n plan.Node) layout {
	switch n := n.(type) {
	case *plan.With:
		d.local[n.Shared] = true
	case *plan.Recursive:
		d.local[n.Shared] = true
	}
	for _, input := range n.Inputs() {
		d.gather(input, d.distribute(input))
	}
	switch n := n.(type) {
	case *plan.With:
		delete(d.local, n.Shared)
	case *plan.Recursive:
		delete(d.local, n.Shared)
	}
	return single
}

func (d *distributor) readsLocal(n plan.Node) (found bool) {
	if len(d.local) > 0 {
		plan.Walk(n, func(below plan.Node) {
			scan, ok := below.(*plan.SharedScan)
			found = found || ok && d.local[scan.Shared]
		})
	}
	return found
}

// exchange puts an exchange above the node at place, whose layout is from.
func (d *distributor) exchange(place *plan.Node, from layout, kind plan.ExchangeKind, keys []*expr.Expr) *plan.Exchange {
	exchange := &plan.Exchange{Unary: above(*place), Kind: kind, Keys: keys}
	d.sendings[exchange], *place = &sending{tasks: d.taskCount(from), readAs: kind}, d.identify(exchange, kind.String(), keys...)
	return exchange
}

func above(input plan.Node) plan.Unary {
	return plan.Unary{Common: plan.Common{Rows: input.Info().Rows}, Input: input}
}

func (d *distributor) gather(place *plan.Node, from layout) layout {
	if !from.single {
		d.exchange(place, from, plan.GatherExchange, nil)
	}
	return single
}

// group brings the rows that agree on keys to one task.
func (d *distributor) group(place *plan.Node, from layout, keys []*expr.Expr) layout {
	switch {
	case from.single || from.among(keys) != nil:
		return from.fixed()
	case !hashable(keys):
		return d.gather(place, from)
	}
	d.exchange(place, from, plan.HashExchange, keys)
	return hashedOn(keys)
}

// hashable reports whether an exchange and the operator above it will find the same keys in a row.
func hashable(keys []*expr.Expr) bool {
	return len(keys) > 0 && !slices.ContainsFunc(keys, (*expr.Expr).IsVolatile)
}

func (d *distributor) union(n *plan.Union) layout {
	arms, all := make([]layout, len(n.Arms)), firstOnly
	for i := range n.Arms {
		arms[i] = d.distribute(&n.Arms[i])
		all.single, all.anywhere = all.single && arms[i].single, all.anywhere && arms[i].anywhere
	}
	for i, arm := range arms {
		if !all.single && arm.single && !arm.anywhere {
			d.exchange(&n.Arms[i], arm, plan.GatherExchange, nil)
		}
	}
	return all
}

func (d *distributor) limit(n *plan.Limit) layout {
	from := d.distribute(&n.Input)
	if !from.single && n.Count != plan.NoLimit {
		n.Input = d.identify(&plan.Limit{Unary: plan.Over(n.Input), Count: n.Offset + min(n.Count, math.MaxInt64-n.Offset)}, firstPass)
	}
	return d.gather(&n.Input, from)
}

// sort ends in one task, which is what keeps the order on the way to the client.
func (d *distributor) sort(n *plan.Sort) layout {
	from := d.distribute(&n.Input)
	volatile := slices.ContainsFunc(n.Keys, func(k plan.SortKey) bool { return k.Expr.IsVolatile() })
	if !from.single && n.Top > 0 && !volatile {
		local := *n
		n.Input = d.identify(&local, firstPass)
	}
	return d.gather(&n.Input, from)
}

func (d *distributor) window(n *plan.Window) layout {
	keys := d.keysFor(n, n.PartitionBy)
	d.wish(n.Input, keys)
	from := d.distribute(&n.Input)
	if n.RankLimit > 0 && !from.single && from.among(n.PartitionBy) == nil && !rel.AnyExpr(n, (*expr.Expr).IsVolatile) {
		// A row that ranks too low in one task does so among all.
		n.Input = d.identify(&plan.Window{Unary: above(n.Input), PartitionBy: n.PartitionBy, OrderBy: n.OrderBy, RankLimit: n.RankLimit}, firstPass)
	}
	if from.among(n.PartitionBy) != nil {
		keys = n.PartitionBy
	}
	return d.group(&n.Input, from, keys)
}

// wish asks that the rows of n come hashed on keys, if they must be hashed on those and more.
func (d *distributor) wish(n plan.Node, keys []*expr.Expr) {
	switch n := n.(type) {
	case *plan.Filter:
		d.wish(n.Input, keys)
	case *plan.Project:
		d.wish(n.Input, rel.Map(keys, rel.Definitions(n.Bindings).Apply))
	case *plan.Window, *plan.Aggregate:
		d.wishes[n] = keys
	}
}

// keysFor returns those of a node's keys on which to hash its input.
func (d *distributor) keysFor(n plan.Node, keys []*expr.Expr) []*expr.Expr {
	if wished := d.wishes[n]; hashable(wished) && hashedOn(wished).among(keys) != nil {
		return wished
	}
	return keys
}

func (d *distributor) aggregate(n *plan.Aggregate) layout {
	from, keys := d.distribute(&n.Input), plan.BoundExprs(n.Keys)
	if n.Phase == plan.Partial {
		return from.fixed().through(n.Keys)
	}
	if n.Phase == plan.Complete && !from.single && from.among(keys) == nil && !slices.ContainsFunc(n.Calls, needsRows) {
		d.splitPhases(n)
		from, keys = spread, plan.BoundExprs(n.Keys)
	}
	if n.Phase == plan.Final && from.among(keys) == nil {
		keys = d.keysFor(n, keys)
	}
	return d.group(&n.Input, from, keys).through(n.Keys)
}

func needsRows(call plan.AggregateCall) bool {
	return call.Distinct || call.Call.Function().StateTypes == nil
}

// splitPhases turns n into the final phase, above a new partial one.
func (d *distributor) splitPhases(n *plan.Aggregate) {
	n.Calls = slices.Clone(n.Calls)
	for i := range n.Calls {
		call := &n.Calls[i]
		call.State = nil
		for _, t := range call.Call.Function().StateTypes(call.Call) {
			call.State = append(call.State, d.query.NewColumn(call.Call.Name+"_state", t))
		}
	}
	partial := &plan.Aggregate{Unary: n.Unary, Phase: plan.Partial, Keys: n.Keys, Calls: slices.Clone(n.Calls)}
	n.Input, n.Phase, n.Keys = d.identify(partial, firstPass), plan.Final, nil
	for _, k := range partial.Keys {
		n.Keys = append(n.Keys, plan.Binding{Column: k.Column, Expr: k.Column.Ref()})
	}
}

// share makes a definition a stage of its own, whose rows stay where they are made.
func (d *distributor) share(n *plan.With) {
	from, kind := d.distribute(&n.Definition), plan.KeepExchange
	if from.single {
		kind = plan.GatherExchange
	}
	d.shared[n.Shared] = sharedRows{d.exchange(&n.Definition, from, kind, nil), from}
}

func (d *distributor) sharedScan(n *plan.SharedScan) layout {
	rows := d.shared[n.Shared]
	if rows.layout.single {
		return firstOnly
	}
	var bindings []plan.Binding
	for i, column := range pick(rows.exchange.Columns(), n.Ordinals) {
		bindings = append(bindings, plan.Binding{Column: n.Output[i], Expr: column.Ref()})
	}
	return rows.layout.through(bindings)
}
