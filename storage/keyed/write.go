package keyed

import (
	"context"
	"math/rand/v2"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dustin/go-humanize"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
)

const (
	maxKeyBytes      = 4 << 10
	maxDocumentBytes = 4 << 20
	// spareDisk is kept free for flushes and compactions, since Pebble cannot outlive a full disk.
	spareDisk = 64 << 20
)

// Log carries commands to every copy of a store.
type Log interface {
	// Epoch returns the current epoch, once this copy has all that earlier ones committed.
	Epoch(ctx context.Context) (uint64, error)
	// Append returns once c is durable and applied here. It refuses a command whose epoch is over.
	Append(ctx context.Context, c Command) error
}

// Alone is the Log of a store that has no other copies.
type Alone struct{ Store *Store }

// Epoch implements Log.
func (a Alone) Epoch(ctx context.Context) (epoch uint64, err error) {
	if err := a.Store.enter(ctx); err != nil {
		return 0, err
	}
	defer a.Store.inUse.RUnlock()
	return a.Store.firstIndex, nil
}

// Append implements Log.
func (a Alone) Append(ctx context.Context, c Command) error {
	how := &pebble.WriteOptions{Sync: c.Action == Commit || c.Action == Drop}
	return a.Store.change(ctx, func() error { return a.Store.apply(a.Store.applied+1, c, how) })
}

// Write is one statement's changes to a table. Writes to a table take turns, so
// that none overwrites what it has not seen. It is safe for concurrent use.
type Write struct {
	// View has the table as it is until the write commits.
	View  *View
	table *catalog.Table
	log   Log
	turn  chan struct{}

	mu sync.Mutex
	// next gathers changes.
	next  Command
	bytes uint64
}

// Begin waits for the table's turn. The caller must close the write.
func (s *Store) Begin(ctx context.Context, log Log, table *catalog.Table) (_ *Write, err error) {
	w := &Write{table: table, log: log, next: Command{Collection: table.Keyed.Collection, Write: rand.Uint64() >> 1}}
	s.mu.Lock()
	if w.turn = s.writers[w.next.Collection]; w.turn == nil {
		w.turn = make(chan struct{}, 1)
		s.writers[w.next.Collection] = w.turn
	}
	s.mu.Unlock()
	select {
	case w.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if w.next.Epoch, err = log.Epoch(ctx); err == nil {
		w.View, err = s.View(ctx)
	}
	if err != nil {
		<-w.turn
		return nil, err
	}
	if err := w.View.Check(table); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Put gives the document with a key, or deletes it if document is empty. The last for a key counts.
func (w *Write) Put(ctx context.Context, key string, document []byte) error {
	if len(key) > maxKeyBytes || len(document) > maxDocumentBytes {
		return sqlerr.New("EXCEED_LIMIT_LENGTH", "A document for `%s` has %d bytes and an id of %d. The limits are %s and %s.",
			w.table.Name, len(document), len(key), humanize.IBytes(maxDocumentBytes), humanize.IBytes(maxKeyBytes))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.next.Changes = appendPiece(appendPiece(w.next.Changes, key), document); len(w.next.Changes) < batchBytes {
		return nil
	}
	w.next.Staged = true
	return w.send(ctx)
}

func (w *Write) send(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Staged changes are written once more when they move into place.
	w.bytes += uint64(len(w.next.Changes))
	folder := w.View.store.folder
	if disk, err := vfs.Default.GetDiskUsage(folder); err == nil && w.bytes > 0 && disk.AvailBytes < spareDisk+w.bytes {
		return sqlerr.New("TASK_WRITE_FAILED", "Cannot write to `%s`: the disk of %s has only %s free.", w.table.Name, folder, humanize.IBytes(disk.AvailBytes))
	}
	err := w.log.Append(ctx, w.next)
	w.next.Changes = w.next.Changes[:0]
	return err
}

// Commit makes all the changes visible at once. With replace, no other documents are left.
func (w *Write) Commit(ctx context.Context, replace bool) error {
	return w.finish(ctx, Commit, replace)
}

// Drop removes the table's documents for good.
func (w *Write) Drop(ctx context.Context) error { return w.finish(ctx, Drop, false) }

func (w *Write) finish(ctx context.Context, action Action, replace bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.next.Action, w.next.Replace = action, replace
	err := w.send(ctx)
	if err == nil {
		w.next.Staged = false
	}
	return err
}

// Close abandons what has not been committed, and gives the next write its turn.
func (w *Write) Close() {
	if w.next.Staged {
		// If this fails the epoch is over, and the next one clears up.
		_ = w.log.Append(context.Background(), Command{Action: Abandon, Epoch: w.next.Epoch, Write: w.next.Write})
	}
	w.View.Release()
	<-w.turn
}
