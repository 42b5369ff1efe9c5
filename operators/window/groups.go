package window

import (
	"bytes"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/sortkey"
	"github.com/spillway-sql/spillway/vector/types"
)

// groups follows the stretches of sorted rows that have equal keys: partitions, or peers.
type groups struct {
	e *evaluation
	// A new group of within starts a new one here too.
	within *groups
	used   bool

	// For each row of the current batch: 1 if it starts a group, and the positions
	// at which its group starts and ends. Ends come only in a second pass, if wanted.
	isFirst    []int8
	start, end []int64

	keyColumns []int
	order      sortkey.Order
	// lastKey, lastStart and count describe the rows before the next batch.
	lastKey          *vector.BatchBuilder
	lastStart, count int64
	longest          int64

	// The first pass records isFirst and each group's end, and the second replays them.
	firsts, ends             *tape
	firstsCursor, endsCursor *cursor
}

func (e *evaluation) newGroups(order sortkey.Order, within *groups) *groups {
	g := &groups{e: e, within: within, used: within == nil}
	var keyTypes []types.Type
	g.keyColumns, keyTypes, g.order = e.input.Keys(order)
	g.lastKey = vector.NewBatchBuilder(e.budget, keyTypes)
	return g
}

// wantEnds makes end available, at the price of a first pass.
func (g *groups) wantEnds() {
	if g.used = true; g.ends == nil {
		g.ends = g.e.newTape([]types.Type{types.BigInt})
		g.e.recorders = append(g.e.recorders, g.recordEnds)
	}
}

func (g *groups) startRecording() {
	if g.used {
		g.firsts = g.e.newTape([]types.Type{types.Boolean})
		g.e.recorders = append(g.e.recorders, func(a *vector.Arena) error { return writeValues(a, g.firsts, g.isFirst) })
	}
}

// recordEnds writes where each group starts: so the end of group i is at i+1.
func (g *groups) recordEnds(a *vector.Arena) error {
	rows := vector.FlaggedRows(a, g.isFirst)
	starts := memory.Make[int64](a, len(rows))
	for i, row := range rows {
		starts[i] = g.e.first + int64(row)
	}
	longest := g.longest
	for i, start := range g.start {
		longest = max(longest, g.e.first+int64(i)+1-start)
	}
	g.longest = longest
	return writeValues(a, g.ends, starts)
}

// stopRecording ends the first pass.
func (g *groups) stopRecording(a *vector.Arena) error {
	if g.used {
		g.firstsCursor = g.firsts.open()
	}
	if g.ends == nil {
		return nil
	}
	end := memory.Make[int64](a, 1)
	end[0] = g.e.first
	err := writeValues(a, g.ends, end)
	g.endsCursor = g.ends.open()
	return err
}

// advance describes the evaluation's current batch.
func (g *groups) advance(a *vector.Arena) (err error) {
	if !g.used {
		return nil
	}
	first, n := g.e.first, g.e.batch.Len
	if first == 0 {
		g.lastStart, g.count = 0, 0
	}
	if g.firstsCursor == nil {
		g.compare(a)
	} else if g.isFirst, err = readValues[int8](a, g.firstsCursor, first, n); err != nil {
		return err
	}
	if bytes.IndexByte(memory.Bytes(g.isFirst), 1) < 0 {
		return g.goOn(a, n)
	}
	starts, start := memory.Make[int64](a, n), g.lastStart
	for i, isFirst := range g.isFirst[:len(starts)] {
		start = max(start, (first+int64(i))&-int64(isFirst))
		starts[i] = start
	}
	if g.start, g.lastStart = starts, start; g.endsCursor == nil {
		return nil
	}
	numbers, count := memory.Make[int64](a, n), g.count
	for i, isFirst := range g.isFirst[:len(numbers)] {
		count += int64(isFirst)
		numbers[i] = count
	}
	g.count = count
	g.end, err = lookUp[int64](a, g.endsCursor, numbers)
	return err
}

// goOn is advance for n rows that all belong to the last group.
func (g *groups) goOn(a *vector.Arena, n int) error {
	g.start = memory.Make[int64](a, n)
	if vector.Fill(g.start, g.lastStart); g.endsCursor == nil {
		return nil
	}
	end, err := readValues[int64](a, g.endsCursor, g.count, 1)
	if err != nil {
		return err
	}
	g.end = memory.Make[int64](a, n)
	vector.Fill(g.end, end[0])
	return nil
}

func (g *groups) compare(a *vector.Arena) {
	keys := g.e.batch.Project(g.keyColumns)
	g.isFirst = g.order.Changes(a, g.lastKey.Batch(), keys)
	g.lastKey.Reset()
	g.lastKey.Append(a, keys.Slice(a, keys.Len-1, 1))
	if g.within != nil {
		for i, isFirst := range g.within.isFirst {
			g.isFirst[i] |= isFirst
		}
	}
}
