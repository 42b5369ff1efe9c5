package plan

import "github.com/spillway-sql/spillway/expr"

// ExchangeKind says which tasks get a row.
type ExchangeKind uint8

// The kinds of exchange.
const (
	GatherExchange    ExchangeKind = iota // the first task
	BroadcastExchange                     // every task
	HashExchange                          // the task that the hash of Keys picks
	KeepExchange                          // the task with the number of the one that made it
)

func (k ExchangeKind) String() string { return [...]string{"gather", "broadcast", "hash", "keep"}[k] }

// Exchange moves rows between the tasks of two stages. Once a plan is cut into
// fragments, it is the root of the lower one, and gives no rows itself.
type Exchange struct {
	Unary
	Kind ExchangeKind
	Keys []*expr.Expr
}

// Exprs implements Node.
func (e *Exchange) Exprs() []**expr.Expr { return exprPlaces(e.Keys) }

// Receive gives a task its rows of the Exchange at the root of another stage.
type Receive struct {
	Leaf
	Stage int
	Kind  ExchangeKind
	// Partitions is the number of parts in that stage's output. A broadcast reads them all.
	Partitions int
	// Sent lists the columns of that exchange, and Ordinals each Output column's position in them.
	Sent     []expr.Column
	Ordinals []int
}

// ImportFilter gives the rows of Input, a scan, with a runtime filter whose join
// is in a later stage. It makes the filter from Key, over all that join's build rows.
type ImportFilter struct {
	Unary
	Filter int
	Build  Node
	Key    *expr.Expr
}

// Inputs implements Node.
func (f *ImportFilter) Inputs() []*Node { return []*Node{&f.Input, &f.Build} }

// Exprs implements Node.
func (f *ImportFilter) Exprs() []**expr.Expr { return []**expr.Expr{&f.Key} }
