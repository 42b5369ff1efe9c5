// Package ast is the syntax tree of Spark SQL. It records what was written and
// where; names, types and the values of literals are left to the analyzer.
package ast

import "github.com/spillway-sql/spillway/internal/sqlerr"

// Place is embedded in every node: where the node stands in the text.
type Place struct {
	At sqlerr.Pos
}

// Pos returns the node's line and column.
func (p Place) Pos() sqlerr.Pos { return p.At }

// Node is any part of the tree.
type Node interface {
	Pos() sqlerr.Pos
}

// Statement is a *Query or a command.
type Statement interface {
	Node
	statement()
}

// ExplainMode is the word after EXPLAIN in upper case, or empty.
type ExplainMode string

// ExplainAnalyze runs the query. The other modes only plan it, and all alike.
const ExplainAnalyze ExplainMode = "ANALYZE"

// Explain is EXPLAIN [mode] statement.
type Explain struct {
	Place
	Mode      ExplainMode
	Statement Statement
}

// Set is SET key=value. Without a value it shows one setting, and without a
// key it shows all.
type Set struct {
	Place
	Key, Value string
	HasValue   bool
}

// SetTimeZone is SET TIME ZONE. Zone is a region or an offset such as +02:00,
// and is empty if Local.
type SetTimeZone struct {
	Place
	Zone  string
	Local bool
}

// Reset is RESET key, or RESET of everything if Key is empty.
type Reset struct {
	Place
	Key string
}

// CreateView is CREATE [OR REPLACE] TEMPORARY VIEW name [(columns)] AS query.
type CreateView struct {
	Place
	Name    string
	Columns []string
	Replace bool
	Query   *Query
}

// DropView is DROP VIEW [IF EXISTS] name.
type DropView struct {
	Place
	Name     []string
	IfExists bool
}

// ShowKind says what SHOW lists.
type ShowKind string

// What SHOW can list.
const (
	ShowTables    ShowKind = "TABLES"
	ShowViews     ShowKind = "VIEWS"
	ShowFunctions ShowKind = "FUNCTIONS"
)

// Show is SHOW [USER|SYSTEM|ALL] kind [IN schema] [[LIKE] pattern].
type Show struct {
	Place
	Kind ShowKind
	// Origin is USER, SYSTEM, ALL or empty; only functions have one.
	Origin string
	Schema []string
	// Pattern has * for any text and | between alternatives. It is * if none was written.
	Pattern string
}

// DescribeTable is DESCRIBE [TABLE] [EXTENDED] name, where name may be a view
// or format.`path`.
type DescribeTable struct {
	Place
	Table    *Table
	Extended bool
}

// DescribeQuery is DESCRIBE [QUERY] query.
type DescribeQuery struct {
	Place
	Query *Query
}

// DescribeFunction is DESCRIBE FUNCTION [EXTENDED] name; the name may be an operator.
type DescribeFunction struct {
	Place
	Name     string
	Extended bool
}

func (*Query) statement()            {}
func (*Explain) statement()          {}
func (*Set) statement()              {}
func (*SetTimeZone) statement()      {}
func (*Reset) statement()            {}
func (*CreateView) statement()       {}
func (*DropView) statement()         {}
func (*Show) statement()             {}
func (*DescribeTable) statement()    {}
func (*DescribeQuery) statement()    {}
func (*DescribeFunction) statement() {}
