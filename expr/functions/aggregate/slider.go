package aggregate

import (
	"math/bits"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Slides reports whether call collects values for percentiles or a mode, and so can have a Slider.
func Slides(call *expr.Expr) bool {
	return call.Is(collectList) && (call.Args[0].Is(PercentileInput) || call.Args[0].Is(ModeInput))
}

// Slider follows a window frame along some rows. In place of all of a frame's values it gives
// a few that have the same percentiles or mode, in time logarithmic in the number of rows.
type Slider struct {
	call           *expr.Expr
	isMode         bool
	items, values  *vector.Vector
	frequencies    []int64
	ranks, holders []uint32 // each row's rank among the distinct values, and each rank's latest row
	// counts is a binary tree whose leaves count each rank in the frame. A node
	// has the greater of its children for a mode, and else their sum.
	counts []int64
	leaves int
	// Positions count from first, which is that of items' row 0.
	first, from, to int64
}

// NewSlider takes the flat argument of call for the rows from position first on. Its memory is from a.
func NewSlider(a *vector.Arena, call *expr.Expr, items *vector.Vector, first int64) *Slider {
	s := &Slider{call: call, isMode: call.Args[0].Is(ModeInput), items: items, values: items, first: first}
	if !s.isMode {
		s.values, s.frequencies = items.Children[0], vector.Values[int64](items.Children[1])
	}
	s.ranks, s.holders = memory.Make[uint32](a, items.Len), sortedRows(a, s.values, vector.Span{Len: uint32(items.Len)})
	rank := uint32(0)
	for i, row := range s.holders {
		if i > 0 && vector.Compare(s.values, int(s.holders[i-1]), s.values, int(row)) != 0 {
			rank++
		}
		s.ranks[row] = rank
	}
	s.leaves = 1 << bits.Len32(rank)
	s.counts = memory.Zeroed[int64](a, 2*s.leaves)
	return s
}

// End returns the position after the last row.
func (s *Slider) End() int64 { return s.first + int64(s.items.Len) }

// Lists stands in for the result of call over each frame. Neither edge may ever fall.
func (s *Slider) Lists(a *vector.Arena, from, to []int64) *vector.Vector {
	lists := vector.New(a, s.call.Type, len(from))
	var q question
	if !s.isMode {
		q = questionOf(s.call.Args[0])
	}
	rows, weights := memory.Make[uint32](a, len(from)*(2*len(q.fractions)+1))[:0], memory.Make[int64](a, len(from)*(2*len(q.fractions)+1))[:0]
	var ends []int64
	for i := range from {
		s.moveTo(from[i]-s.first, to[i]-s.first)
		start := len(rows)
		switch {
		case s.counts[1] == 0:
		case s.isMode:
			rows = append(rows, s.mode())
		default:
			ends = q.ends(ends, s.counts[1])
			for k, end := range ends[1:] {
				if end > ends[k] {
					rows, weights = append(rows, s.at(end-1)), append(weights, end-ends[k])
				}
			}
		}
		vector.Values[vector.Span](lists)[i] = vector.Span{Offset: uint32(start), Len: uint32(len(rows) - start)}
	}
	picked := vector.Take(a, s.items, rows)
	if !s.isMode {
		picked.Children[1] = fromIntegers(a, types.BigInt, weights)
	}
	lists.Children = []*vector.Vector{picked}
	return lists
}

func (s *Slider) moveTo(from, to int64) {
	for ; s.to < to; s.to++ {
		s.count(s.to, 1)
	}
	for ; s.from < from; s.from++ {
		s.count(s.from, -1)
	}
}

func (s *Slider) count(row, change int64) {
	if s.items.IsNull(int(row)) {
		return
	}
	if change > 0 {
		s.holders[s.ranks[row]] = uint32(row)
	}
	if !s.isMode {
		change *= s.frequencies[row]
	}
	node := s.leaves + int(s.ranks[row])
	for s.counts[node] += change; node > 1; node /= 2 {
		if x, y := s.counts[node], s.counts[node^1]; s.isMode {
			s.counts[node/2] = max(x, y)
		} else {
			s.counts[node/2] = x + y
		}
	}
}

// at returns a row with the value at a position of the frame's ascending order.
func (s *Slider) at(position int64) uint32 {
	node := 1
	for node < s.leaves {
		if node *= 2; position >= s.counts[node] {
			position -= s.counts[node]
			node++
		}
	}
	return s.holders[node-s.leaves]
}

// mode returns a row with the most frequent value: of several the least or, if the order descends, the greatest.
func (s *Slider) mode() uint32 {
	node, preferred := 1, int(s.call.Args[0].Args[1].Value.Int)
	for node < s.leaves {
		if node = 2*node + preferred; s.counts[node] < s.counts[1] {
			node ^= 1
		}
	}
	return s.holders[node-s.leaves]
}
