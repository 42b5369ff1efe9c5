package spill

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/types"
)

// A full page is this share of the memory limit, within bounds.
const (
	pagesPerLimit    = 1024
	minPage, maxPage = 16 << 10, 256 << 10
)

// Spool holds rows in numbered partitions. First its writers fill it; once they
// have all closed, any number of readers may read it, as often as they like.
// (A sole writer that only calls WriteTo need not close before its finished partitions are read.)
// Whoever is short of memory may move its rows to disk at any time.
type Spool struct {
	store      *Store
	budget     *memory.Budget
	columns    []types.Type
	partitions int
	spilled    *atomic.Int64
	pageBytes  int
	written    atomic.Int64

	mu     sync.Mutex
	shards []*shard
}

// NewSpool returns an empty spool in a child of budget. It adds the bytes that
// it writes to disk to spilled, which may be nil. The caller must Close it.
func NewSpool(store *Store, budget *memory.Budget, columns []types.Type, partitions int, spilled *atomic.Int64) *Spool {
	if spilled == nil {
		spilled = new(atomic.Int64)
	}
	return &Spool{
		store: store, budget: budget.Child("spool", 0), columns: columns, partitions: partitions, spilled: spilled,
		pageBytes: PageBytes(budget),
	}
}

// PageBytes returns the size of a full page of a spool in budget. A Reader
// holds one, and its batches take at most two more unless a single row is larger.
func PageBytes(budget *memory.Budget) int {
	return min(max(1<<bits.Len64(uint64(budget.Limit()/pagesPerLimit))/2, minPage), maxPage)
}

// Partitions returns the number of partitions.
func (s *Spool) Partitions() int { return s.partitions }

// Rows returns the number of rows in a partition.
func (s *Spool) Rows(partition int) (rows int64) {
	for _, shard := range s.allShards() {
		rows += shard.partitions[partition].rows
	}
	return rows
}

// Bytes returns the memory that a partition's rows take once decoded.
func (s *Spool) Bytes(partition int) (bytes int64) {
	for _, shard := range s.allShards() {
		bytes += shard.partitions[partition].footprint
	}
	return bytes
}

// Demand returns about how much memory it would take to hold all that has been written.
func (s *Spool) Demand() int64 {
	// Pages are not filled to their ends.
	return s.written.Load() * 9 / 8
}

// Drop empties a partition that nobody is reading, and frees its memory and disk.
func (s *Spool) Drop(partition int) {
	for _, shard := range s.allShards() {
		shard.drop(partition)
	}
}

// Close frees the spool's memory and disk, and its writers' and readers' memory.
// None of them may be in use. It may be called again.
func (s *Spool) Close() {
	for _, shard := range s.allShards() {
		for partition := range s.partitions {
			shard.drop(partition)
		}
	}
	s.budget.Close()
}

func (s *Spool) allShards() []*shard {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shards
}
