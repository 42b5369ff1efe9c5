// Package write puts rows in files of any format.
//
// Rows for one partition are written as they come, by each driver to a file of
// its own. Rows for many are first spooled by the hash of their partition, and then
// written a partition at a time, so that a driver never has more than one file open.
package write

import (
	"crypto/rand"
	"path"
	"strings"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// fileBytes is the size past which another file is started.
	fileBytes = 256 << 20
	// roomShare bounds the rows that all drivers' writers hold, as one part in so many of the memory limit.
	roomShare = 5
	maxRoom   = 256 << 20
)

// Run runs a plan.Write.
func Run(op *operators.Context, node *plan.Write, emit operators.Emit) error {
	format, err := storage.FormatOf(node.Table)
	if err != nil {
		return err
	}
	room := min(op.Budget.Limit()/roomShare/int64(op.Threads), maxRoom)
	if len(node.Keys) > 0 {
		room /= 2 // the rest is for gathering small partitions
	}
	writers := operators.NewLocal(op, func() (*writer, error) { return &writer{op: op, node: node, format: format, room: room}, nil })
	defer func() {
		for _, w := range writers.All() {
			if w.out != nil {
				w.out.Abandon()
			}
		}
	}()
	if len(node.Keys) > 0 {
		err = writePartitions(op, node, writers)
	} else {
		err = op.Run(node.Input, func(d *operators.Driver, b *vector.Batch) error {
			w, _ := writers.Get(d) // making one cannot fail
			return w.write(d.Arena, b)
		})
	}
	if err != nil {
		return err
	}
	all := writers.All()
	return op.Parallel(len(all), func(d *operators.Driver, i int) error {
		if err := all[i].finish(d.Arena); err != nil || len(all[i].made) == 0 {
			return err
		}
		paths := vector.FromValues(d.Arena, types.String, all[i].made)
		return op.EmitAll(d, &vector.Batch{Columns: []*vector.Vector{paths}, Len: paths.Len}, emit)
	})
}

// writer makes one driver's files, one after another.
type writer struct {
	op     *operators.Context
	node   *plan.Write
	format source.Format
	room   int64
	made   []vector.Value

	// Of the open file, if out is not nil.
	out     source.Output
	budget  *memory.Budget
	encoder source.Writer
	size    int64
}

// Write counts the bytes on their way to the file.
func (w *writer) Write(data []byte) (int, error) {
	w.size += int64(len(data))
	return w.out.Write(data)
}

// write adds rows, all of the same partition as any that came since finish.
func (w *writer) write(a *vector.Arena, b *vector.Batch) (err error) {
	stored := len(w.node.Table.Stored())
	if w.out == nil {
		values := make([]vector.Value, len(b.Columns)-stored)
		for i := range values {
			values[i] = b.Columns[stored+i].Value(0)
		}
		// The name has no format's ending, so that no other tool's glob finds it.
		name := path.Join(storage.PartitionFolder(w.node.Table.Columns[stored:], values), strings.ToLower(rand.Text()))
		if w.out, err = source.Create(w.op.Budget, w.node.Folder+"/"+name); err != nil {
			return err
		}
		w.made, w.budget, w.size = append(w.made, vector.Value{Text: name}), w.op.Budget.Child("file", 0), 0
		if w.encoder, err = w.format.NewWriter(w.budget, w.room, w); err != nil {
			return err
		}
	}
	if err := w.encoder.Write(a, &vector.Batch{Columns: b.Columns[:stored], Len: b.Len}); err != nil || w.size < fileBytes {
		return err
	}
	return w.finish(a)
}

func (w *writer) finish(a *vector.Arena) error {
	if w.out == nil {
		return nil
	}
	if err := w.encoder.Finish(a); err != nil {
		return err
	}
	out := w.out
	w.out = nil
	w.budget.Close()
	return out.Finish()
}
