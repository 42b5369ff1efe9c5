// Package record holds what the JSON and CSV functions and file formats share: their
// schemas and options, the text of dates, and columns that are filled in any order.
package record

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Options are a call's options, by their names in lower case.
type Options map[string]string

// noOptions is the default of an options argument.
var noOptions = expr.Literal(types.Map(types.String, types.String), vector.Value{})

// bindOptions folds an options argument into a literal.
func bindOptions(b expr.Binder, arg *expr.Expr) (*expr.Expr, error) {
	isText := func(f types.Field) bool { return f.Type.Kind == types.KindString || f.Type.Kind == types.KindNull }
	if arg.Type.Kind != types.KindMap || !isText(arg.Type.Fields[0]) || !isText(arg.Type.Fields[1]) || !arg.IsConstant() {
		return nil, sqlerr.New("INVALID_OPTIONS", "The options of `%s` must be a constant map from strings to strings, such as map('mode', 'FAILFAST').", b.Function.Name)
	}
	return expr.Fold(b.Env, arg)
}

// OptionsOf reads the literal that bindOptions gave, which is a call's last argument.
func OptionsOf(call *expr.Expr) Options {
	options := Options{}
	for pair := range slices.Chunk(call.Args[len(call.Args)-1].Value.Parts, 2) {
		options[strings.ToLower(pair[0].Text)] = pair[1].Text
	}
	return options
}

// Text returns an option, or otherwise if it is not set.
func (o Options) Text(name, otherwise string) string {
	if value, ok := o[strings.ToLower(name)]; ok {
		return value
	}
	return otherwise
}

// Flag returns an option that is true or false.
func (o Options) Flag(name string, otherwise bool) bool {
	return strings.EqualFold(o.Text(name, strconv.FormatBool(otherwise)), "true")
}

// With returns a copy of o in which the options that it lacks have the given values.
func (o Options) With(defaults map[string]string) Options {
	merged := Options{}
	for name, value := range defaults {
		merged[strings.ToLower(name)] = value
	}
	maps.Copy(merged, o)
	return merged
}

// Has reports whether an option is set.
func (o Options) Has(name string) bool {
	_, ok := o[strings.ToLower(name)]
	return ok
}

// FailFast reports whether a malformed record is an error, rather than NULLs.
func (o Options) FailFast() bool { return strings.EqualFold(o.Text("mode", ""), "FAILFAST") }

// CorruptField returns the index of the field that receives a malformed record's text, or -1.
func (o Options) CorruptField(t types.Type) int {
	name := o.Text("columnNameOfCorruptRecord", "_corrupt_record")
	return slices.IndexFunc(t.Fields, func(f types.Field) bool { return f.Name == name && f.Type.Kind == types.KindString })
}

// BindReader returns the Bind of f(text, schema[, options]). check may refuse the schema.
func BindReader(check func(b expr.Binder, schema types.Type) error) coerce.Bind {
	return coerce.Defaults(coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		text, err := coerce.Constant(b, args[1], "the schema")
		if err != nil || text.Type.Kind != types.KindString || text.Value.Null {
			return nil, sqlerr.New("INVALID_SCHEMA", "The schema of `%s` must be a constant string, such as 'a INT, b STRING'.", b.Function.Name)
		}
		schema, err := b.ParseSchema(text.Value.Text)
		if err != nil {
			return nil, err
		}
		options, err := bindOptions(b, args[2])
		if err != nil {
			return nil, err
		}
		call := b.Result(schema, args[0], options)
		if strings.EqualFold(OptionsOf(call).Text("mode", ""), "DROPMALFORMED") {
			return nil, sqlerr.New("PARSE_MODE_UNSUPPORTED", "`%s` cannot drop rows. Its modes are PERMISSIVE and FAILFAST.", b.Function.Name)
		}
		return call, check(b, schema)
	}, coerce.String, coerce.Any), noOptions)
}

// BindWriter returns the Bind of f(value[, options]), which gives a string.
func BindWriter(value coerce.Param) coerce.Bind {
	return coerce.Defaults(coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		options, err := bindOptions(b, args[1])
		return b.Result(types.String, args[0], options), err
	}, value, coerce.Any), noOptions)
}

// BindInference returns the Bind of f(text[, options]), which gives the schema that infer finds in a constant.
func BindInference(infer func(text string, options Options, times *Times) (types.Type, error)) coerce.Bind {
	return func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		call, err := BindWriter(coerce.Exactly(types.String))(b, args)
		if err != nil {
			return nil, err
		}
		text, err := coerce.Constant(b, call.Args[0], "the text")
		if err != nil {
			return nil, err
		}
		if text.Value.Null {
			return nil, b.Mismatch("the text must not be NULL")
		}
		times, err := NewTimes(OptionsOf(call), b.Env, calendar.NewParser)
		if err != nil {
			return nil, err
		}
		t, err := infer(text.Value.Text, OptionsOf(call), times)
		return expr.Text(declaration(t)), err
	}
}

var plainName = regexp.MustCompile(`^[a-zA-Z_]\w*$`)

// declaration writes an inferred type as SQL. What was only ever NULL is a STRING.
func declaration(t types.Type) string {
	switch t.Kind {
	case types.KindNull:
		return "STRING"
	case types.KindArray:
		return "ARRAY<" + declaration(t.Element()) + ">"
	case types.KindStruct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			if !plainName.MatchString(f.Name) {
				f.Name = "`" + strings.ReplaceAll(f.Name, "`", "``") + "`"
			}
			fields[i] = f.Name + ": " + declaration(f.Type)
		}
		return "STRUCT<" + strings.Join(fields, ", ") + ">"
	}
	return strings.ToUpper(t.String())
}

// InferWhole returns the type of a whole number that is too long for a BIGINT.
func InferWhole(digits string) types.Type {
	if count := len(strings.TrimLeft(digits, "+-0")); count <= types.MaxPrecision {
		return types.Decimal(count, 0)
	}
	return types.Double
}
