// Package fragment makes an optimized plan fit for several workers: it adds
// exchanges wherever rows must meet, and cuts the plan at them into stages.
//
// When a join's build side turns out larger or smaller than was thought, the plan is split again
// with that knowledge. Nodes keep their IDs from one split to the next, and stages their
// numbers, so the stages that have already run serve the new plan as they are.
package fragment

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

const (
	// broadcastsPerBudget keeps a broadcast to what a small worker can hold beside other builds.
	broadcastsPerBudget = 8
	// broadcastSlack is how far over its limit a broadcast must turn out for a shuffle to be worth its extra stages.
	broadcastSlack = 2
)

// Splitter has split a query, and can split it again.
type Splitter struct {
	query *plan.Query
	// whole is the plan without exchanges.
	whole          plan.Node
	template       plan.Fragment
	width          int
	broadcastBytes float64

	// added holds the IDs given to the nodes that splitting adds.
	added  map[origin][]addition
	lastID int
	stages []*plan.Fragment
	// numbers has each stage's number, by the ID of its exchange. The last stage is under 0.
	numbers map[int]int
	// exchanges marks, by ID, those of the present split, and finished all whose stages have run.
	exchanges, finished map[int]bool
	// builds has the build sides whose size may change their join, by stage.
	builds map[int]build
	// measured marks the joins whose build side has run, and revised has those of them that it changed.
	measured map[int]bool
	revised  map[int]build
}

// origin is what an added node does, and to which other.
type origin struct {
	role  string
	input int
}

type addition struct {
	keys []*expr.Expr
	id   int
}

// build says how the right side of a join was first sent.
type build struct {
	join int
	// limit is the most bytes that are worth broadcasting.
	limit float64
	kind  plan.ExchangeKind
	// These are for a hash exchange.
	keys, notNull []*expr.Expr
}

// Split adds exchanges to q for parallel stages of width tasks, renumbers its
// nodes and returns its stages, each after those that it reads. The last gives
// the result. With a width of 1 there is only that one, and q is not changed.
// A worker is taken to have env.Budget.Limit() bytes.
func Split(q *plan.Query, env *expr.Env, width int) ([]*plan.Fragment, *Splitter) {
	template := plan.Fragment{Tasks: 1, Partitions: 1, Settings: env.Settings, Now: env.Now, Seed: env.Seed}
	if width == 1 {
		template.Root, template.Names = q.Root, q.Names
		return []*plan.Fragment{&template}, &Splitter{}
	}
	rel.Up(&q.Root, func(n plan.Node) plan.Node { return narrowFullJoin(q, n) })
	s := &Splitter{
		query: q, whole: q.Root, template: template, width: width,
		broadcastBytes: float64(min(env.Settings.BroadcastThreshold, env.Budget.Limit()/broadcastsPerBudget)),
		added:          map[origin][]addition{}, numbers: map[int]int{}, measured: map[int]bool{}, revised: map[int]build{},
		finished: map[int]bool{},
	}
	plan.Walk(q.Root, func(n plan.Node) {
		s.lastID++
		n.Info().ID = s.lastID
	})
	return s.newDistribution().cutIntoStages(), s
}

// Measured implements scheduler.Replanner. It keeps the query's Root up to date, for EXPLAIN ANALYZE.
func (s *Splitter) Measured(stage int, bytes int64) (stages []*plan.Fragment, note string) {
	if stage == s.numbers[0] {
		return nil, ""
	}
	s.finished[s.stages[stage].Root.Info().ID] = true
	sent, ok := s.builds[stage]
	if !ok || s.measured[sent.join] {
		return nil, ""
	}
	s.measured[sent.join] = true
	switch {
	case sent.kind == plan.HashExchange && float64(bytes) <= sent.limit:
		note = "broadcast instead of shuffled"
	case sent.kind == plan.BroadcastExchange && float64(bytes) > broadcastSlack*sent.limit:
		note = "shuffled instead of broadcast"
	default:
		return nil, ""
	}
	s.revised[sent.join] = sent
	d := s.newDistribution()
	if !s.mayKeepOnly(d.exchangeIDs()) {
		delete(s.revised, sent.join)
		return nil, ""
	}
	return d.cutIntoStages(), fmt.Sprintf("measured %s: %s", humanize.IBytes(uint64(bytes)), note)
}

// mayKeepOnly reports whether the rows of all other exchanges may be made again. Those that
// could then differ may not, since a scan may have been filtered by the first ones.
func (s *Splitter) mayKeepOnly(kept map[int]bool) bool {
	for id := range s.exchanges {
		if !kept[id] && s.finished[id] && !Repeatable(s.stages[s.numbers[id]]) {
			return false
		}
	}
	return true
}

func (d *distributor) exchangeIDs() map[int]bool {
	ids := make(map[int]bool, len(d.sendings))
	for exchange := range d.sendings {
		ids[exchange.ID] = true
	}
	return ids
}

// newDistribution adds exchanges to a copy of the whole plan, by all that is known now.
func (s *Splitter) newDistribution() *distributor {
	d := &distributor{
		Splitter: s, root: copyTree(s.whole), offered: map[int]offeredFilter{}, sendings: map[*plan.Exchange]*sending{},
		shared: map[int]sharedRows{}, local: map[int]bool{}, wishes: map[plan.Node][]*expr.Expr{},
	}
	d.tasks = d.taskCount(d.distribute(&d.root))
	return d
}

// cutIntoStages makes d the present split. It keeps the query's Root up to date, for EXPLAIN ANALYZE.
func (d *distributor) cutIntoStages() []*plan.Fragment {
	d.query.Root, d.exchanges, d.builds, d.stages = d.root, d.exchangeIDs(), map[int]build{}, slices.Clone(d.stages)
	c := &cutter{distributor: d, cut: map[int]bool{}, applied: map[int][]plan.KeyFilter{}}
	last := c.newStage(d.root, d.tasks)
	last.Names = d.query.Names
	c.number(0, last)
	plan.Walk(d.root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			scan.KeyFilters = c.applied[scan.ID] // EXPLAIN shows no others.
		}
	})
	return d.stages
}

// identify gives an added node, which has one input, the ID that it had in earlier splits or else a new one.
func (s *Splitter) identify(n plan.Node, role string, keys ...*expr.Expr) plan.Node {
	from := origin{role, (*n.Inputs()[0]).Info().ID}
	at := slices.IndexFunc(s.added[from], func(a addition) bool { return slices.EqualFunc(a.keys, keys, (*expr.Expr).Equal) })
	if at < 0 {
		s.lastID++
		at, s.added[from] = len(s.added[from]), append(s.added[from], addition{keys, s.lastID})
	}
	n.Info().ID = s.added[from][at].id
	return n
}

func copyTree(n plan.Node) plan.Node { return copyNode(n, copyTree) }

// copyNode returns a copy of n, over what copyInput makes of its inputs.
func copyNode(n plan.Node, copyInput func(plan.Node) plan.Node) plan.Node {
	copied := reflect.New(reflect.TypeOf(n).Elem())
	copied.Elem().Set(reflect.ValueOf(n).Elem())
	n = copied.Interface().(plan.Node)
	if union, ok := n.(*plan.Union); ok {
		union.Arms = slices.Clone(union.Arms)
	}
	for _, input := range n.Inputs() {
		*input = copyInput(*input)
	}
	return n
}
