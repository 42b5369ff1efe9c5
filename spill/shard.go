package spill

import (
	"sync"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/codec"
)

// shard is what one writer has put in a spool. Each is an idle holder of its
// own, so that writers neither wait for one another nor spill together.
type shard struct {
	spool  *Spool
	budget *memory.Budget

	// changing is held to write, spill or drop. Its holder may allocate.
	changing sync.Mutex
	// moving is held besides to move pages, and shared to copy one. Its holder never allocates.
	moving     sync.RWMutex
	partitions []partition
	// reserved is kept charged, while pages are in memory, for the heap that spilling them takes.
	reserved int64
	resident int
	packer   packer
}

type partition struct {
	pages           []page
	rows, footprint int64
	// The pages from firstResident on are in memory, and have residentBytes in all.
	firstResident, residentBytes int
}

// page is whole blocks of one partition: in memory, or else the given page of a run.
type page struct {
	bytes        []byte
	run          *run
	number, size int
	// firstRow counts the rows on the partition's pages before this one.
	firstRow int64
}

func (s *Spool) newShard() *shard {
	h := &shard{spool: s, budget: s.budget.Child("pages", 0), partitions: make([]partition, s.partitions)}
	h.budget.OnPressure(func() {
		if h.changing.TryLock() {
			defer h.changing.Unlock()
			// On failure the pages stay, and whoever needs the memory reports its own error.
			_ = h.spill()
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shards = append(s.shards, h)
	return h
}

// extend adds a block to a partition, and returns it to be filled in.
func (h *shard) extend(number int, block codec.Header) ([]byte, error) {
	p := &h.partitions[number]
	if last := len(p.pages) - 1; last < p.firstResident || p.pages[last].size+block.Size > cap(p.pages[last].bytes) {
		if err := h.addPage(p, block.Size); err != nil {
			return nil, err
		}
	}
	last := &p.pages[len(p.pages)-1]
	last.size += block.Size
	last.bytes = last.bytes[:last.size]
	p.rows, p.footprint = p.rows+int64(block.Rows), p.footprint+int64(block.Footprint)
	p.residentBytes += block.Size
	h.spool.written.Add(int64(block.Size))
	return last.bytes[last.size-block.Size:], nil
}

func (h *shard) addPage(p *partition, need int) error {
	// Pages grow with their partition, so that the unfilled ones stay a small part of the whole.
	size := max(need, min(max(2*need, p.residentBytes/4), h.spool.pageBytes))
	if !h.budget.MayGrow(int64(size)) && h.resident >= h.spool.pageBytes {
		if err := h.spill(); err != nil {
			return err
		}
	}
	bytes, err := h.allocPage(size)
	if err != nil && h.resident > 0 {
		if err = h.spill(); err == nil {
			bytes, err = h.allocPage(size)
		}
	}
	if err != nil {
		return err
	}
	p.pages = append(p.pages, page{bytes: bytes[:0], firstRow: p.rows})
	h.resident += cap(bytes)
	return nil
}

func (h *shard) allocPage(size int) ([]byte, error) {
	bytes, err := h.budget.TryAlloc(size)
	if more := int64(heapPerValue*min(cap(bytes), maxValue)) - h.reserved; err == nil && more > 0 {
		if err := h.budget.Charge(more); err != nil {
			h.budget.Free(bytes)
			return nil, err
		}
		h.reserved += more
	}
	return bytes, err
}

// spill moves every page in memory to a new run. It takes no memory from the budget.
func (h *shard) spill() error {
	if h.resident == 0 {
		return nil
	}
	var pages [][]byte
	for _, p := range h.partitions {
		for _, page := range p.pages[p.firstResident:] {
			pages = append(pages, page.bytes)
		}
	}
	written, err := h.spool.store.writeRun(pages, &h.packer)
	if err != nil {
		return err
	}
	h.moving.Lock()
	defer h.moving.Unlock()
	number := 0
	for i := range h.partitions {
		p := &h.partitions[i]
		for ; p.firstResident < len(p.pages); p.firstResident++ {
			page := &p.pages[p.firstResident]
			h.free(page)
			page.run, page.number = written, number
			number++
		}
		h.spool.spilled.Add(int64(p.residentBytes))
		h.spool.store.spilled.Add(int64(p.residentBytes))
		p.residentBytes = 0
	}
	return nil
}

func (h *shard) free(page *page) {
	h.resident -= cap(page.bytes)
	h.budget.Free(page.bytes)
	if page.bytes = nil; h.resident == 0 {
		h.budget.Refund(h.reserved)
		h.reserved = 0
	}
}

func (h *shard) drop(number int) {
	h.changing.Lock()
	defer h.changing.Unlock()
	for _, page := range h.partitions[number].pages {
		if page.run == nil {
			h.free(&page)
		} else if page.run.pages--; page.run.pages == 0 {
			h.spool.store.removeRun(page.run)
		}
	}
	h.partitions[number] = partition{}
}

// copyPage fills dst with one of h's pages, wherever that is.
func (h *shard) copyPage(dst []byte, page *page, reader *memory.Budget) error {
	h.moving.RLock()
	copy(dst, page.bytes)
	from, number := page.run, page.number
	h.moving.RUnlock()
	if from == nil {
		return nil
	}
	heap := int64(min(len(dst), maxValue))
	if err := reader.Charge(heap); err != nil {
		return err
	}
	defer reader.Refund(heap)
	return h.spool.store.readPage(from, number, dst)
}
