package plan

import (
	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/vector/types"
)

// Scan reads a table. In a stage of several tasks, each reads its share.
type Scan struct {
	// Output lists the columns that are read, of which Drop are only filtered on.
	Leaf
	Drop  []expr.ColumnID
	Table *catalog.Table
	// Ordinals gives each Output column's position in Table.Columns, or for a field of a struct in catalog.Flatten's.
	Ordinals []int
	// Filter, if not nil, is applied exactly. Its terms may run in any order,
	// except that one which may fail sees only rows that passed those before it.
	Filter *expr.Expr
	// KeyFilters may drop rows that a join above would drop.
	KeyFilters []KeyFilter
	// Cutoffs may drop rows that a Sort or a Join above would drop. A Sort's comes first.
	Cutoffs []Cutoff
	// Extremes says that any rows will do that are as many, and have the same least and greatest value in each column.
	Extremes bool
	// Coded lists columns that are best given as dictionaries, as strings always are.
	Coded []expr.ColumnID
	// Narrowed lists nested columns with their types cut down to the fields that are used. The others may be given as NULL.
	Narrowed []expr.Column
	// Whole says that every task reads all of the table.
	Whole bool
	// ByID says that only the documents of a keyed table in Ranges can pass. Before the
	// scan runs, the coordinator cuts those, or else the whole table, into Ranges that one thread reads.
	ByID   bool
	Ranges []catalog.KeyRange
	// View names the state of the keyed tables that the statement reads.
	View uint64
	// Source is set for cached rows that are computed. Each of its tasks gives one part, with all the table's columns.
	Source *Fragment
	// InOrder says that Source has one part, whose rows keep their order.
	InOrder bool
}

// NewScan returns a scan of all of a table's columns, which newColumn makes.
func NewScan(table *catalog.Table, newColumn func(name string, t types.Type) expr.Column) *Scan {
	scan := &Scan{Table: table, Ordinals: table.Ordinals()}
	for _, field := range table.Columns {
		scan.Output = append(scan.Output, newColumn(field.Name, field.Type))
	}
	return scan
}

// Cutoff stops rows that come, by Key, after the value that a Sort or a Join of the same task has published with this ID.
type Cutoff struct {
	ID int
	// Key is a column of the scan, or an expression over the right side of the join.
	Key SortKey
}

// KeyFilter applies the runtime filter with this ID, if a join of the same task has published it.
type KeyFilter struct {
	ID     int
	Column expr.ColumnID
}

// Columns implements Node.
func (s *Scan) Columns() []expr.Column { return without(s.Output, s.Drop) }

// Exprs implements Node.
func (s *Scan) Exprs() []**expr.Expr { return []**expr.Expr{&s.Filter} }

// Values is rows of expressions over no input. One row of no columns is a
// SELECT without FROM. In a stage of several tasks, only the first gives them.
type Values struct {
	Leaf
	Tuples [][]*expr.Expr
}

// Exprs implements Node.
func (v *Values) Exprs() (places []**expr.Expr) {
	for _, tuple := range v.Tuples {
		places = append(places, exprPlaces(tuple)...)
	}
	return places
}

// Range is one BIGINT column that counts from Start towards End, exclusive.
// In a stage of several tasks, each gives its share.
type Range struct {
	Leaf
	Start, End, Step int64
}

// Count returns the number of rows. Step is never 0.
func (r *Range) Count() uint64 {
	switch {
	case r.Step > 0 && r.End > r.Start:
		return (uint64(r.End-r.Start)-1)/uint64(r.Step) + 1
	case r.Step < 0 && r.End < r.Start:
		return (uint64(r.Start-r.End)-1)/uint64(-r.Step) + 1
	}
	return 0
}

// SharedScan reads the rows of the With or Recursive node above it that has the ID Shared.
type SharedScan struct {
	Leaf
	Shared int
	// Ordinals gives each Output column's position in those rows.
	Ordinals []int
}
