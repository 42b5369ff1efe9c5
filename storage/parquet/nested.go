package parquet

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// nestedEntryBytes is about what one entry of a nested leaf takes while it is assembled.
const nestedEntryBytes = 32

var errBadNesting = errors.New("its levels do not describe whole rows")

// levelStretch is how many of a page's levels are held at a time. A page may have millions.
const levelStretch = 1 << 13

// nestedLevels holds a stretch of the levels of a nested leaf's loaded page. The column counts its entries that are done.
type nestedLevels struct {
	repetitions, definitions levelReader
	// left counts the page's entries after the stretch.
	left int

	repetition, definition []uint32
	// isValue flags the entries that are values, and starts lists those that start a row and are yet to be read.
	isValue           []int8
	starts, allStarts []uint32
	// row is the next row to read.
	row int64
}

// shredded is some whole rows of a leaf: an entry in the levels for each value,
// NULL or empty collection, and the values alone.
type shredded struct {
	repetition, definition []uint32
	values                 *vector.Vector
}

// openLevels starts on the levels of a page of n entries, and returns how many are values.
// Counting them takes a pass of its own, since only a stretch of the levels is ever held.
func (c *column) openLevels(repetition, definition levelData, n int) (present int, err error) {
	l := &c.levels
	for l.definitions, l.left = definition.reader(c.leaf.defined), n; l.left > 0; present += simd.CountTrue(l.isValue) {
		if err := c.nextDefinitions(); err != nil {
			return 0, err
		}
	}
	l.repetitions, l.definitions, l.left = repetition.reader(c.leaf.repeated), definition.reader(c.leaf.defined), n
	return present, c.nextStretch()
}

func (c *column) nextDefinitions() error {
	l := &c.levels
	n := min(l.left, levelStretch-slack)
	l.definition, l.isValue, l.left = resized(c.budget, l.definition, n), resized(c.budget, l.isValue, n), l.left-n
	err := l.definitions.read(l.definition)
	flagLevels(l.isValue, l.definition, uint32(c.leaf.defined), math.MaxInt32)
	return err
}

func (c *column) nextStretch() error {
	l := &c.levels
	n := min(l.left, levelStretch-slack)
	l.repetition, l.allStarts, l.isValue = resized(c.budget, l.repetition, n), resized(c.budget, l.allStarts, n), resized(c.budget, l.isValue, n)
	if err := l.repetitions.read(l.repetition); err != nil {
		return err
	}
	l.starts, c.done = l.allStarts[:simd.SelectTrue(l.allStarts, flagLevels(l.isValue, l.repetition, 0, 0))], 0
	return c.nextDefinitions()
}

// flagLevels sets and returns flags for the levels that lie from lo to hi.
func flagLevels(flags []int8, levels []uint32, lo, hi uint32) []int8 {
	simd.Between(flags, memory.Cast[int32](memory.Bytes(levels)), int32(lo), int32(hi), false)
	return flags
}

