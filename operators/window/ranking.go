package window

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// numbering returns a function with an INT result, which fill computes.
func (e *evaluation) numbering(fill func(out []int32)) function {
	return func(a *vector.Arena) (*vector.Vector, error) {
		out := memory.Make[int32](a, e.batch.Len)
		fill(out)
		if e.first+int64(len(out)) > math.MaxInt32 && slices.Min(out) < 0 {
			return nil, sqlerr.New("ARITHMETIC_OVERFLOW", "A window partition has more rows than an INT can number.")
		}
		return vector.FromSlice(a, types.Int, out, nil), nil
	}
}

func (e *evaluation) rowNumber() function {
	return e.numbering(func(out []int32) {
		next := e.first + 1
		for i, start := range e.partitions.start[:len(out)] {
			out[i] = int32(next + int64(i) - start)
		}
	})
}

func (e *evaluation) rank() function {
	e.peers.used = true
	return e.numbering(func(out []int32) {
		peers := e.peers.start[:len(out)]
		for i, start := range e.partitions.start[:len(out)] {
			out[i] = int32(peers[i] - start + 1)
		}
	})
}

func (e *evaluation) denseRank() function {
	e.peers.used = true
	last := int32(0)
	return e.numbering(func(out []int32) {
		rank, newPeers := last, e.peers.isFirst[:len(out)]
		for i, newPartition := range e.partitions.isFirst[:len(out)] {
			rank = rank&(int32(newPartition)-1) + int32(newPeers[i])
			out[i] = rank
		}
		last = rank
	})
}

func (e *evaluation) ntile(buckets int64) function {
	e.partitions.wantEnds()
	return e.numbering(func(out []int32) {
		for i := 0; i < len(out); {
			// The first buckets, long in number, have one row more than the others.
			start := e.partitions.start[i]
			rows, row := e.partitions.end[i]-start, e.first+int64(i)-start
			size, long := rows/buckets, rows%buckets
			if row < long*(size+1) {
				size++
			} else {
				row -= long
			}
			for end, bucket := min(i+int(size-row%size), len(out)), int32(row/size+1); i < end; i++ {
				out[i] = bucket
			}
		}
	})
}

func (e *evaluation) percentRank() function { return e.fraction(e.peers.edge(false), 1) }

func (e *evaluation) cumeDist() function { return e.fraction(e.peers.edge(true), 0) }

// fraction returns how far through its partition, shortened by less rows, an edge lies.
func (e *evaluation) fraction(of edge, less int64) function {
	e.partitions.wantEnds()
	return func(a *vector.Arena) (*vector.Vector, error) {
		positions, err := of(a)
		if err != nil {
			return nil, err
		}
		out := memory.Make[float64](a, len(positions))
		for i, start := range e.partitions.start {
			out[i] = float64(positions[i]-start) / float64(max(e.partitions.end[i]-start-less, 1))
		}
		return vector.FromSlice(a, types.Double, out, nil), nil
	}
}
