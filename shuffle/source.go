package shuffle

import (
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/optimizer/fragment"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/spill"
)

// Source is the finished tasks of one stage whose output one worker keeps.
type Source struct {
	Stage   int
	Address string
	// Tasks has the ID of each, and Numbers its place in the stage.
	Tasks, Numbers []int32
	// Carried, if not nil, is the output of the only task, which no worker keeps.
	Carried [][]byte
}

// Piece returns the tasks of s whose number, modulo pieces, is piece.
func (s Source) Piece(piece, pieces int) Source {
	if pieces == 1 {
		return s
	}
	picked := Source{Stage: s.Stage, Address: s.Address, Carried: s.Carried}
	for i, number := range s.Numbers {
		if int(number)%pieces == piece {
			picked.Tasks, picked.Numbers = append(picked.Tasks, s.Tasks[i]), append(picked.Numbers, number)
		}
	}
	return picked
}

// Share is what a task reads of its stage's hashed inputs: the partitions from First up to End.
type Share struct {
	First, End int
	// If Pieces is above 0, it reads only one Piece of the stage Divided, and all of the others.
	Divided, Piece, Pieces int
}

// Sizes returns the bytes in each partition of output, at least one a row. If there are very many,
// it has fewer entries, each for a run of them.
func Sizes(output *spill.Spool) []int64 {
	sizes := make([]int64, min(output.Partitions(), fragment.MaxMeasured))
	for partition := range output.Partitions() {
		sizes[partition*len(sizes)/output.Partitions()] += max(output.Bytes(partition), output.Rows(partition))
	}
	return sizes
}

// Carry returns a copy of the blocks in each partition of output, or nil if they take more than limit bytes.
func Carry(output *spill.Spool, limit int64) ([][]byte, error) {
	decoded := int64(0)
	for partition := range output.Partitions() {
		decoded += output.Bytes(partition)
	}
	if decoded >= limit {
		return nil, nil
	}
	carried := make([][]byte, output.Partitions())
	for partition := range carried {
		for reader := output.NewReader(partition); ; {
			blocks, err := reader.NextBlocks()
			if limit -= int64(len(blocks)); err != nil || limit < 0 {
				reader.Close()
				return nil, err
			} else if blocks == nil {
				break
			}
			carried[partition] = append(carried[partition], blocks...)
		}
	}
	return carried, nil
}

// Unreadable is the error of a task whose input is lost or damaged. The fault is not its own:
// it may succeed once the tasks that made that input have run again.
type Unreadable struct {
	Tasks []int32
	Cause string
}

func (u *Unreadable) Error() string { return "rows between two stages were lost: " + u.Cause }

// Message returns u for the wire.
func (u *Unreadable) Message() *rpc.Unreadable {
	return &rpc.Unreadable{Tasks: u.Tasks, Cause: rpc.ValidText(u.Cause)}
}

// UnreadableFrom undoes Unreadable.Message.
func UnreadableFrom(message *rpc.Unreadable) *Unreadable {
	return &Unreadable{message.Tasks, message.Cause}
}

// Blame returns the error of reading a task's output as an Unreadable, if the output is at fault.
func Blame(task int32, err error) error {
	if failure := sqlerr.From(err); failure.Condition == spill.Failed {
		return &Unreadable{[]int32{task}, failure.Message}
	}
	return err
}
