// Package encoding holds a stretch of a column in the form that suits its values, and
// reads any rows of it without decoding the others.
//
// Encode picks the form (encode.go, integers.go), Read turns rows back into a vector
// (read.go), and MoveTo puts a chunk in memory that lasts.
package encoding

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Kind is a way of holding values.
type Kind uint8

// The encodings.
const (
	Plain      Kind = iota // the engine's own flat vector
	Constant               // one value, or NULL
	RunLength              // a value and an end for each run
	Delta                  // packed differences between neighbours
	Packed                 // packed distances from the least value
	Dictionary             // packed positions among the distinct values
	Bits                   // a bit for each Boolean
	Nested                 // a chunk for each child, and one for the offsets of arrays and maps
)

func (k Kind) String() string {
	return [...]string{"plain", "constant", "run-length", "delta", "frame of reference", "dictionary", "bits", "nested"}[k]
}

// Chunk is some rows of a column. It is safe for concurrent reading.
type Chunk struct {
	Kind Kind
	Len  int
	// Summary has the bounds, and the exact number of NULLs.
	Summary source.Summary
	// PlainBytes is what the rows would take in Arrow's plain layout.
	PlainBytes int

	// values has the chunk's types. Its rows are all of a Plain chunk's, or else what codes or runs refer to.
	values vector.Vector
	// valid is nil if no row is NULL, or if values alone tells.
	valid vector.Bitmap
	// codes has a number for each row. In a Packed chunk, NULL has the code null, which follows the greatest value's.
	codes packed
	null  uint32
	// base is added to each code of a Packed or a Delta chunk.
	base int64
	// anchors has the first value of each block of a Delta chunk whose differences vary, or else of the chunk.
	anchors []int64
	// ends has the row after each run.
	ends []uint32
	// zones bounds each zoneRows integers, if that tells more than the Summary.
	zones    []bounds
	offsets  *Chunk
	children []*Chunk
}

// Dictionary returns the values among which all rows are, NULLs included, or nil if the chunk lists none.
// Read gives codes into this very vector.
func (c *Chunk) Dictionary() *vector.Vector {
	if c.values.Identity == 0 {
		return nil
	}
	return &c.values
}

// Zones appends summaries finer than the chunk's, if it has any.
func (c *Chunk) Zones(zones []source.Zone) []source.Zone {
	for i, z := range c.zones {
		summary := z.summary()
		summary.NoNulls = c.Summary.NoNulls
		zones = append(zones, source.Zone{End: int64(min((i+1)*zoneRows, c.Len)), Summary: summary})
	}
	return zones
}

// Bytes returns the room that MoveTo needs.
func (c *Chunk) Bytes() (bytes int) {
	c.walk(func(c *Chunk) {
		c.relocate(func(buffer []byte) []byte {
			bytes += aligned(len(buffer))
			return buffer
		})
		bytes += aligned(stringBytes(&c.values, vector.MaxInline))
	})
	return bytes
}

// MoveTo copies all that the chunk refers to into the start of room, which is off-heap, and returns the rest.
func (c *Chunk) MoveTo(room []byte) []byte {
	c.walk(func(c *Chunk) {
		c.relocate(func(buffer []byte) []byte {
			moved := room[:copy(room, buffer):len(buffer)]
			room = room[aligned(len(buffer)):]
			return moved
		})
		if c.values.Physical != types.Views {
			return
		}
		used, views := 0, vector.Values[vector.View](&c.values)
		for i := range views {
			if n := views[i].Len(); n > vector.MaxInline {
				copy(room[used:], views[i].Bytes())
				views[i] = vector.ViewOf(room[used : used+n])
				used += n
			}
		}
		room = room[aligned(used):]
	})
	return room
}

func (c *Chunk) walk(visit func(*Chunk)) {
	if visit(c); c.offsets != nil {
		c.offsets.walk(visit)
	}
	for _, child := range c.children {
		child.walk(visit)
	}
}

// relocate replaces each of c's own buffers with what move makes of it.
func (c *Chunk) relocate(move func([]byte) []byte) {
	c.values.Data, c.values.Valid = moved(c.values.Data, move), moved(c.values.Valid, move)
	c.valid, c.codes.data = moved(c.valid, move), moved(c.codes.data, move)
	c.anchors, c.ends, c.zones = moved(c.anchors, move), moved(c.ends, move), moved(c.zones, move)
}

func moved[T any](buffer []T, move func([]byte) []byte) []T {
	if len(buffer) == 0 {
		return nil
	}
	return memory.Cast[T](move(memory.Bytes(buffer)))
}

func aligned(n int) int { return (n + 63) &^ 63 }

// stringBytes sums the lengths of the strings of a flat vector that are longer than so many bytes.
func stringBytes(v *vector.Vector, longerThan int) (bytes int) {
	if v.Physical != types.Views {
		return 0
	}
	for _, view := range vector.Values[vector.View](v) {
		if view.Len() > longerThan {
			bytes += view.Len()
		}
	}
	return bytes
}
