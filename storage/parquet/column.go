package parquet

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// column decodes one leaf's chunk, front to back and a page at a time.
type column struct {
	pages
	leaf *node
	// nested marks a leaf of a nested column, and unneeded one of those that is not read.
	nested, unneeded bool

	// kept holds the dictionary. That has entries values, and then a spare one
	// for NULL, which counts in its length if the chunk can have NULLs.
	kept       *vector.Arena
	dictionary *vector.Vector
	entries    int

	// The loaded page has the rows from pageStart to pageEnd, or for a nested
	// leaf those entries, and values stands after the first done of them.
	pageStart, pageEnd int64
	done               int
	values             values
	body, transcoded   []byte
	// valid has a bit for each of the page's rows if hasNulls is set.
	valid    vector.Bitmap
	hasNulls bool

	stream stream
	levels nestedLevels
}

func (c *column) begin(leaf *node, nested bool) {
	c.pages.begin(&c.group.Chunks[leaf.firstLeaf])
	c.leaf, c.nested, c.dictionary, c.pageStart, c.pageEnd, c.done, c.levels.row = leaf, nested, nil, 0, 0, 0, 0
	c.levels.repetition, c.levels.left, c.unneeded = c.levels.repetition[:0], 0, false
	c.kept.Rewind(vector.Mark{})
}

// loadDictionary decodes the dictionary, if there is one and that is still to do.
func (c *column) loadDictionary(a *vector.Arena) error {
	if err := c.findDictionary(); err != nil || c.dictionary != nil || c.dictionaryPage.offset == 0 {
		return err
	}
	h, size := &c.dictionaryPage.Dictionary, int(c.dictionaryPage.UncompressedSize)
	n, width := int(h.NumValues), c.leaf.stored.width
	if h.Encoding != format.Plain && h.Encoding != format.PlainDictionary || n < 0 || n > 8*size || width == 0 && n > size/4 {
		return errors.New("the dictionary's header is damaged")
	}
	body := c.kept.Alloc(size + slack)[:size]
	if err := c.readBody(&c.dictionaryPage, body); err != nil {
		return err
	}
	plain := values{plain: body, width: width}
	if c.leaf.stored.physical == format.Boolean {
		if err := c.unpackBooleans(a, format.Plain, body, n); err != nil {
			return err
		}
		plain.plain = append(c.kept.Alloc(n)[:0], c.transcoded...)
	}
	stored, err := plain.readPlain(c.kept, n, nil)
	if err != nil {
		return err
	}
	d, err := c.leaf.vectorOf(c.kept, stored, n)
	if err != nil {
		return err
	}
	// The spare entry takes the slack after the values.
	withSpare := unsafe.Slice(unsafe.SliceData(d.Data), len(d.Data)+d.Physical.Width())
	clear(withSpare[len(d.Data):])
	if nulls, known := c.chunk.Meta.Statistics.Nulls.Get(); !c.nested && c.leaf.defined > 0 && (!known || nulls != 0 || c.leaf.inStruct) {
		d.Data, d.Len = withSpare, n+1
		d.SetNull(c.kept, n)
	}
	d.Identity, c.dictionary, c.entries = vector.NewIdentity(), d, n
	return nil
}

// loadPage decompresses the current page, which has n entries, and decodes its levels.
func (c *column) loadPage(a *vector.Arena, n int) error {
	if c.chunk.Meta.Type != c.leaf.stored.physical {
		return fmt.Errorf("it holds %s values where the schema has %s", c.chunk.Meta.Type, c.leaf.stored.physical)
	}
	if isCoded(c.encoding()) {
		if err := c.loadDictionary(a); err != nil {
			return err
		}
	}
	c.done = 0
	if err := c.loadBody(n); err != nil {
		return err
	}
	repetition, definition, data, err := c.sections(c.body, c.leaf, n)
	if err != nil {
		return err
	}
	present := n
	if c.nested {
		present, err = c.openLevels(repetition, definition, n)
	} else if c.leaf.defined > 0 && !definition.allAre(c.leaf.defined, n) {
		err = c.decodeValidity(a, definition, n)
		present = c.valid.CountValid(n)
	}
	if c.hasNulls = present < n; err != nil {
		return err
	}
	if present > 0 && isCoded(c.encoding()) && c.dictionary == nil {
		return errors.New("its dictionary is missing")
	}
	return c.openValues(a, c.encoding(), data, present)
}

