package spill

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/codec"
	"github.com/spillway-sql/spillway/vector/simd"
)

const (
	// Rows are staged until each partition has about blockRows, which pays for a block's fixed costs.
	blockRows = 256
	// The stage takes at most this share of the memory limit, and should stay in cache.
	stagesPerLimit, maxStage = 128, 2 << 20
	// blocksPerPage keeps blocks small enough to fill pages well.
	blocksPerPage = 4
)

// Writer adds rows to a spool. It is for one goroutine.
type Writer struct {
	spool *Spool
	shard *shard

	// The stage holds rows that wait to be partitioned.
	stage             *vector.BatchBuilder
	stagedPartitions  []uint32
	staged, stageSize int
}

// NewWriter returns a writer, which may run alongside others.
func (s *Spool) NewWriter() *Writer {
	return &Writer{spool: s, shard: s.newShard(), stageSize: int(min(max(s.budget.Limit()/stagesPerLimit, 2*minPage), maxStage))}
}

// Write copies row i of b to partition partitionOf[i], or every row to
// partition 0 if that is nil. It uses a for scratch.
func (w *Writer) Write(a *vector.Arena, b *vector.Batch, partitionOf []uint32) error {
	if partitionOf == nil || w.spool.partitions == 1 {
		return w.WriteTo(a, b, 0)
	}
	enough := w.spool.partitions * blockRows
	return b.SplitBytes(a, w.stageSize, func(part *vector.Batch, bytes int) error {
		partitions := partitionOf[:part.Len]
		partitionOf = partitionOf[part.Len:]
		if len(w.stagedPartitions) == 0 && 2*part.Len >= enough {
			return w.scatter(a, part, partitions)
		}
		if len(w.stagedPartitions) >= enough || w.staged+bytes > w.stageSize {
			if err := w.flush(a); err != nil {
				return err
			}
		}
		if w.stage == nil {
			w.stage = vector.NewBatchBuilder(w.spool.budget, w.spool.columns)
		}
		at := len(w.stagedPartitions)
		w.stagedPartitions = memory.Resize(w.spool.budget, w.stagedPartitions, at+part.Len)
		copy(w.stagedPartitions[at:], partitions)
		w.stage.Append(a, part)
		w.staged += bytes + 8*part.Len
		return nil
	})
}

// WriteTo copies all the rows of b to one partition.
func (w *Writer) WriteTo(a *vector.Arena, b *vector.Batch, partition int) error {
	if err := w.flush(a); err != nil {
		return err
	}
	return b.SplitBytes(a, w.stageSize, func(part *vector.Batch, _ int) error {
		encoder, rows := codec.NewEncoder(a, part), vector.Sequence(a, 0, part.Len)
		w.shard.changing.Lock()
		defer w.shard.changing.Unlock()
		return w.encode(encoder, rows, partition)
	})
}

// WriteBlocks copies blocks that Reader.NextBlocks gave to one partition. They may lie anywhere.
func (w *Writer) WriteBlocks(a *vector.Arena, blocks []byte, partition int) error {
	if err := w.flush(a); err != nil {
		return err
	}
	w.shard.changing.Lock()
	defer w.shard.changing.Unlock()
	for len(blocks) > 0 {
		header, err := codec.Peek(blocks)
		if err != nil {
			return err
		}
		block, err := w.shard.extend(partition, header)
		if err != nil {
			return err
		}
		blocks = blocks[copy(block, blocks):]
	}
	return nil
}

// Close adds the rows that are still staged, using a for scratch.
func (w *Writer) Close(a *vector.Arena) error {
	if err := w.flush(a); err != nil {
		return err
	}
	if w.stage != nil {
		w.stage.Release()
		memory.Release(w.spool.budget, w.stagedPartitions)
		w.stage, w.stagedPartitions = nil, nil
	}
	w.shard.changing.Lock()
	defer w.shard.changing.Unlock()
	if w.shard.resident > 0 && !w.shard.budget.MayGrow(0) {
		return w.shard.spill()
	}
	return nil
}

func (w *Writer) flush(a *vector.Arena) error {
	if len(w.stagedPartitions) == 0 {
		return nil
	}
	err := w.scatter(a, w.stage.Batch(), w.stagedPartitions)
	w.stage.Reset()
	w.stagedPartitions, w.staged = w.stagedPartitions[:0], 0
	return err
}

// scatter sorts b's row numbers by partition, and gathers each partition's rows straight into its pages.
func (w *Writer) scatter(a *vector.Arena, b *vector.Batch, partitionOf []uint32) error {
	defer a.Rewind(a.Mark())
	next, rows := memory.Zeroed[uint32](a, w.spool.partitions), memory.Make[uint32](a, b.Len)
	for _, partition := range partitionOf {
		next[partition]++
	}
	start := uint32(0)
	for partition, count := range next {
		next[partition], start = start, start+count
	}
	for row, partition := range partitionOf {
		at := simd.At(next, partition)
		*simd.At(rows, *at) = uint32(row)
		*at++
	}
	encoder := codec.NewEncoder(a, b)
	w.shard.changing.Lock()
	defer w.shard.changing.Unlock()
	start = 0
	for partition, end := range next {
		if err := w.encode(encoder, rows[start:end], partition); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// encode adds rows to a partition, in blocks of bounded size.
func (w *Writer) encode(encoder *codec.Encoder, rows []uint32, partition int) error {
	if len(rows) == 0 {
		return nil
	}
	header, page := encoder.Measure(rows), w.spool.pageBytes
	parts := 1 + max((header.Rows-1)/vector.BatchRows, header.Footprint/(2*page), header.Size*blocksPerPage/page)
	if header.Rows <= blockRows/8 && header.Size <= page {
		// With very many columns, smaller blocks would be mostly headers.
		parts = 1
	}
	if parts > 1 && len(rows) > 1 {
		for size := (len(rows) + parts - 1) / parts; len(rows) > 0; rows = rows[min(size, len(rows)):] {
			if err := w.encode(encoder, rows[:min(size, len(rows))], partition); err != nil {
				return err
			}
		}
		return nil
	}
	block, err := w.shard.extend(partition, header)
	if err == nil {
		encoder.Encode(block, rows)
	}
	return err
}
