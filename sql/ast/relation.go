package ast

// Relation is anything that yields rows: a query, a part of one, or an item of
// FROM. Pipe operators are written with the same nodes, each around its input.
type Relation interface {
	Node
	relation()
}

// Query is a body with the clauses that stand around it.
type Query struct {
	Place
	With      []CTE
	Recursive bool
	Body      Relation
	OrderBy   []SortKey
	// SortBy and DistributeBy also hold the two halves of CLUSTER BY.
	SortBy        []SortKey
	DistributeBy  []Expr
	Limit, Offset Expr
}

// CTE is one definition of a WITH clause.
type CTE struct {
	Place
	Name    string
	Columns []string
	// MaxLevel is MAX RECURSION LEVEL, or 0.
	MaxLevel int
	Query    *Query
}

// SortKey is an item of ORDER BY, with the default place of NULLs filled in.
type SortKey struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Select is one SELECT block. From is nil if there is no FROM clause.
type Select struct {
	Place
	Hints    []Hint
	Distinct bool
	Items    []Expr
	From     Relation
	Where    Expr
	GroupBy  *GroupBy
	Having   Expr
	Windows  []NamedWindow
	// Piped marks a pipe operator. Only AGGREGATE aggregates: it has a GroupBy,
	// whose expressions may have aliases and come before Items in the result.
	Piped bool
}

// Hint is one entry of /*+ … */. Name is in upper case.
type Hint struct {
	Place
	Name string
	Args []Expr
}

// GroupBy is a GROUP BY clause. Its grouping sets are the cross product of
// those of its items.
type GroupBy struct {
	Place
	Items []GroupItem
	// Declared is the list before GROUPING SETS in GROUP BY a, b GROUPING SETS (…).
	Declared []Expr
}

// GroupKind tells the forms of GroupItem apart.
type GroupKind uint8

// The forms of GroupItem.
const (
	GroupExprs GroupKind = iota
	GroupRollup
	GroupCube
	GroupSets
)

// GroupItem is one set of Exprs, or a ROLLUP, CUBE or GROUPING SETS of Items.
type GroupItem struct {
	Kind  GroupKind
	Exprs []Expr
	Items []GroupItem
}

// NamedWindow is an entry of the WINDOW clause.
type NamedWindow struct {
	Name   string
	Window *Window
}

// SetOperator is UNION, INTERSECT or EXCEPT.
type SetOperator string

// The set operators.
const (
	Union     SetOperator = "UNION"
	Intersect SetOperator = "INTERSECT"
	Except    SetOperator = "EXCEPT"
)

// SetOp applies one operator to two or more inputs, from left to right.
type SetOp struct {
	Place
	Op     SetOperator
	All    bool
	Inputs []Relation
}

// Table names a table, a view, a CTE, or files as format.`path`.
type Table struct {
	Place
	Name Identifier
}

// Values is an inline table. A row of several columns is a *Row.
type Values struct {
	Place
	Rows []Expr
}

// TableFunction is a call in FROM, such as range(10) or explode(xs).
type TableFunction struct {
	Place
	Call *Call
}

// Aliased gives Input a new name and hides its old ones. Name is empty for a
// subquery without an alias.
type Aliased struct {
	Place
	Input   Relation
	Name    string
	Columns []string
}

// JoinKind is the type of a join.
type JoinKind string

// The types of join. A comma is a CrossJoin.
const (
	InnerJoin JoinKind = "INNER"
	CrossJoin JoinKind = "CROSS"
	LeftJoin  JoinKind = "LEFT OUTER"
	RightJoin JoinKind = "RIGHT OUTER"
	FullJoin  JoinKind = "FULL OUTER"
	SemiJoin  JoinKind = "LEFT SEMI"
	AntiJoin  JoinKind = "LEFT ANTI"
)

// Join joins two relations. If Lateral, Right may use the columns of Left.
type Join struct {
	Place
	Kind             JoinKind
	Left, Right      Relation
	Natural, Lateral bool
	On               Expr
	Using            []string
}

// LateralView is input LATERAL VIEW [OUTER] call name [AS columns].
type LateralView struct {
	Place
	Input   Relation
	Outer   bool
	Call    *Call
	Name    string
	Columns []string
}

// Pivot is input PIVOT (aggregates FOR columns IN (values)). Aggregates and
// values may be *Alias.
type Pivot struct {
	Place
	Input      Relation
	Aggregates []Expr
	Columns    []Expr
	Values     []Expr
}

// Unpivot is input UNPIVOT (valueColumns FOR nameColumn IN (groups)).
type Unpivot struct {
	Place
	Input        Relation
	IncludeNulls bool
	ValueColumns []string
	NameColumn   string
	Groups       []UnpivotGroup
}

// UnpivotGroup is the columns that become one row.
type UnpivotGroup struct {
	Columns []*Name
	Alias   string
}

// Sample is input TABLESAMPLE (…): a number of Rows, or else a Fraction.
type Sample struct {
	Place
	Input    Relation
	Rows     Expr
	Fraction float64
	Seed     *int64
}

func (*Query) relation()         {}
func (*Select) relation()        {}
func (*SetOp) relation()         {}
func (*Table) relation()         {}
func (*Values) relation()        {}
func (*TableFunction) relation() {}
func (*Aliased) relation()       {}
func (*Join) relation()          {}
func (*LateralView) relation()   {}
func (*Pivot) relation()         {}
func (*Unpivot) relation()       {}
func (*Sample) relation()        {}