// decodeValidity sets valid from the n levels of a leaf that is in no collection.
func (c *column) decodeValidity(a *vector.Arena, definition levelData, n int) error {
	if c.valid = resized(c.budget, c.valid, vector.Words(n)); c.leaf.defined == 1 {
		return definition.decodeBits(c.valid, n)
	}
	defer a.Rewind(a.Mark())
	levels, defined := memory.Make[uint32](a, n+slack)[:n], uint32(c.leaf.defined)
	err := new(definition.reader(c.leaf.defined)).read(levels)
	copy(c.valid, vector.PackFlags(a, flagLevels(memory.Make[int8](a, n), levels, defined, defined)))
	return err
}

// seek loads the page that holds row, and reads only the headers of those before it.
func (c *column) seek(a *vector.Arena, row int64) error {
	for row >= c.pageEnd {
		n, err := c.nextPage()
		if err != nil {
			return err
		}
		if c.pageStart, c.pageEnd = c.pageEnd, c.pageEnd+int64(n); c.pageEnd > c.group.Rows {
			return errors.New("it has more values than rows")
		}
		if row < c.pageEnd {
			return c.loadPage(a, n)
		}
	}
	return nil
}

// read returns the given rows, or all for nil, of the n from start on.
func (c *column) read(a *vector.Arena, start int64, n int, rows []uint32, coded bool) (*vector.Vector, error) {
	var few [4]*vector.Vector
	pieces := few[:0]
	for from := 0; ; {
		first := from
		if rows != nil {
			first = int(rows[0])
		}
		if err := c.seek(a, start+int64(first)); err != nil {
			return nil, err
		}
		from = int(max(c.pageStart-start, 0))
		to, here := int(min(c.pageEnd-start, int64(n))), rows
		if rows != nil && to < n {
			count, _ := slices.BinarySearch(rows, uint32(to))
			here, rows = rows[:count], rows[count:]
		}
		if rows != nil && from > 0 {
			here = shifted(a, here, uint32(from))
		}
		piece, err := c.readInPage(a, int(start-c.pageStart)+from, to-from, here, coded)
		if err != nil {
			return nil, err
		}
		if from = to; to == n || rows != nil && len(rows) == 0 {
			return joined(a, append(pieces, piece)), nil
		}
		pieces = append(pieces, detached(a, piece))
	}
}

func shifted(a *vector.Arena, rows []uint32, by uint32) []uint32 {
	moved := memory.Make[uint32](a, len(rows))
	for i, row := range rows {
		moved[i] = row - by
	}
	return moved
}

// readInPage is read within the loaded page.
func (c *column) readInPage(a *vector.Arena, start, n int, rows []uint32, coded bool) (*vector.Vector, error) {
	skipped, present, picks, size := start-c.done, n, rows, n
	var valid vector.Bitmap
	if c.hasNulls {
		skipped, present = countBits(c.valid, c.done, start), countBits(c.valid, start, start+n)
	}
	if present < n && start%64 == 0 {
		valid = c.valid[start/64:][:vector.Words(n)]
	} else if present < n {
		valid = memory.Make[uint64](a, vector.Words(n))
		vector.CopyBits(valid, 0, c.valid, start, n)
	}
	if rows != nil {
		if size = len(rows); valid != nil {
			picks, valid = rank(a, valid, rows)
		}
	}
	c.done = start + n
	if err := c.skipValues(skipped); err != nil {
		return nil, err
	}
	if !c.values.coded {
		dense, err := c.readValues(a, present, picks)
		if err != nil {
			return nil, err
		}
		return spread(a, dense, valid, size), nil
	}

	codes, err := c.values.readCodes(a, present, picks, c.entries)
	if err != nil {
		return nil, err
	}
	if valid != nil {
		dense := codes
		codes = memory.Make[uint32](a, size)
		simd.Expand(codes, dense, valid, uint32(c.entries))
	}
	d := c.dictionary
	if valid != nil && d.Valid == nil {
		return nil, errors.New("it has NULLs, and its statistics say that it has none")
	}
	if coded || d.Physical == types.Views {
		return vector.Select(a, d, codes), nil
	}
	v := vector.NewPhysical(a, d.Type, d.Physical, size)
	vector.GatherData(v.Data, d, codes)
	v.Valid = valid
	return v, nil
}

