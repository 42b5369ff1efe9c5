package keyed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	_ "github.com/spillway-sql/spillway/expr/functions" // registers from_json and to_json
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage/text"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// IDProperty is the table property that names the id column.
const IDProperty = "id.column"

// FindID returns the position of the id among a table's columns, once it has checked that documents can hold them all.
func FindID(columns []types.Field, properties map[string]string) (int, error) {
	name, named := properties[IDProperty]
	if !named {
		name = "_id"
	}
	id := slices.IndexFunc(columns, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
	if id < 0 {
		return 0, sqlerr.New("COLUMN_NOT_DEFINED_IN_TABLE", "A keyed table needs its id column, `%s`. TBLPROPERTIES ('%s' = '…') names another.", name, IDProperty)
	}
	if !catalog.CanBeID(columns[id].Type) {
		return 0, sqlerr.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "The id column `%s` must be a STRING or an integer, not %s.", name, strings.ToUpper(columns[id].Type.String()))
	}
	if at := slices.IndexFunc(columns, func(f types.Field) bool { return hasOddMap(f.Type) }); at >= 0 {
		return 0, sqlerr.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "A document cannot hold the column `%s`: the keys of a map must be strings.", columns[at].Name)
	}
	return id, nil
}

func hasOddMap(t types.Type) bool {
	return t.Kind == types.KindMap && t.Fields[0].Type.Kind != types.KindString ||
		slices.ContainsFunc(t.Fields, func(f types.Field) bool { return hasOddMap(f.Type) })
}

// Encode returns the expression for the document with the given fields.
func Encode(binder expr.Binder, names []string, values []*expr.Expr) (*expr.Expr, error) {
	var members []*expr.Expr
	for i, value := range values {
		members = append(members, expr.Text(names[i]), value)
	}
	row, err := binder.Call(expr.NamedStruct, members...)
	if err != nil {
		return nil, err
	}
	// The usual formats stop at milliseconds, and old offsets have seconds.
	options, err := binder.Call("map", expr.Text("timeZone"), expr.Text("UTC"),
		expr.Text("timestampFormat"), expr.Text("yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"),
		expr.Text("timestampNTZFormat"), expr.Text("yyyy-MM-dd'T'HH:mm:ss.SSSSSS"))
	if err != nil {
		return nil, err
	}
	return binder.Call("to_json", row, options)
}

// Decoder reads columns from documents, as from_json does. It is for one goroutine.
type Decoder struct {
	env   *expr.Env
	table *catalog.Table
	row   types.Type
	parse expr.Kernel
}

// NewDecoder returns a decoder for the given columns of a table.
func NewDecoder(env *expr.Env, table *catalog.Table, columns []int) (d *Decoder, err error) {
	fields := make([]types.Field, len(columns))
	for i, column := range columns {
		fields[i] = table.Columns[column]
	}
	d = &Decoder{env: env, table: table, row: types.Struct(fields...)}
	d.parse, err = compileParser(env, d.row)
	return d, err
}

func compileParser(env *expr.Env, row types.Type) (expr.Kernel, error) {
	strict := expr.Literal(types.Map(types.String, types.String), vector.Value{Parts: []vector.Value{{Text: "mode"}, {Text: "FAILFAST"}}})
	call := expr.NewCall("from_json", row, expr.Null(types.String), strict)
	return call.Function().Compile(call, env)
}

// Decode takes n documents off the front of a Page's, and returns their rows.
func (d *Decoder) Decode(a *vector.Arena, documents *[]byte, n int) (*vector.Batch, error) {
	if len(d.row.Fields) == 0 {
		return &vector.Batch{Len: n}, nil
	}
	texts := vector.New(a, types.String, n)
	views := vector.Values[vector.View](texts)
	for i := range views {
		var document []byte
		document, *documents = cutPiece(*documents)
		views[i] = vector.NewView(a, document)
	}
	rows, err := d.parse(a, []*vector.Vector{texts}, n)
	if err == nil {
		return &vector.Batch{Columns: rows.Children, Len: n}, nil
	}
	for i := range views {
		if _, err := d.one(a, views[i].Bytes()); err != nil {
			return nil, sqlerr.New("MALFORMED_RECORD_IN_PARSING", "Cannot read table `%s`: %v.", d.table.Name, err)
		}
	}
	return nil, err
}

// one returns the row of a document, or says what is wrong with it.
func (d *Decoder) one(a *vector.Arena, document []byte) (*vector.Vector, error) {
	column := vector.New(a, types.String, 1)
	vector.Values[vector.View](column)[0] = vector.NewView(a, document)
	if document[0] != '{' {
		return nil, fmt.Errorf("%s is no JSON object", text.Excerpt(document))
	} else if row, err := d.parse(a, []*vector.Vector{column}, 1); err == nil {
		return row, nil
	}
	fits := func(fields ...types.Field) bool {
		parse, err := compileParser(d.env, types.Struct(fields...))
		if err == nil {
			_, err = parse(a, []*vector.Vector{column}, 1)
		}
		return err == nil
	}
	if at := slices.IndexFunc(d.row.Fields, func(f types.Field) bool { return !fits(f) }); at >= 0 && fits() {
		field := d.row.Fields[at]
		return nil, fmt.Errorf("the field `%s` is no %s in %s", field.Name, strings.ToUpper(field.Type.String()), text.Excerpt(document))
	}
	return nil, fmt.Errorf("%s is nested too deeply", text.Excerpt(document))
}
