// Package exchange holds the operators at the two ends of a shuffle.
package exchange

import (
	"errors"
	"io"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/shuffle"
	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/codec"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
)

// hashSeed differs from the seeds with which operators split a task's rows further.
const hashSeed = 0x5348_5546_464C_4531

// Ports connects one task to the others of its query.
type Ports struct {
	Query uint64
	Task  int32
	// Partitions is the number of parts in the task's output.
	Partitions int
	Sources    []shuffle.Source
	Share      shuffle.Share
	// Send sets Sizes to those of the output, and Carried in place of keeping it if it is within CarryBytes.
	Sizes      []int64
	Carried    [][]byte
	CarryBytes int64

	// Address is this worker's. Sources that have it are read from Store, and the others through Peers.
	Address string
	Store   *shuffle.Store
	Peers   *shuffle.Peers
}

// Send runs a plan.Exchange: it partitions its input into a spool, which outlives the task unless it is carried.
func (p *Ports) Send(op *operators.Context, node *plan.Exchange) error {
	budget := op.Query.Budget.Child("Exchange", 0)
	output := spill.NewSpool(op.Store, budget, expr.ColumnTypes(node.Columns()), p.Partitions, &op.Spilled)
	err := fill(op, node, output)
	if err == nil && op.Spilled.Load() == 0 {
		p.Carried, err = shuffle.Carry(output, p.CarryBytes)
	}
	if err != nil {
		output.Close()
		return err
	}
	p.Sizes = shuffle.Sizes(output)
	bytes := output.Demand()
	op.Predict(func(room operators.Room, inputs operators.Inputs) operators.Demand {
		return inputs.Of(node.Input, room).Into(bytes, bytes)
	})
	if p.Carried == nil {
		p.Store.Keep(p.Query, p.Task, output)
	} else {
		output.Close()
	}
	return nil
}

func fill(op *operators.Context, node *plan.Exchange, output *spill.Spool) error {
	writers := operators.NewLocal(op, func() (*spill.Writer, error) { return output.NewWriter(), nil })
	programs := operators.Programs(op, node.Input, node.Keys...)
	err := op.Run(node.Input, func(d *operators.Driver, b *vector.Batch) error {
		writer, err := writers.Get(d)
		if err != nil {
			return err
		}
		var partitions []uint32
		if node.Kind == plan.HashExchange {
			columns, err := operators.Eval(programs, d, b)
			if err != nil {
				return err
			}
			partitions = keys.Partition(d.Arena, keys.Hash(d.Arena, columns, b.Len), output.Partitions(), hashSeed)
		}
		return writer.Write(d.Arena, b, partitions)
	})
	if err != nil {
		return err
	}
	open := writers.All()
	return op.Parallel(len(open), func(d *operators.Driver, i int) error { return open[i].Close(d.Arena) })
}

// Receive runs a plan.Receive. Each driver reads one thing at a time, so a
// task has no more streams open than it has threads.
func (p *Ports) Receive(op *operators.Context, node *plan.Receive, emit operators.Emit) error {
	first, end, piece, pieces := 0, node.Partitions, 0, 1
	switch node.Kind {
	case plan.HashExchange:
		if first, end = p.Share.First, p.Share.End; p.Share.Pieces > 0 && p.Share.Divided == node.Stage {
			piece, pieces = p.Share.Piece, p.Share.Pieces
		}
	case plan.KeepExchange:
		piece, pieces = op.Env.Partition, op.Partitions
	case plan.GatherExchange:
		if op.Env.Partition != 0 {
			return nil
		}
	}
	var carried [][][]byte
	var local []keptRows
	var remote []*shuffle.Fetch
	for _, source := range p.Sources {
		if source.Stage != node.Stage {
			continue
		}
		switch source = source.Piece(piece, pieces); {
		case len(source.Tasks) == 0:
		case source.Carried != nil:
			carried = append(carried, source.Carried[first:end])
		case source.Address != p.Address:
			fetch := p.Peers.Fetch(op.Ctx, op.Budget, p.Query, source, first, end)
			defer fetch.Close()
			remote = append(remote, fetch)
		default:
			outputs, err := p.Store.Outputs(p.Query, source.Tasks)
			if err != nil {
				return err
			}
			for i, output := range outputs {
				for _, reader := range output.SplitRange(first, end) {
					local = append(local, keptRows{source.Tasks[i], reader})
				}
			}
		}
	}
	sent := expr.ColumnTypes(node.Sent)
	return op.ParallelOn(op.Drivers(node.Serial), len(carried)+len(local)+len(remote)*op.Threads, func(d *operators.Driver, item int) error {
		give := func(b *vector.Batch) error { return op.EmitAll(d, b.Project(node.Ordinals), emit) }
		if item < len(carried) {
			return decode(op, d.Arena, concatenate(d.Arena, carried[item]), sent, give)
		} else if item -= len(carried); item < len(local) {
			return local[item].each(d.Arena, give)
		}
		// Tasks start at different workers, so as not to crowd one.
		return drain(op, d, remote[((item-len(local))/op.Threads+op.Env.Partition)%len(remote)], sent, give)
	})
}

// keptRows is some output of a task of this worker.
type keptRows struct {
	task   int32
	reader *spill.Reader
}

// each tells the faults of that task's output from those of give.
func (k keptRows) each(a *vector.Arena, give func(*vector.Batch) error) (given error) {
	err := k.reader.Each(a, func(b *vector.Batch) error {
		given = give(b)
		return given
	})
	if err != nil && given == nil {
		return shuffle.Blame(k.task, err)
	}
	return err
}

func drain(op *operators.Context, d *operators.Driver, fetch *shuffle.Fetch, columns []types.Type, give func(*vector.Batch) error) error {
	for mark := d.Arena.Mark(); ; d.Arena.Rewind(mark) {
		var message rpc.IncomingBlocks
		if err := op.Slots.Await(func() error { return fetch.Next(&message) }); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		blocks, err := message.Take(d.Arena)
		if err == nil {
			err = decode(op, d.Arena, blocks, columns, give)
		}
		if err != nil {
			return err
		}
	}
}

// concatenate copies pieces off the heap, where vectors may point to them.
func concatenate(a *vector.Arena, pieces [][]byte) []byte {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	all := a.Alloc(size)[:0]
	for _, piece := range pieces {
		all = append(all, piece...)
	}
	return all
}

// decode passes blocks on as batches of at most about two pages.
func decode(op *operators.Context, a *vector.Arena, blocks []byte, columns []types.Type, give func(*vector.Batch) error) error {
	batchBytes := 2 * spill.PageBytes(op.Budget)
	for mark := a.Mark(); len(blocks) > 0; a.Rewind(mark) {
		length, err := codec.Cut(blocks, vector.BatchRows, batchBytes)
		if err != nil {
			return err
		}
		b, err := codec.Decode(a, columns, blocks[:length])
		if err == nil {
			err = give(b)
		}
		if err != nil {
			return err
		}
		blocks = blocks[length:]
	}
	return nil
}