// readValues returns values of the page as a flat vector without NULLs.
func (c *column) readValues(a *vector.Arena, n int, picks []uint32) (*vector.Vector, error) {
	if c.values.coded {
		codes, err := c.values.readCodes(a, n, picks, c.entries)
		if err != nil {
			return nil, err
		}
		return vector.FlattenNarrow(a, vector.Select(a, c.dictionary, codes)), nil
	}
	var stored []byte
	err := c.withValues(n, func() (err error) {
		stored, err = c.values.readPlain(a, n, picks)
		return err
	})
	if err != nil {
		return nil, err
	}
	if picks != nil {
		n = len(picks)
	}
	return c.leaf.vectorOf(a, stored, n)
}

// countBits counts the set bits from position from to before to.
func countBits(b vector.Bitmap, from, to int) int {
	return b[from/64:].CountValid(to-from/64*64) - b[from/64:].CountValid(from%64)
}

// rank returns where the given rows that are not NULL stand among all such
// rows, and the validity of the given rows, which is nil if none is NULL.
func rank(a *vector.Arena, valid vector.Bitmap, rows []uint32) (picks []uint32, picked vector.Bitmap) {
	before, count := memory.Make[uint32](a, len(valid)), 0
	for w, word := range valid {
		before[w] = uint32(count)
		count += bits.OnesCount64(word)
	}
	picks, picked = memory.Make[uint32](a, len(rows)), memory.Make[uint64](a, vector.Words(len(rows)))
	n := simd.Rank(picks, picked, valid, before, rows)
	if n == len(rows) {
		return picks, nil
	}
	return picks[:n], picked
}

// spread returns n rows with the values of dense where valid, which may be nil, has its bits set.
func spread(a *vector.Arena, dense *vector.Vector, valid vector.Bitmap, n int) *vector.Vector {
	if valid == nil {
		return dense
	}
	v := vector.NewPhysical(a, dense.Type, dense.Physical, n)
	switch v.Valid = valid; v.Physical.Width() {
	case 1:
		spreadAs[uint8](v, dense)
	case 2:
		spreadAs[uint16](v, dense)
	case 4:
		spreadAs[uint32](v, dense)
	case 8:
		spreadAs[uint64](v, dense)
	default:
		spreadAs[[2]uint64](v, dense)
	}
	return v
}

func spreadAs[T any](v, dense *vector.Vector) {
	var zero T
	simd.Expand(vector.Values[T](v), vector.Values[T](dense), v.Valid, zero)
}

// detached returns v with nothing of it left in the page, which is about to be replaced.
func detached(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if v.Form != vector.Flat {
		return v
	}
	if v.Valid != nil {
		v.Valid = append(memory.Make[uint64](a, len(v.Valid))[:0], v.Valid...)
	}
	if v.Data = append(a.Alloc(len(v.Data))[:0], v.Data...); v.Physical == types.Views {
		views := vector.Values[vector.View](v)
		for i := range views {
			if views[i].Len() > vector.MaxInline {
				views[i] = vector.NewView(a, views[i].Bytes())
			}
		}
	}
	return v
}

// joined returns the rows of pieces, as codes if they all are.
func joined(a *vector.Arena, pieces []*vector.Vector) *vector.Vector {
	first, n, coded := pieces[0], 0, true
	if len(pieces) == 1 {
		return first
	}
	for _, piece := range pieces {
		n, coded = n+piece.Len, coded && piece.Form == vector.Dictionary
	}
	if !coded {
		v := vector.Concat(a, first.Type, pieces...)
		if v.Physical == types.Int128 {
			v.Physical = narrowIfFitting(v.Data, n)
			v.Data = v.Data[:n*v.Physical.Width()]
		}
		return v
	}
	codes := memory.Make[uint32](a, n)[:0]
	for _, piece := range pieces {
		codes = append(codes, piece.Codes...)
	}
	return vector.Select(a, first.Base, codes)
}
