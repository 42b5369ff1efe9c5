package join

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
)

// packedShare is about what rows take in a spool, of what they take in columns.
const packedShare = 0.4

// predict models a hash join whose table would take so many bytes, and whose
// sides would take right and left bytes in spools.
func (j *joiner) predict(table, right, left int64) {
	node, hinted := j.node, j.node.Hinted && j.startsPartitioned()
	j.op.Predict(func(room operators.Room, inputs operators.Inputs) operators.Demand {
		build := inputs.Of(node.Right, room)
		if !hinted && table <= max(tableRoom(memory.Pinnable(room.Limit)-room.Pinned), minTableBytes) {
			room.Pinned += table
			// The estimate has room to grow, which a finished table does not keep.
			held := table * 3 / 4
			return build.Into(table, 0).Then(inputs.Of(node.Left, room).Beside(held))
		}
		// Each driver holds the table of one partition.
		tables := table * int64(min(room.Threads, room.FanOut())) / int64(room.FanOut())
		return build.Into(right, 0).Then(inputs.Of(node.Left, room).Beside(right).Into(left+tables, operators.Draining(right+left)+tables))
	})
}

// predictTable models a join that has ended without stepping down. Its table's columns took so many bytes.
func (j *joiner) predictTable(columnBytes, rows int64) {
	// Without a table there are no key filters, and estimates leave those out.
	leftRows := max(float64(j.op.RowsOf(j.node.Left)), j.node.Left.Info().Rows/float64(max(j.op.Partitions, 1)))
	j.predict(tableBytes(columnBytes, rows), int64(float64(columnBytes)*packedShare), int64(min(leftRows*float64(j.left.rowBytes())*packedShare, 1<<44)))
}

func (j *joiner) predictSpools(right, left *partitioner) {
	var bytes int64
	for p := range right.Count {
		bytes += right.Bytes(p)
	}
	// Columns that grow by doubling are on average this much larger than their rows.
	j.predict(tableBytes(bytes*7/5, right.TotalRows()), right.Demand(), left.Demand())
}

// predictMerge models a sort-merge join, whose two sorts hold their rows at once.
func (j *joiner) predictMerge() {
	node := j.node
	j.op.Predict(func(room operators.Room, inputs operators.Inputs) operators.Demand {
		right := inputs.Of(node.Right, room)
		return right.Then(inputs.Of(node.Left, room).Beside(right.Held))
	})
}