// readRows appends the next n rows to out, or passes over them if that is nil.
func (c *column) readRows(a *vector.Arena, n int64, out *shredded) error {
	var pieces []*vector.Vector
	// The first safe pieces have nothing left in the page.
	l, safe := &c.levels, 0
	// A row can go on in the next page, so only the start of another one ends it.
	for l.row += n; ; {
		if c.done == len(l.repetition) && l.left > 0 {
			if err := c.nextStretch(); err != nil {
				return err
			}
		} else if c.done == len(l.repetition) {
			if n == 0 && (c.entriesLeft == 0 || c.leaf.repeated == 0) {
				break
			}
			for ; safe < len(pieces); safe++ {
				pieces[safe] = detached(a, pieces[safe])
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
		taken := min(n, int64(len(l.starts)))
		if n, l.starts, c.done = n-taken, l.starts[taken:], len(l.repetition); len(l.starts) > 0 {
			c.done = int(l.starts[0])
		}
		present := simd.CountTrue(l.isValue[from:c.done])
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

// Narrow implements source.Narrower.
func (r *reader) Narrow(column int, needed types.Type) {
	root, leaves := r.file.columns[r.columns[column]], r.leaves[r.firstLeaf[column]:]
	for _, c := range leaves[:root.endLeaf-root.firstLeaf] {
		c.unneeded = true
	}
	need(root, needed, leaves)
}

// need marks the leaves of a node that t has, or else its first, which tells the node's NULLs and sizes.
func need(at *node, t types.Type, leaves []*column) {
	if at.children == nil {
		leaves[0].unneeded = false
		return
	}
	found, byName := false, at.typ.Kind == types.KindStruct
	for i, child := range at.children {
		for k, field := range t.Fields {
			if byName && strings.EqualFold(field.Name, at.typ.Fields[i].Name) || !byName && k == i {
				need(child, field.Type, leaves[child.firstLeaf-at.firstLeaf:])
				found = true
			}
		}
	}
	if !found {
		need(at.children[0], types.Null, leaves)
	}
}

// readNested returns the n rows from start on of a nested column, whose leaves begin leaves.
func readNested(a *vector.Arena, root *node, leaves []*column, start int64, n int) (*vector.Vector, error) {
	parts := make([]shredded, root.endLeaf-root.firstLeaf)
	for i := range parts {
		c := leaves[i]
		if c.unneeded {
			continue
		}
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
	read := slices.IndexFunc(leaves[:at.endLeaf-at.firstLeaf], func(s shredded) bool { return s.values != nil })
	if read < 0 {
		return vector.NewNulls(a, at.typ, n), nil
	}
	first, defined, outer := &leaves[read], uint32(at.defined), uint32(at.repeated)
	if at.children == nil && first.values.Len == n {
		return first.values, nil
	}
	collection := at.typ.Physical() == types.Spans
	if collection {
		outer--
	}
	isRow := first.flag(a, exists, outer)
	if simd.CountTrue(isRow) != n {
		return nil, errBadNesting
	}
	valid, present := first.validity(a, isRow, n, defined)
	if at.children == nil {
		if present != first.values.Len {
			return nil, errBadNesting
		}
		return spread(a, first.values, valid, n), nil
	}
	v := a.Wrap(vector.Vector{Type: at.typ, Physical: at.typ.Physical(), Len: n, Valid: valid})
	if collection {
		exists = defined + 1
		spans, elements := spansOf(a, isRow, first.flag(a, exists, outer+1), n)
		if n > 0 && spans[0].Offset > 0 || n == 0 && elements > 0 {
			return nil, errBadNesting
		}
		v.Data, n = memory.Bytes(spans), elements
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

// flag marks the entries that reach a definition level and repeat nothing deeper than a repetition level.
func (s *shredded) flag(a *vector.Arena, definition, repetition uint32) []int8 {
	flags := flagLevels(memory.Make[int8](a, len(s.definition)), s.definition, definition, math.MaxInt32)
	simd.And(flags, flags, flagLevels(memory.Make[int8](a, len(flags)), s.repetition, 0, repetition))
	return flags
}

// validity returns which of the n entries that are rows reach the level defined, or nil if all do, and how many.
func (s *shredded) validity(a *vector.Arena, isRow []int8, n int, defined uint32) (vector.Bitmap, int) {
	flags := flagLevels(memory.Make[int8](a, len(isRow)), s.definition, defined, math.MaxInt32)
	simd.And(flags, flags, isRow)
	present := simd.CountTrue(flags)
	if present == n {
		return nil, n
	}
	if n < len(flags) {
		flags = vector.Pick(a, flags, vector.FlaggedRows(a, isRow))
	}
	return vector.PackFlags(a, flags), present
}

// spansOf gives each of n rows the elements from its entry up to the next row's, and counts all of them.
func spansOf(a *vector.Arena, isRow, isElement []int8, n int) (spans []vector.Span, elements int) {
	offsets, row, count := memory.Make[uint32](a, n+1), uint32(0), uint32(0)
	for i, starts := range isRow[:len(isElement)] {
		*simd.At(offsets, row) = count
		row, count = row+uint32(starts), count+uint32(isElement[i])
	}
	spans, offsets[n] = memory.Make[vector.Span](a, n), count
	for i, end := range offsets[1:] {
		spans[i] = vector.Span{Offset: offsets[i], Len: end - offsets[i]}
	}
	return spans, int(count)
}
