package ast

// Change is UPDATE or, without Assignments, DELETE.
type Change struct {
	Target
	// From is the table, perhaps with an alias.
	From        Relation
	Assignments []Assignment
	// Where may be nil.
	Where Expr
}

// Assignment is one item of UPDATE's SET.
type Assignment struct {
	Place
	// Field names a column or a field within one, perhaps after the table.
	Field []string
	Value Expr
}
