package write

import (
	"cmp"
	"crypto/rand"
	"path"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
)

// fileBytes is the size past which another file is started.
const fileBytes = 256 << 20

// Files makes a table's files, one after another. It is for one goroutine.
type Files struct {
	parent  *memory.Budget
	table   *catalog.Table
	folder  string
	format  source.Format
	room    int64
	outputs *source.Outputs
	// made has each file's path as a commit takes it, in its partition's folder, and rows the number of its rows.
	made, rows []vector.Value

	// Of the open file, if out is not nil.
	out     *countedOutput
	budget  *memory.Budget
	encoder source.Writer
}

// NewFiles returns a maker of files under folder, which holds back about room bytes of rows.
func NewFiles(budget *memory.Budget, room int64, table *catalog.Table, folder string) (*Files, error) {
	format, err := storage.FormatOf(table)
	return &Files{parent: budget, table: table, folder: folder, format: format, room: room, outputs: source.NewOutputs()}, err
}

type countedOutput struct {
	source.Output
	size int64
}

func (o *countedOutput) Write(data []byte) (int, error) {
	o.size += int64(len(data))
	return o.Output.Write(data)
}

// Write adds rows, all of the same partition as any in the open file.
func (w *Files) Write(a *vector.Arena, b *vector.Batch) error {
	stored := len(w.table.Stored())
	if w.out == nil {
		values := make([]vector.Value, len(b.Columns)-stored)
		for i := range values {
			values[i] = b.Columns[stored+i].Value(0)
		}
		// The name has no format's ending, so that no other tool's glob finds it.
		name := strings.ToLower(rand.Text())
		out, err := w.outputs.Create(w.parent, w.folder+"/"+name)
		if err != nil {
			return err
		}
		w.made, w.rows = append(w.made, vector.Value{Text: path.Join(storage.PartitionFolder(w.table.Columns[stored:], values), name)}), append(w.rows, vector.Value{})
		w.out, w.budget = &countedOutput{Output: out}, w.parent.Child("file", 0)
		if w.encoder, err = w.format.NewWriter(w.budget, w.room, w.out); err != nil {
			return err
		}
	}
	w.rows[len(w.rows)-1].Int += int64(b.Len)
	if err := w.encoder.Write(a, &vector.Batch{Columns: b.Columns[:stored], Len: b.Len}); err != nil || w.out.size < fileBytes {
		return err
	}
	return w.endFile(a)
}

// Finish completes all the files, and waits until they are durable.
func (w *Files) Finish(a *vector.Arena) error { return cmp.Or(w.endFile(a), w.outputs.Wait()) }

// endFile completes the open file, if there is one.
func (w *Files) endFile(a *vector.Arena) error {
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

// Abandon gives up the open file, if there is one.
func (w *Files) Abandon() {
	if w.out != nil {
		w.out.Abandon()
	}
	_ = w.outputs.Wait() // Finish has reported it, or the files are not wanted
}

// Paths returns those of the files, as a commit takes them.
func (w *Files) Paths() (paths []string) {
	for _, made := range w.made {
		paths = append(paths, made.Text)
	}
	return paths
}
