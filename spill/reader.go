package spill

import (
	"sort"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/codec"
)

// Reader gives rows of one partition. It is for one goroutine. Every reader of
// a partition finds the same order, which for one writer's rows is that of writing.
//
// A reader works on its own copy of a page, so that it pins nothing in the spool.
type Reader struct {
	spool *Spool
	pages []shardPage
	// buffer holds the pages from loaded up to next, and is kept until the end. unread is its last part.
	loaded, next   int
	buffer, unread []byte
}

type shardPage struct {
	shard    *shard
	page     *page
	firstRow int64
}

// NewReader returns a reader of all of a partition.
func (s *Spool) NewReader(partition int) *Reader { return s.NewRangeReader(partition, partition+1) }

// NewRangeReader returns a reader of the partitions from first up to end, as if they were one.
func (s *Spool) NewRangeReader(first, end int) *Reader {
	r, before := &Reader{spool: s}, int64(0)
	for _, shard := range s.allShards() {
		for number := first; number < end; number++ {
			// A copy would read the fields that a spill may be changing.
			partition := &shard.partitions[number]
			for i := range partition.pages {
				r.pages = append(r.pages, shardPage{shard, &partition.pages[i], before + partition.pages[i].firstRow})
			}
			before += partition.rows
		}
	}
	return r
}

// Split returns readers of consecutive small parts of a partition, for drivers to share out.
func (s *Spool) Split(partition int) []*Reader { return s.SplitRange(partition, partition+1) }

// SplitRange is Split for the partitions from first up to end.
func (s *Spool) SplitRange(first, end int) (parts []*Reader) {
	for pages := s.NewRangeReader(first, end).pages; len(pages) > 0; {
		n, _ := leading(pages, 2*s.pageBytes)
		parts, pages = append(parts, &Reader{spool: s, pages: pages[:n]}), pages[n:]
	}
	return parts
}

// Read passes all of a partition to emit, rewinding a after each batch.
func (s *Spool) Read(a *vector.Arena, partition int, emit func(*vector.Batch) error) error {
	return s.NewReader(partition).Each(a, emit)
}

// leading returns how many of pages fit in limit bytes, at least one, and their size.
func leading(pages []shardPage, limit int) (n, size int) {
	for ; n < len(pages) && (n == 0 || size+pages[n].page.size <= limit); n++ {
		size += pages[n].page.size
	}
	return n, size
}

// Each passes the remaining rows to emit, rewinding a after each batch, and closes r.
func (r *Reader) Each(a *vector.Arena, emit func(*vector.Batch) error) error {
	defer r.Close()
	for mark := a.Mark(); ; a.Rewind(mark) {
		b, err := r.Next(a)
		if b == nil {
			return err
		}
		if err := emit(b); err != nil {
			return err
		}
	}
}

// Next returns at most vector.BatchRows rows as flat vectors, or nil at the
// end. They are valid until r is next used or a is rewound.
func (r *Reader) Next(a *vector.Arena) (*vector.Batch, error) {
	if err := r.fill(); len(r.unread) == 0 {
		return nil, err
	}
	length, err := codec.Cut(r.unread, vector.BatchRows, 2*r.spool.pageBytes)
	if err != nil {
		return nil, err
	}
	blocks := r.unread[:length]
	r.unread = r.unread[length:]
	return codec.Decode(a, r.spool.columns, blocks)
}

// At is Next for a batch that has the given row of the partition, and also returns
// the number of that batch's first row. r must not have reached its end.
func (r *Reader) At(a *vector.Arena, row int64) (b *vector.Batch, first int64, err error) {
	page := sort.Search(len(r.pages), func(i int) bool { return r.pages[i].firstRow > row }) - 1
	if page < r.loaded || page >= r.next {
		r.next, r.unread = page, nil
		if err := r.fill(); err != nil {
			return nil, 0, err
		}
	}
	for r.unread, first = r.buffer, r.pages[r.loaded].firstRow; ; {
		block, err := codec.Peek(r.unread)
		if err != nil {
			return nil, 0, err
		}
		if first+int64(block.Rows) > row {
			b, err = r.Next(a)
			return b, first, err
		}
		r.unread, first = r.unread[block.Size:], first+int64(block.Rows)
	}
}

// NextBlocks returns about a page of rows still encoded, for codec.Decode or
// Writer.WriteBlocks, or nil at the end. They are valid until r is next used.
func (r *Reader) NextBlocks() ([]byte, error) {
	err := r.fill()
	blocks := r.unread
	r.unread = nil
	return blocks, err
}

// fill loads more pages if none is left unread.
func (r *Reader) fill() (err error) {
	if len(r.unread) > 0 {
		return nil
	}
	if r.unread = nil; r.next == len(r.pages) {
		r.Close()
		return nil
	}
	budget := r.spool.budget
	n, size := leading(r.pages[r.next:], r.spool.pageBytes)
	if size > cap(r.buffer) || cap(r.buffer) > r.spool.pageBytes {
		budget.Free(r.buffer)
		if r.buffer, err = budget.TryAlloc(size); err != nil {
			return err
		}
	}
	at := 0
	for _, p := range r.pages[r.next : r.next+n] {
		if err := p.shard.copyPage(r.buffer[at:at+p.page.size], p.page, budget); err != nil {
			return err
		}
		at += p.page.size
	}
	r.buffer = r.buffer[:size]
	r.loaded, r.next, r.unread = r.next, r.next+n, r.buffer
	return nil
}

// Close frees the memory of a reader that has not reached its end. It must come before the spool's Close, if at all.
func (r *Reader) Close() {
	r.spool.budget.Free(r.buffer)
	*r = Reader{spool: r.spool}
}
