package analyzer

import (
	"maps"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector/types"
)

var plainTypes = map[string]types.Type{
	"void": types.Null, "boolean": types.Boolean,
	"tinyint": types.TinyInt, "byte": types.TinyInt, "smallint": types.SmallInt, "short": types.SmallInt,
	"int": types.Int, "integer": types.Int, "bigint": types.BigInt, "long": types.BigInt,
	"float": types.Float, "real": types.Float, "double": types.Double,
	"string": types.String, "binary": types.Binary, "date": types.Date,
	"timestamp": types.Timestamp, "timestamp_ltz": types.Timestamp, "timestamp_ntz": types.TimestampNTZ,
	"interval": types.CalendarInterval,
}

// ParseSchema reads a type, or columns such as "a INT, b STRING" as a struct, or either in Spark's JSON.
// Its errors have no place, since the text is not the statement's.
func ParseSchema(text string) (t types.Type, err error) {
	defer func() {
		if err != nil {
			cause := sqlerr.From(err)
			err = sqlerr.New(cause.Condition, "Cannot read the schema '%s'. %s", text, cause.Message)
		}
	}()
	defer sqlerr.Catch(&err)
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return jsonType([]byte(text), 0), nil
	}
	return resolveType(must(parser.ParseSchema(text))), nil
}

func resolveType(t *ast.Type) types.Type {
	switch t.Name {
	case "array":
		return types.Array(resolveType(t.Fields[0].Type))
	case "map":
		return types.Map(resolveType(t.Fields[0].Type), resolveType(t.Fields[1].Type))
	case "struct":
		return types.Struct(rel.Map(t.Fields, func(f ast.TypeField) types.Field { return types.Field{Name: f.Name, Type: resolveType(f.Type)} })...)
	case "decimal", "dec", "numeric":
		return decimalType(t)
	case "char", "character", "varchar":
		if len(t.Sizes) != 1 {
			fail(t, "DATATYPE_MISSING_SIZE", "%s needs a length, as in %[1]s(10).", strings.ToUpper(t.Name))
		}
		return types.String
	}
	if t.From != "" {
		resolved, ok := intervalType(t.From, t.To)
		if !ok {
			fail(t, "UNSUPPORTED_DATATYPE", "There is no interval from %s to %s.", t.From, t.To)
		}
		return resolved
	}
	resolved, ok := plainTypes[t.Name]
	if !ok {
		fail(t, "UNSUPPORTED_DATATYPE", "There is no type %s.%s", quoted(t.Name), sqlerr.Suggest(t.Name, slices.Collect(maps.Keys(plainTypes))))
	}
	if t.Sizes != nil {
		fail(t, "UNSUPPORTED_DATATYPE", "%s takes no size.", typeName(resolved))
	}
	return resolved
}

func decimalType(t *ast.Type) types.Type {
	if len(t.Sizes) == 0 {
		return types.Decimal(10, 0)
	}
	sizes := append(slices.Clone(t.Sizes), 0)
	switch precision, scale := sizes[0], sizes[1]; {
	case precision > types.MaxPrecision:
		fail(t, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "A decimal has at most %d digits, not %d.", types.MaxPrecision, precision)
	case len(t.Sizes) > 2 || precision == 0 || scale > precision:
		fail(t, "UNSUPPORTED_DATATYPE", "DECIMAL takes a positive precision and a scale that is no greater.")
	}
	return types.Decimal(sizes[0], sizes[1])
}

func intervalType(from, to string) (types.Type, bool) {
	for first := types.Year; first <= types.Second; first++ {
		for last := first; last <= types.Second; last++ {
			if first.String() == from && last.String() == to && (first <= types.Month) == (last <= types.Month) {
				return types.Interval(first, last), true
			}
		}
	}
	return types.Null, false
}
