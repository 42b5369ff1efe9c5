package ast

// Expr is an expression.
type Expr interface {
	Node
	expr()
}

// LiteralKind tells how a Literal was written.
type LiteralKind uint8

// The kinds of Literal.
const (
	Null    LiteralKind = iota
	Boolean             // Text is true or false.
	Number              // Text has the sign and the suffix, in upper case.
	String              // Text is unescaped.
	Typed               // Type 'Text', such as DATE '2024-01-01' or X'FF'.
)

// Literal is a constant.
type Literal struct {
	Place
	Kind LiteralKind
	Type string
	Text string
}

// Interval is INTERVAL value unit [value unit …] or INTERVAL 'value' unit TO unit.
// Units are singular and in lower case.
type Interval struct {
	Place
	Parts []IntervalPart
	To    string
}

// IntervalPart is a value and its unit. Value lacks the sign written before it.
type IntervalPart struct {
	Value, Unit string
	Negative    bool
}

// Identifier is a dotted name, or IDENTIFIER(Computed).
type Identifier struct {
	Parts    []string
	Computed Expr
}

// Name refers to a column, a field of one, or a lambda's parameter.
type Name struct {
	Place
	Identifier
	// Quoted says that the name began with a backquote, and so is no keyword.
	Quoted bool
}

// Star is [qualifier.]* [EXCEPT (names)]. Replace holds a pipe's SET.
type Star struct {
	Place
	Qualifier []string
	Except    []*Name
	Replace   []*Alias
}

// Parameter is :Name, or the ? with the given Index, counted from 0.
type Parameter struct {
	Place
	Name  string
	Index int
}

// Alias names an item of a SELECT list, struct or pivot. Only a generator can
// have several names.
type Alias struct {
	Place
	Expr  Expr
	Names []string
}

// Operator applies an operator, named as Spark names its function:
//
//	negative positive ~ not isnull isnotnull         one argument
//	+ - * / % div & | ^ << >> >>> = <=> < <= > >=    two
//	and or                                           two or more
//	between                                          value, low, high
//	like ilike rlike                                 value, pattern, [escape]
//	in, and like or ilike followed by any or all     value, list…
//
// Other spellings reduce to these: a <> b is not(a = b), a IS TRUE is a <=> true.
type Operator struct {
	Place
	Op   string
	Args []Expr
}

// NullTreatment is IGNORE NULLS, RESPECT NULLS or neither.
type NullTreatment uint8

// The treatments of NULLs.
const (
	DefaultNulls NullTreatment = iota
	IgnoreNulls
	RespectNulls
)

// Call calls a function. Special forms such as EXTRACT(f FROM x) and a || b
// are written as the ordinary calls that they stand for.
type Call struct {
	Place
	Name        Identifier
	Args        []Expr
	Distinct    bool
	WithinGroup []SortKey
	Filter      Expr
	Nulls       NullTreatment
	Over        *Window
}

// NamedArgument is name => value.
type NamedArgument struct {
	Place
	Name  string
	Value Expr
}

// Window is what follows OVER: the Name of a window, or a specification.
type Window struct {
	Place
	Name        string
	PartitionBy []Expr
	OrderBy     []SortKey
	Frame       *Frame
}

// Frame is a ROWS or RANGE frame.
type Frame struct {
	Range      bool
	Start, End Bound
}

// BoundKind is the form of a frame's bound, in the order of the rows.
type BoundKind uint8

// The forms of Bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is one end of a frame. Preceding and Following have an Offset.
type Bound struct {
	Kind   BoundKind
	Offset Expr
}

// Case is CASE [Operand] WHEN … THEN … [ELSE …] END.
type Case struct {
	Place
	Operand  Expr
	Branches []When
	Else     Expr
}

// When is one branch of a Case.
type When struct {
	Condition, Result Expr
}

// Cast is CAST, TRY_CAST or ::.
type Cast struct {
	Place
	Expr Expr
	Type *Type
	Try  bool
}

// Row is (a, b, …).
type Row struct {
	Place
	Items []Expr
}

// Subscript is base[index].
type Subscript struct {
	Place
	Base, Index Expr
}

// Field is base.name, where base is not itself a name.
type Field struct {
	Place
	Base Expr
	Name string
}

// Lambda is (parameters) -> body.
type Lambda struct {
	Place
	Parameters []string
	Body       Expr
}

// SubqueryKind tells how a subquery is used.
type SubqueryKind uint8

// The uses of a subquery.
const (
	ScalarSubquery SubqueryKind = iota
	ExistsSubquery
	InSubquery
)

// Subquery is (query), EXISTS (query) or Value IN (query).
type Subquery struct {
	Place
	Kind  SubqueryKind
	Value Expr
	Query *Query
}

// Type is a data type as written.
type Type struct {
	Place
	// Name is in lower case, such as decimal, array or interval.
	Name string
	// Sizes are the numbers in decimal(p, s) or varchar(n).
	Sizes []int
	// Fields hold an array's element, a map's key and value, or a struct's fields.
	Fields []TypeField
	// From and To are an interval's units; To is From if only one was written.
	From, To string
}

// TypeField is a part of a nested type.
type TypeField struct {
	Name string
	Type *Type
}

func (*Literal) expr()       {}
func (*Interval) expr()      {}
func (*Name) expr()          {}
func (*Star) expr()          {}
func (*Parameter) expr()     {}
func (*Alias) expr()         {}
func (*Operator) expr()      {}
func (*Call) expr()          {}
func (*NamedArgument) expr() {}
func (*Case) expr()          {}
func (*Cast) expr()          {}
func (*Row) expr()           {}
func (*Subscript) expr()     {}
func (*Field) expr()         {}
func (*Lambda) expr()        {}
func (*Subquery) expr()      {}
