package window

import (
	"math/bits"

	"github.com/spillway-sql/spillway/expr/functions/aggregate"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// sweeper finds the few items that stand for each frame, as a Slider does, but
// in memory for only the square root of the rows, at the price of some sorts.
//
// The items are ranked, and the ranks cut into bands. What happens as the frame
// moves (an item enters, an item leaves, a stand-in is asked for) is listed as
// steps, which are then replayed a band at a time. A percentile is traced to its
// band before that; a mode is picked afterwards from the modes of the bands.
type sweeper struct {
	aggregate.Statistic
	e *evaluation
	// A rank's band is all but its low bits.
	lowBits int
	bands   *aggregate.Tally
	// steps has a band, a rank within it, a change of frequency, a position, and the number of the next ask.
	// A percentile's ask has the rank asking, the stand-in's frequency, a position within the band, and its number.
	steps *pile
	asks  int64
	// answers has an item's position, the number of the ask that it answers, and its frequency as a stand-in.
	answers *pile
}

// asking is no rank.
const asking = -1

// standIns has the items that stand for each frame, and for each row where those of its frame start and end.
type standIns struct {
	items, from, to *cursor
	loaded          *vector.Builder
}

func (e *evaluation) sweep(a *vector.Arena, statistic aggregate.Statistic, items *tape, f *frame) (*standIns, error) {
	defer a.Rewind(a.Mark())
	s := &sweeper{Statistic: statistic, e: e, steps: e.newNumberPile(5), answers: e.newNumberPile(3)}
	ranks, last, err := s.rank(a, items)
	if err != nil {
		return nil, err
	}
	s.lowBits = bits.Len64(uint64(last)) / 2
	s.bands = s.NewTally(a, int(last>>s.lowBits))
	from, to, picked := e.newTape([]types.Type{types.BigInt}), e.newTape([]types.Type{types.BigInt}), e.newTape(items.types)
	if err := s.listSteps(a, ranks, f, from, to); err != nil {
		return nil, err
	}
	ranks.spool.Close()
	if s.IsMode {
		err = s.findModes(a, int(last>>s.lowBits))
	} else {
		err = s.findPercentiles(a)
	}
	if err != nil {
		return nil, err
	}
	e.rowBytes = append(e.rowBytes, func() int64 { return picked.rowBytes * int64(s.MostItems()) })
	return &standIns{picked.open(), from.open(), to.open(), vector.NewBuilder(e.budget, items.types[0])}, s.fetch(a, items, picked)
}

// rank returns a tape of each item's rank among the distinct values and its frequency, and the last rank.
func (s *sweeper) rank(a *vector.Arena, items *tape) (ranks *tape, last int64, err error) {
	var byValue *pile
	var previous *vector.BatchBuilder
	position := int64(0)
	err = items.spool.Read(a, 0, func(b *vector.Batch) error {
		values, frequencies := s.Split(a, vector.Flatten(a, b.Columns[0]))
		if byValue == nil {
			byValue, previous = s.e.newPile(values.Type, types.BigInt, types.BigInt), vector.NewBatchBuilder(s.e.budget, []types.Type{values.Type})
		}
		positions := memory.Make[int64](a, b.Len)
		for i := range positions {
			positions[i] = position + int64(i)
		}
		position += int64(b.Len)
		return byValue.add(a, values, vector.FromSlice(a, types.BigInt, positions, nil), vector.FromSlice(a, types.BigInt, frequencies, nil))
	})
	if err != nil {
		return nil, 0, err
	}
	byPosition := s.e.newNumberPile(3)
	err = byValue.drain(a, func(b *vector.Batch) error {
		values, positions, frequencies := b.Project([]int{0}), numbers(a, b, 1), numbers(a, b, 2)
		for i, isNew := range byFirstColumn.Changes(a, previous.Batch(), values) {
			last += int64(isNew)
			byPosition.put(positions[i], last, frequencies[i])
		}
		previous.Reset()
		previous.Append(a, values.Slice(a, b.Len-1, 1))
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	ranks = s.e.newTape([]types.Type{types.BigInt, types.BigInt})
	return ranks, last, byPosition.drain(a, func(b *vector.Batch) error { return ranks.write(a, b.Project([]int{1, 2})) })
}

// listSteps follows the frame, and writes for each row the numbers of its frame's asks.
func (s *sweeper) listSteps(a *vector.Arena, ranks *tape, f *frame, asksFrom, asksTo *tape) error {
	entering, leaving := &mover{cursor: ranks.open(), sign: 1}, &mover{cursor: ranks.open(), sign: -1}
	var firstAsk int64
	var ends []int64
	return s.e.passFrames(a, f, func() error {
		from, to := memory.Make[int64](a, len(f.to)), memory.Make[int64](a, len(f.to))
		for i := range from {
			if f.from[i] != leaving.at || f.to[i] != entering.at {
				if err := s.move(entering, f.to[i]); err != nil {
					return err
				}
				if err := s.move(leaving, f.from[i]); err != nil {
					return err
				}
				firstAsk, ends = s.asks, s.Ends(ends, entering.passed-leaving.passed)
				for k, end := range ends[1:] {
					if !s.IsMode {
						band, within := s.bands.At(end - 1)
						s.steps.put(int64(band), asking, end-ends[k], within, s.asks)
					}
					s.asks++
				}
			}
			from[i], to[i] = firstAsk, s.asks
		}
		if err := writeValues(a, asksFrom, from); err != nil {
			return err
		}
		return writeValues(a, asksTo, to)
	})
}

// mover is one edge of the frame on the tape of ranks. passed sums the frequencies before at.
type mover struct {
	*cursor
	sign, at, passed int64
}

func (s *sweeper) move(m *mover, to int64) error {
	for m.at < to {
		if err := m.seek(m.at); err != nil {
			return err
		}
		ranks, frequencies := vector.Values[int64](m.batch.Columns[0]), vector.Values[int64](m.batch.Columns[1])
		for end := min(to, m.end); m.at < end; m.at++ {
			rank, frequency := ranks[m.at-m.start], frequencies[m.at-m.start]
			if frequency == 0 {
				continue
			}
			if m.passed += frequency; !s.IsMode {
				s.bands.Add(int(rank>>s.lowBits), m.sign*frequency)
			}
			s.steps.put(rank>>s.lowBits, rank&(1<<s.lowBits-1), m.sign*frequency, m.at, s.asks)
		}
	}
	return nil
}

// replay has a tally follow each band's steps. holders has each rank's latest position.
func (s *sweeper) replay(a *vector.Arena, after func(tally *aggregate.Tally, holders []int64, band, rank, change, position, ask int64)) error {
	tally, holders, current := s.NewTally(a, 1<<s.lowBits-1), memory.Zeroed[int64](a, 1<<s.lowBits), int64(0)
	return s.steps.drain(a, func(b *vector.Batch) error {
		ranks, changes, positions, asks := numbers(a, b, 1), numbers(a, b, 2), numbers(a, b, 3), numbers(a, b, 4)
		for i, band := range numbers(a, b, 0) {
			if band != current {
				current = band
				tally.Clear()
			}
			if ranks[i] != asking {
				if tally.Add(int(ranks[i]), changes[i]); changes[i] > 0 {
					holders[ranks[i]] = positions[i]
				}
			}
			after(tally, holders, band, ranks[i], changes[i], positions[i], asks[i])
		}
		return nil
	})
}

func (s *sweeper) findPercentiles(a *vector.Arena) error {
	return s.replay(a, func(tally *aggregate.Tally, holders []int64, _, rank, frequency, position, ask int64) {
		if rank == asking {
			found, _ := tally.At(position)
			s.answers.put(holders[found], ask, frequency)
		}
	})
}

func (s *sweeper) findModes(a *vector.Arena, lastBand int) error {
	// leaders has the ask from which on a band has a new mode, the band, and that mode's count and position.
	leaders := s.e.newNumberPile(4)
	var last [3]int64
	err := s.replay(a, func(tally *aggregate.Tally, holders []int64, band, _, _, _, ask int64) {
		if leader := [3]int64{band, tally.Top(), holders[tally.Mode()]}; leader != last {
			last = leader
			leaders.put(ask, leader[0], leader[1], leader[2])
		}
	})
	if err != nil {
		return err
	}
	holders, answered := memory.Make[int64](a, lastBand+1), int64(0)
	answerUpTo := func(ask int64) {
		for ; answered < ask; answered++ {
			s.answers.put(holders[s.bands.Mode()], answered, 1)
		}
	}
	err = leaders.drain(a, func(b *vector.Batch) error {
		bands, counts, positions := numbers(a, b, 1), numbers(a, b, 2), numbers(a, b, 3)
		for i, ask := range numbers(a, b, 0) {
			answerUpTo(ask)
			s.bands.Set(int(bands[i]), counts[i])
			holders[bands[i]] = positions[i]
		}
		return nil
	})
	if err == nil {
		answerUpTo(s.asks)
	}
	return err
}

// fetch writes the items that the answers name to picked, in the order of the asks.
func (s *sweeper) fetch(a *vector.Arena, items, picked *tape) error {
	c, byAsk := items.open(), s.e.newPile(types.BigInt, items.types[0])
	err := s.answers.drain(a, func(b *vector.Batch) error {
		positions, frequencies, rows := numbers(a, b, 0), numbers(a, b, 2), memory.Make[uint32](a, b.Len)
		mark := a.Mark()
		for from, to := 0, 0; from < b.Len; from = to {
			if err := c.seek(positions[from]); err != nil {
				return err
			}
			for ; to < b.Len && c.holds(positions[to]); to++ {
				rows[to] = uint32(positions[to] - c.start)
			}
			if err := byAsk.add(a, vector.Slice(a, b.Columns[1], from, to-from), s.Take(a, c.batch.Columns[0], rows[from:to], frequencies[from:to])); err != nil {
				return err
			}
			a.Rewind(mark)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return byAsk.drain(a, func(b *vector.Batch) error { return picked.write(a, b.Project([]int{1})) })
}

// lists returns the stand-ins of the distinct frames of n rows, and which of them each row has.
func (s *standIns) lists(a *vector.Arena, first int64, n int) (lists *vector.Vector, codes []uint32, err error) {
	from, err := readValues[int64](a, s.from, first, n)
	if err != nil {
		return nil, nil, err
	}
	to, err := readValues[int64](a, s.to, first, n)
	if err != nil {
		return nil, nil, err
	}
	if err := s.items.load(a, s.loaded, from[0], to[n-1]); err != nil {
		return nil, nil, err
	}
	from, to, codes = distinct(a, from, to)
	lists = vector.New(a, types.Array(s.items.tape.types[0]), len(from))
	for i := range from {
		vector.Values[vector.Span](lists)[i] = vector.Span{Offset: uint32(from[i] - from[0]), Len: uint32(to[i] - from[i])}
	}
	lists.Children = []*vector.Vector{s.loaded.Vector()}
	return lists, codes, nil
}
