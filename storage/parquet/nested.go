package parquet

import (
	"errors"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// nestedEntryBytes is about what one entry of a nested leaf takes while it is assembled.
const nestedEntryBytes = 32

var errBadNesting = errors.New("its levels do not describe whole rows")

// nestedLevels holds the levels of a nested leaf's loaded page.
type nestedLevels struct {
	repetition, definition []uint32
	// row is the next row to read.
	row int64
}

// shredded is some whole rows of a leaf: an entry in the levels for each value,
// NULL or empty collection, and the values alone.
type shredded struct {
	repetition, definition []uint32
	values                 *vector.Vector
}

// decodeLevels decodes the levels of a page of n entries, and returns how many are values.
func (c *column) decodeLevels(repetition, definition levelData, n int) (int, error) {
	l := &c.levels
	l.repetition, l.definition = resized(c.budget, l.repetition, n), resized(c.budget, l.definition, n)
	if err := repetition.decode(l.repetition, c.leaf.repeated); err != nil {
		return 0, err
	}
	err := definition.decode(l.definition, c.leaf.defined)
	return c.countValues(l.definition), err
}

func (c *column) countValues(definition []uint32) (n int) {
	for _, level := range definition {
		if level == uint32(c.leaf.defined) {
			n++
		}
	}
	return n
}

// readRows appends the next n rows to out, or passes over them if that is nil.
func (c *column) readRows(a *vector.Arena, n int64, out *shredded) error {
	var pieces []*vector.Vector
	l := &c.levels
	// A row can go on in the next page, so only the start of another one ends it.
	for l.row += n; ; {
		if int64(c.done) == c.pageEnd-c.pageStart {
			if n == 0 && (c.entriesLeft == 0 || c.leaf.repeated == 0) {
				break
			}
			if last := len(pieces) - 1; last >= 0 {
				pieces[last] = detached(a, pieces[last])
			}
			entries, err := c.nextPage()
			if err != nil {
				return err
			}
			c.pageStart, c.pageEnd = c.pageEnd, c.pageEnd+int64(entries)
			if err := c.loadPage(a, entries); err != nil {
				return err
			}
		}
		from := c.done
		for ; c.done < len(l.repetition) && (n > 0 || l.repetition[c.done] > 0); c.done++ {
			if l.repetition[c.done] == 0 {
				n--
			}
		}
		present := c.countValues(l.definition[from:c.done])
		if out == nil {
			if err := c.values.skip(present); err != nil {
				return err
			}
		} else {
			piece, err := c.readValues(a, present, nil)
			if err != nil {
				return err
			}
			pieces = append(pieces, piece)
			out.repetition, out.definition = appendLevels(a, out.repetition, l.repetition[from:c.done]), appendLevels(a, out.definition, l.definition[from:c.done])
		}
		if c.done < len(l.repetition) {
			break
		}
	}
	if out != nil {
		out.values = vector.Flatten(a, joined(a, pieces))
	}
	return nil
}

func appendLevels(a *vector.Arena, levels, more []uint32) []uint32 {
	grown := memory.Resize(a, levels, len(levels)+len(more))
	copy(grown[len(levels):], more)
	return grown
}

// readNested returns the n rows from start on of a nested column, whose leaves begin leaves.
func readNested(a *vector.Arena, root *node, leaves []*column, start int64, n int) (*vector.Vector, error) {
	parts := make([]shredded, root.endLeaf-root.firstLeaf)
	for i := range parts {
		c := leaves[i]
		if behind := start - c.levels.row; behind > 0 {
			if err := c.readRows(a, behind, nil); err != nil {
				return nil, err
			}
		}
		if err := c.readRows(a, int64(n), &parts[i]); err != nil {
			return nil, err
		}
	}
	return assemble(a, root, parts, 0, n)
}

// assemble builds the n rows of a node from its leaves. Its rows are the entries
// that reach the definition level exists and do not repeat anything inside it.
func assemble(a *vector.Arena, at *node, leaves []shredded, exists uint32, n int) (*vector.Vector, error) {
	first, defined, outer := &leaves[0], uint32(at.defined), uint32(at.repeated)
	collection := at.typ.Physical() == types.Spans
	var spans []vector.Span
	if collection {
		outer, spans = outer-1, memory.Make[vector.Span](a, n)
	}
	valid, rows, elements := vector.NewBitmap(a, n, false), 0, uint32(0)
	for i, definition := range first.definition {
		repetition := first.repetition[i]
		if definition >= exists && repetition <= outer {
			if rows == n {
				return nil, errBadNesting
			}
			if definition >= defined {
				valid.Set(rows)
			}
			if collection {
				spans[rows] = vector.Span{Offset: elements}
			}
			rows++
		}
		if collection && definition > defined && repetition <= outer+1 {
			if rows == 0 {
				return nil, errBadNesting
			}
			spans[rows-1].Len++
			elements++
		}
	}
	present := valid.CountValid(n)
	if rows != n || at.children == nil && present != first.values.Len {
		return nil, errBadNesting
	}
	if present == n {
		valid = nil
	}
	if at.children == nil {
		return spread(a, first.values, valid, n), nil
	}
	v := a.Wrap(vector.Vector{Type: at.typ, Physical: at.typ.Physical(), Len: n, Valid: valid, Data: memory.Bytes(spans)})
	if collection {
		exists, n = defined+1, int(elements)
	}
	for _, child := range at.children {
		built, err := assemble(a, child, leaves[child.firstLeaf-at.firstLeaf:], exists, n)
		if err != nil {
			return nil, err
		}
		v.Children = append(v.Children, built)
	}
	return v, nil
}
