package coordinator

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
	"github.com/spillway-sql/spillway/vector/types"
)

// Request is one statement to run.
type Request struct {
	SQL string
	// Start is where SQL starts in the client's script; by default, at its beginning.
	Start      sqlerr.Pos
	Parameters []Parameter
	Encoding   Encoding
	// ID, if not empty, is shared by the request's repeats, of which only one changes a Ledger.
	ID string
	// Job is the id of the job that it is a statement of, if any.
	Job string
}

func (r Request) parse() (ast.Statement, error) {
	return parser.ParseAt(r.SQL, sqlerr.Pos{Line: max(1, r.Start.Line), Column: max(1, r.Start.Column)})
}

// Encoding says in what form a result's cells come.
type Encoding uint8

// The encodings.
const (
	Typed        Encoding = iota // in their own types
	Text                         // as CAST(cell AS STRING)
	TextWithJSON                 // as Text, but nested values as to_json(cell)
	Every                        // in all of those side by side, for Narrow to pick from
	// As Text and TextWithJSON, but cells that read the same under all settings stay Typed; see isPlain.
	Compact
	CompactWithJSON
)

// Parameter is the value CAST(Value AS Type), for the marker :Name or else the next ?.
type Parameter struct {
	Name string
	// Type is a type without parameters, such as bigint; void for NULL.
	Type, Value string
	// constant, if not nil, takes the place of Type and Value.
	constant *expr.Expr
}

// Constant returns a parameter of any type. It cannot be sent to another process.
func Constant(name string, t types.Type, value vector.Value) Parameter {
	return Parameter{Name: name, constant: expr.Literal(t, value)}
}

var parameterTypes = []types.Type{
	types.Boolean, types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.Float, types.Double,
	types.String, types.Binary, types.Date, types.Timestamp, types.TimestampNTZ,
}

func (p Parameter) literal(env *expr.Env) (*expr.Expr, error) {
	if p.constant != nil {
		return p.constant, nil
	}
	if p.Type == types.Null.String() {
		return expr.Null(types.Null), nil
	}
	for _, t := range parameterTypes {
		if p.Type == t.String() {
			cast, err := expr.NewBinder(env).In(expr.ANSI).Cast(expr.Text(p.Value), t)
			if err != nil {
				return nil, err
			}
			return expr.Fold(env, cast)
		}
	}
	return nil, sqlerr.New("INVALID_SQL_ARG", "A parameter cannot have the type %q.", p.Type)
}

// Sink takes a statement's result.
type Sink interface {
	// Start comes once, before any rows, unless the statement fails first.
	Start(header Header) error
	// Rows may block. Calls are concurrent unless the rows are in order.
	Rows(record arrow.RecordBatch) error
}

// UnknownRows is the RowsAffected of a statement that did not count them.
const UnknownRows = -1

// Header is what is known of a result before its rows.
type Header struct {
	Columns []Column
	Schema  *arrow.Schema
	Notices []string
	// RowsAffected is how many rows the statement wrote, changed or deleted, or UnknownRows.
	RowsAffected int64
}

// Column is a result column's name and SQL type, whatever its Encoding.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// TypeName returns the type's name in capitals and without parameters, such as DECIMAL or ARRAY.
func (c Column) TypeName() string {
	return strings.ToUpper(c.Type[:strings.IndexAny(c.Type+"(", "(<")])
}

func newHeader(fields []types.Field, encoding Encoding) Header {
	columns := make([]Column, 0, len(fields))
	for _, field := range fields {
		columns = append(columns, Column{field.Name, field.Type.String()})
	}
	var encoded []types.Field
	for _, f := range forms(columns, encoding) {
		field := fields[f.column]
		if f.encoding != Typed {
			field.Type = types.String
		}
		encoded = append(encoded, field)
	}
	return Header{Columns: columns, Schema: arrowbridge.Schema(encoded)}
}
