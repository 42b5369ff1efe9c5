package scan

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/storage"
)

const (
	// bufferShare bounds readers' buffers, as one part in so many of the memory limit. A column needs
	// its stored size or, if that is larger, about columnBuffers for a page and a dictionary.
	bufferShare   = 3
	columnBuffers = 2 << 20
	// sliceRows is the fewest rows that pay for reading a part's dictionaries once more.
	sliceRows = 1 << 17
)

// morsel is what a driver takes at a time: so many rows of a part, which are all but those outside.
type morsel struct {
	part    int
	rows    int64
	outside []gap
	// first marks one morsel of each part.
	first bool
}

// morselsOf cuts large parts into slices if drivers would otherwise be idle.
func morselsOf(op *operators.Context, node *plan.Scan, parts []storage.Part, drivers int) (morsels []morsel) {
	for i, p := range parts {
		rows, count := p.Rows(), int64(drivers/len(parts))
		// The cache and the summaries answer for whole parts.
		if count = min(count, rows/sliceRows); count < 2 || node.Table.Cached != nil || node.Extremes || p.Sequential() || !fitsOften(op, p, len(node.Output), drivers) {
			morsels = append(morsels, morsel{part: i, rows: rows, first: true})
			continue
		}
		for k := range count {
			from, to := k*rows/count, (k+1)*rows/count
			morsels = append(morsels, morsel{i, to - from, []gap{{0, from}, {to, rows}}, k == 0})
		}
	}
	return morsels
}

// fitsOften reports whether each of so many drivers has room for all of a part, whose columns may be a page each.
func fitsOften(op *operators.Context, p storage.Part, columns, drivers int) bool {
	var bytes int64
	for column := range columns {
		bytes += p.Summary(column).Bytes
	}
	return bytes <= op.Budget.Limit()/bufferShare/int64(drivers)
}

// affordableDrivers returns how many readers fit in their share of the memory, at least one.
func affordableDrivers(op *operators.Context, parts []storage.Part, columns int) int {
	room, need := op.Budget.Limit()/bufferShare, int64(columnBuffers)
	if len(parts) == 0 || room/int64(op.Threads) >= int64(columns+1)*columnBuffers {
		return op.Threads
	}
	largest := slices.MaxFunc(parts, func(p, q storage.Part) int { return cmp.Compare(p.Rows(), q.Rows()) })
	for column := range columns {
		// Blocks are rounded up to a power of two.
		need += min(largest.Summary(column).Bytes*3/2, columnBuffers)
	}
	return int(max(1, room/need))
}
