package shared

import (
	"slices"
	"sync"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// Copying a dictionary pays if the rows are expected to be this many times its entries.
	rowsPerEntry = 4
	// A codebook cannot spill, so it takes at most this share of the memory limit.
	booksPerLimit = 64
)

// codebook keeps copies of lasting dictionaries of strings, so that rows need hold only codes.
type codebook struct {
	budget *memory.Budget
	// An encoded batch has the columns that direct lists, and then a code for each chapter.
	direct   []int
	chapters []*chapter
	types    []types.Type
	// width is the columns of a plain batch, and mostEntries the length of any chapter.
	width, mostEntries int

	mu sync.Mutex
}

// chapter is the entries of columns that share their codes, as a join's build columns do.
type chapter struct {
	columns []int
	entries *vector.BatchBuilder
	// copies has the dictionaries met so far, by the identity of their first column.
	copies map[uint64]dictionaryCopy
}

type dictionaryCopy struct {
	identities []uint64
	// start is its first row in entries, or vector.NoRow if there was no room.
	start uint32
}

// newCodebook returns a book for about so many rows that are laid out as first is, or nil if none would pay.
func newCodebook(budget *memory.Budget, first *vector.Batch, rows float64) *codebook {
	book := &codebook{budget: budget.Child("codebook", 0), width: len(first.Columns), mostEntries: int(min(rows/rowsPerEntry, 1<<30))}
	byCodes := map[*uint32]*chapter{}
	for i, v := range first.Columns {
		if !isLasting(v) || v.Physical != types.Views || v.Base.Len > book.mostEntries {
			book.direct, book.types = append(book.direct, i), append(book.types, v.Type)
			continue
		}
		if byCodes[&v.Codes[0]] == nil {
			book.chapters = append(book.chapters, &chapter{copies: map[uint64]dictionaryCopy{}})
			byCodes[&v.Codes[0]] = book.chapters[len(book.chapters)-1]
		}
		byCodes[&v.Codes[0]].columns = append(byCodes[&v.Codes[0]].columns, i)
	}
	for _, c := range book.chapters {
		var columnTypes []types.Type
		for _, column := range c.columns {
			columnTypes = append(columnTypes, first.Columns[column].Type)
		}
		c.entries, book.types = vector.NewBatchBuilder(book.budget, columnTypes), append(book.types, types.Int)
	}
	if book.chapters == nil {
		return nil
	}
	return book
}

func isLasting(v *vector.Vector) bool { return v.Form == vector.Dictionary && v.Base.Identity != 0 }

// encode returns b with codes for its strings, or nil if the book cannot have them all. It is safe for concurrent use.
func (book *codebook) encode(a *vector.Arena, b *vector.Batch) *vector.Batch {
	encoded := b.Project(book.direct)
	for _, c := range book.chapters {
		columns := b.Project(c.columns).Columns
		start := book.place(a, c, columns)
		if start == vector.NoRow {
			return nil
		}
		codes := vector.New(a, types.Int, b.Len)
		simd.Add32(vector.Values[uint32](codes), columns[0].Codes, start)
		encoded.Columns = append(encoded.Columns, codes)
	}
	return encoded
}

// place returns where in c the entries of columns start, or vector.NoRow. It copies them when they are first met.
func (book *codebook) place(a *vector.Arena, c *chapter, columns []*vector.Vector) uint32 {
	bases, identities := &vector.Batch{}, []uint64(nil)
	for _, v := range columns {
		if !isLasting(v) || &v.Codes[0] != &columns[0].Codes[0] || v.Base.Len != columns[0].Base.Len {
			return vector.NoRow
		}
		bases.Columns, bases.Len, identities = append(bases.Columns, v.Base), v.Base.Len, append(identities, v.Base.Identity)
	}
	book.mu.Lock()
	defer book.mu.Unlock()
	known, ok := c.copies[identities[0]]
	if !ok {
		known = dictionaryCopy{identities, vector.NoRow}
		// Columns grow by doubling.
		need := 2 * int64(bases.Footprint())
		if c.entries.Len()+bases.Len <= book.mostEntries && book.budget.Used()+need <= book.budget.Limit()/booksPerLimit && book.budget.Pin(need) {
			known.start = uint32(c.entries.Len())
			c.entries.Append(a, bases)
		}
		c.copies[identities[0]] = known
	}
	if !slices.Equal(known.identities, identities) {
		return vector.NoRow
	}
	return known.start
}

// seal ends the encoding, and makes the entries lasting dictionaries in their turn.
func (book *codebook) seal() {
	for _, c := range book.chapters {
		for _, base := range c.entries.Batch().Columns {
			base.Identity = vector.NewIdentity()
		}
	}
}

// decode undoes encode.
func (book *codebook) decode(a *vector.Arena, encoded *vector.Batch) *vector.Batch {
	b := &vector.Batch{Columns: make([]*vector.Vector, book.width), Len: encoded.Len}
	for i, column := range book.direct {
		b.Columns[column] = encoded.Columns[i]
	}
	for i, c := range book.chapters {
		codes := vector.Values[uint32](encoded.Columns[len(book.direct)+i])
		for k, base := range c.entries.Batch().Columns {
			b.Columns[c.columns[k]] = vector.Select(a, base, codes)
		}
	}
	return b
}
