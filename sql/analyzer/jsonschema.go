package analyzer

import (
	"encoding/json"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector/types"
)

// maxJSONSchemaDepth bounds the work, since each level reads the text of those inside it.
const maxJSONSchemaDepth = 100

// jsonType reads a type as Spark's schema.json() writes it: a scalar type's name, or an object.
func jsonType(text json.RawMessage, depth int) types.Type {
	var name string
	if json.Unmarshal(text, &name) == nil {
		return resolveType(must(parser.ParseSchema(name)))
	}
	type field struct {
		Name string
		Type json.RawMessage
	}
	var object struct {
		Type                            string
		ElementType, KeyType, ValueType json.RawMessage
		Fields                          []field
	}
	inner := func(text json.RawMessage) types.Type { return jsonType(text, depth+1) }
	switch err := json.Unmarshal(text, &object); {
	case depth > maxJSONSchemaDepth:
		sqlerr.Throw(sqlerr.New("FAILED_TO_PARSE_TOO_COMPLEX", "It nests more than %d deep.", maxJSONSchemaDepth))
	case err != nil:
	case object.Type == "array":
		return types.Array(inner(object.ElementType))
	case object.Type == "map":
		return types.Map(inner(object.KeyType), inner(object.ValueType))
	case object.Type == "struct":
		return types.Struct(rel.Map(object.Fields, func(f field) types.Field { return types.Field{Name: f.Name, Type: inner(f.Type)} })...)
	}
	sqlerr.Throw(sqlerr.New("PARSE_SYNTAX_ERROR", "In JSON, a type is a name, or an object that describes an array, a map or a struct."))
	return types.Null
}
