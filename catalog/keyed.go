package catalog

import (
	"encoding/binary"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// KeyedFormat is the Format of a table whose rows are JSON documents, kept in the order of their ids.
const KeyedFormat = "keyed"

// Keyed says where the documents of a keyed table are.
type Keyed struct {
	// Collection names them in the store. No other table ever has that name.
	Collection string
	// ID is the position of the id column.
	ID int
}

// FieldPath is a column, or a field of structs within one.
type FieldPath struct {
	Names []string
	Type  types.Type
}

// KeyRange is the keys from From up to To, exclusive. An empty To is no bound.
type KeyRange struct{ From, To string }

// OnlyKey returns the range of one key.
func OnlyKey(key string) KeyRange { return KeyRange{key, key + "\x00"} }

// IsPoint reports whether the range holds From alone.
func (r KeyRange) IsPoint() bool {
	return len(r.To) == len(r.From)+1 && r.To[len(r.From)] == 0 && r.To[:len(r.From)] == r.From
}

// CanBeID reports whether an id column may have the type t.
func CanBeID(t types.Type) bool { return t.IsIntegral() || t.Kind == types.KindString }

// KeyOf returns the key of an id that is not NULL. Keys sort as ids do, and integers of every width agree.
func KeyOf(t types.Type, id vector.Value) string {
	if t.IsIntegral() {
		return string(binary.BigEndian.AppendUint64(nil, uint64(id.Int)^1<<63))
	}
	return id.Text
}
