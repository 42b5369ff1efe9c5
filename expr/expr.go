// Package expr holds typed expressions, the registry of functions, and the
// compiler that turns expressions into programs over vectors.
//
// One tree serves the analyzer, the optimizer, the wire and the workers. It is
// plain data and never changed in place: a rewrite makes new nodes.
package expr

import (
	"slices"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// ColumnID identifies a column within a query. Zero is no column.
type ColumnID int32

// Column is a value that one plan node makes and the nodes above it use.
type Column struct {
	ID   ColumnID
	Name string // only for people to read
	Type types.Type
}

// Op is the kind of an expression's node.
type Op uint8

const (
	// OpLiteral is Value.
	OpLiteral Op = iota
	// OpColumn is the column Column, whose name is Name.
	OpColumn
	// OpCall applies the function Name to Args. Operators and casts are calls too.
	OpCall
	// OpLambda is an argument of a higher-order function: its parameters, as
	// columns, are all of Args but the last, which is its body.
	OpLambda
)

// Mode is what a call does about overflow and bad input.
type Mode uint8

const (
	// ANSI raises an error.
	ANSI Mode = iota
	// Legacy does what Spark does with spark.sql.ansi.enabled=false.
	Legacy
	// Try gives NULL where ANSI raises an error.
	Try
)

// Expr is a node of a typed expression.
type Expr struct {
	Op     Op
	Mode   Mode
	Type   types.Type
	Name   string
	Column ColumnID
	Value  vector.Value
	Args   []*Expr
	// Zone, unless empty, is a call's time zone in place of the session's.
	Zone string
	// Pos is where run-time errors point. It does not count in Equal.
	Pos sqlerr.Pos
}

// SortKey is one term of an ordering.
type SortKey struct {
	Expr                   *Expr
	Descending, NullsFirst bool
}

// Names of the calls that the planner recognises or makes. Binding gives both
// sides of a comparison, and all branches of a conditional, one type.
const (
	And           = "and" // two or more arguments
	Or            = "or"  // two or more arguments
	Not           = "not"
	Eq            = "="
	NotEq         = "!="
	Less          = "<"
	LessEq        = "<="
	Greater       = ">"
	GreaterEq     = ">="
	NullSafeEq    = "<=>"
	IsNull        = "isnull"
	IsNotNull     = "isnotnull"
	In            = "in"   // value, candidates…
	Like          = "like" // value, pattern[, escape]
	Case          = "case" // condition, result, …, else; the else is always there
	Coalesce      = "coalesce"
	Cast          = "cast"         // to the call's Type
	GetField      = "getfield"     // struct or array of structs, INT literal counting from 0
	GetItem       = "getitem"      // array[index] or map[key]
	NamedStruct   = "named_struct" // STRING literal, value, …
	Add           = "+"
	Subtract      = "-"
	Multiply      = "*"
	Divide        = "/"
	Negate        = "negative"
	Count         = "count" // with no arguments, count(*)
	RowNumber     = "row_number"
	RaiseError    = "raise_error"
	ArrayContains = "array_contains"
)

var mirrored = map[string]string{
	Eq: Eq, NotEq: NotEq, NullSafeEq: NullSafeEq, Less: Greater, Greater: Less, LessEq: GreaterEq, GreaterEq: LessEq,
}

// Mirrored returns the comparison that means the same with its sides exchanged, or "" if name is no comparison.
func Mirrored(name string) string { return mirrored[name] }

// Ref returns a reference to c.
func (c Column) Ref() *Expr { return &Expr{Op: OpColumn, Type: c.Type, Name: c.Name, Column: c.ID} }

// AsColumn returns the column to which an OpColumn node refers.
func (e *Expr) AsColumn() Column { return Column{ID: e.Column, Name: e.Name, Type: e.Type} }

// Literal returns a constant.
func Literal(t types.Type, value vector.Value) *Expr { return &Expr{Type: t, Value: value} }

// Null returns a NULL of type t.
func Null(t types.Type) *Expr { return Literal(t, vector.Value{Null: true}) }

// Bool returns TRUE or FALSE.
func Bool(b bool) *Expr {
	if b {
		return Integer(types.Boolean, 1)
	}
	return Integer(types.Boolean, 0)
}

// Integer returns a constant of a type that is stored as an integer.
func Integer(t types.Type, n int64) *Expr { return Literal(t, vector.Value{Int: n}) }

// Text returns a STRING constant.
func Text(s string) *Expr { return Literal(types.String, vector.Value{Text: s}) }

// NewCall returns a call whose arguments already have the types that binding would give them.
func NewCall(name string, t types.Type, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: t, Name: name, Args: args}
}

// NewLambda returns params -> body.
func NewLambda(params []Column, body *Expr) *Expr {
	return &Expr{Op: OpLambda, Type: body.Type, Args: append(Refs(params), body)}
}

// Is reports whether e is a call of the function name.
func (e *Expr) Is(name string) bool { return e.Op == OpCall && e.Name == name }

// Equal reports whether e and f are the same tree.
func (e *Expr) Equal(f *Expr) bool {
	if e == f || e == nil || f == nil {
		return e == f
	}
	if e.Op == OpColumn {
		return f.Op == OpColumn && e.Column == f.Column
	}
	return e.Op == f.Op && e.Mode == f.Mode && e.Zone == f.Zone && e.Name == f.Name && e.Type.Equal(f.Type) &&
		e.Value.Identical(f.Value) && slices.EqualFunc(e.Args, f.Args, (*Expr).Equal)
}

// Refs returns a reference to each column.
func Refs(columns []Column) []*Expr {
	refs := make([]*Expr, len(columns))
	for i, c := range columns {
		refs[i] = c.Ref()
	}
	return refs
}

// ColumnTypes returns the type of each column.
func ColumnTypes(columns []Column) []types.Type {
	out := make([]types.Type, len(columns))
	for i, c := range columns {
		out[i] = c.Type
	}
	return out
}

// Types returns the type of each expression.
func Types(exprs []*Expr) []types.Type {
	out := make([]types.Type, len(exprs))
	for i, e := range exprs {
		out[i] = e.Type
	}
	return out
}
