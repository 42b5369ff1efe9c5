// Package csv declares the functions that read and write one line of CSV.
package csv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const family declare.Family = "CSV"

func init() {
	family.Function("from_csv(csv, schema[, options])", "Reads a line of CSV as a struct. What does not fit the schema is NULL, unless the option mode is FAILFAST.",
		record.BindReader(checkSchema), compileReader, declare.SafeIf(record.NeverFails))
	family.Function("to_csv(struct[, options])", "Writes a struct as a line of CSV.", record.BindWriter(coerce.Struct), compileWriter)
	family.Function("schema_of_csv(csv[, options])", "The type of a constant line of CSV, as from_csv takes it.", record.BindInference(inferSchema), nil)
}

func checkSchema(_ expr.Binder, schema types.Type) error {
	if schema.Kind != types.KindStruct {
		return sqlerr.New("INVALID_SCHEMA", "The schema of from_csv must be a struct, such as 'a INT, b STRING'.")
	}
	if i := slices.IndexFunc(schema.Fields, func(f types.Field) bool { return f.Type.IsNested() }); i >= 0 {
		return sqlerr.New("UNSUPPORTED_DATATYPE", "CSV cannot hold the field `%s` of type %s.", schema.Fields[i].Name, strings.ToUpper(schema.Fields[i].Type.String()))
	}
	return nil
}

func compileReader(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	options := record.OptionsOf(call)
	times, err := record.NewTimes(options, env, calendar.NewParser)
	d, corrupt := DialectOf(options, false), options.CorruptField(call.Type)
	var fields []string
	return record.Reader(call, func(a *vector.Arena, out *vector.Vector, i int, line string) bool {
		out.Valid.Set(i)
		fields = d.split(fields[:0], line)
		ok, next := true, 0
		for k, child := range out.Children {
			if k == corrupt {
				continue
			}
			if next < len(fields) && fields[next] != "" && fields[next] != d.Null && !record.SetText(a, child, i, fields[next], times) {
				ok = false
			}
			next++
		}
		return ok && next == len(fields)
	}), err
}

func inferSchema(line string, options record.Options, times *record.Times) (types.Type, error) {
	d := DialectOf(options, false)
	var fields []types.Field
	for i, field := range d.split(nil, line) {
		t := types.String
		if field != d.Null {
			t = inferField(field, times)
		}
		fields = append(fields, types.Field{Name: "_c" + strconv.Itoa(i), Type: t})
	}
	return types.Struct(fields...), nil
}

func inferField(s string, times *record.Times) types.Type {
	n, err := strconv.ParseInt(s, 10, 64)
	_, isFloat := record.ParseFloat(s, 64)
	_, isDate := times.Parse(s, types.KindDate)
	_, isTimestamp := times.Parse(s, types.KindTimestamp)
	switch {
	case err == nil && int64(int32(n)) == n:
		return types.Int
	case err == nil:
		return types.BigInt
	case isFloat && strings.TrimLeft(s, "+-0123456789") == "":
		return record.InferWhole(s)
	case isFloat:
		return types.Double
	case isDate && !strings.Contains(s, ":"):
		return types.Date
	case isTimestamp:
		return types.Timestamp
	case strings.EqualFold(s, "true") || strings.EqualFold(s, "false"):
		return types.Boolean
	}
	return types.String
}
