package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// DefaultDatabase always exists, and also offers the tables of the data folder.
const DefaultDatabase = "default"

// Database is the entry of a database.
type Database struct {
	Name    string
	Comment string `json:",omitzero"`
}

// Definition is what SQL has said of a stored table or view. Its names are in lower case.
type Definition struct {
	Database, Name string
	// Columns end with the Partitioning ones.
	Columns      []Column
	Partitioning int               `json:",omitzero"`
	Comment      string            `json:",omitzero"`
	Properties   map[string]string `json:",omitzero"`

	// View is nil for a table, which alone has the rest.
	View *View `json:",omitzero"`

	Format  string            `json:",omitzero"`
	Options map[string]string `json:",omitzero"`
	Keyed   *Keyed            `json:",omitzero"`
	// Location is the folder of an external table, and empty for a managed one.
	Location string `json:",omitzero"`
	// Buckets is a CLUSTERED BY clause as it was written. Nothing relies on it.
	Buckets string `json:",omitzero"`
	// Statistics is what ANALYZE found, until the next write.
	Statistics string `json:",omitzero"`
}

// Column is a column of a Definition.
type Column struct {
	// ID stays through ALTER, and no other column of the table ever has it.
	ID   int
	Name string
	Type Type
	// Length bounds a VARCHAR, or a CHAR, which is Padded to it.
	Length int  `json:",omitzero"`
	Padded bool `json:",omitzero"`
	// Default is an expression in SQL.
	Default string `json:",omitzero"`
	Comment string `json:",omitzero"`
}

// View is a stored view's query, and what gave it its meaning.
type View struct {
	SQL string
	// Database and Settings were the session's.
	Database string
	Settings map[string]string `json:",omitzero"`
	// Outputs are the query's own names for the columns.
	Outputs []string
}

// Databases finds stored tables and views for one statement.
type Databases interface {
	// Find returns a view's definition, or a table's with the table, or neither.
	Find(database, name string) (*Definition, *Table, error)
	// Names lists a database's tables and views, sorted.
	Names(database string) ([]string, error)
}

// FullName returns database.name.
func (d *Definition) FullName() string { return d.Database + "." + d.Name }

// Stored returns the columns that lie in the files.
func (d *Definition) Stored() []Column { return d.Columns[:len(d.Columns)-d.Partitioning] }

// Keys returns the partitioning columns.
func (d *Definition) Keys() []Column { return d.Columns[len(d.Columns)-d.Partitioning:] }

// Table returns the table without its files.
func (d *Definition) Table(timeZone string) *Table {
	return &Table{
		Name: d.FullName(), Format: d.Format, Columns: Fields(d.Columns), Options: d.Options, TimeZone: timeZone,
		Declared: true, Partitioning: d.Partitioning, Keyed: d.Keyed,
	}
}

// Fields returns the names and types of columns.
func Fields(columns []Column) []types.Field {
	fields := make([]types.Field, len(columns))
	for i, c := range columns {
		fields[i] = types.Field{Name: c.Name, Type: c.Type.Type}
	}
	return fields
}

// ColumnNamed returns the position of a column in any letter case, or -1.
func ColumnNamed(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// PartitionSpec is a PARTITION clause. It has an entry for each partitioning column, nil if any value will do.
type PartitionSpec []*PartitionValue

// PartitionValue is a value, and the same as a STRING.
type PartitionValue struct{ Value, Text vector.Value }

// Matches reports whether a partition has the values that s gives.
func (s PartitionSpec) Matches(partition []vector.Value) bool {
	for i, wanted := range s {
		if wanted != nil && !(wanted.Value.Null && partition[i].Null) && !wanted.Value.Identical(partition[i]) {
			return false
		}
	}
	return true
}

// Type is a SQL type whose stored form does not depend on how the program numbers kinds.
type Type struct{ types.Type }

var storedKinds = map[types.Kind]string{
	types.KindNull: "void", types.KindBoolean: "boolean", types.KindTinyInt: "tinyint", types.KindSmallInt: "smallint",
	types.KindInt: "int", types.KindBigInt: "bigint", types.KindFloat: "float", types.KindDouble: "double",
	types.KindDecimal: "decimal", types.KindString: "string", types.KindBinary: "binary", types.KindDate: "date",
	types.KindTimestamp: "timestamp", types.KindTimestampNTZ: "timestamp_ntz", types.KindYearMonthInterval: "year-month interval",
	types.KindDayTimeInterval: "day-time interval", types.KindCalendarInterval: "interval",
	types.KindArray: "array", types.KindMap: "map", types.KindStruct: "struct",
}

type storedType struct {
	Kind             string
	Precision, Scale uint8         `json:",omitzero"`
	From, To         types.Unit    `json:",omitzero"`
	Fields           []storedField `json:",omitzero"`
}

type storedField struct {
	Name string
	Type Type
}

// MarshalJSON implements json.Marshaler.
func (t Type) MarshalJSON() ([]byte, error) {
	stored := storedType{storedKinds[t.Kind], t.Precision, t.Scale, t.From, t.To, nil}
	for _, field := range t.Fields {
		stored.Fields = append(stored.Fields, storedField{field.Name, Type{field.Type}})
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Type) UnmarshalJSON(encoded []byte) error {
	var stored storedType
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return err
	}
	t.Type = types.Type{Precision: stored.Precision, Scale: stored.Scale, From: stored.From, To: stored.To}
	for _, field := range stored.Fields {
		t.Fields = append(t.Fields, types.Field{Name: field.Name, Type: field.Type.Type})
	}
	for kind, name := range storedKinds {
		if t.Kind = kind; name == stored.Kind {
			return nil
		}
	}
	return fmt.Errorf("there is no type %q", stored.Kind)
}
