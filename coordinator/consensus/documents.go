package consensus

import (
	"context"
	"encoding/gob"
	"fmt"

	"github.com/spillway-sql/spillway/storage/keyed"
)

// DocumentsMachine is the name under which Documents is replicated.
const DocumentsMachine = "documents"

// Documents is the Machine of the keyed tables. Its commits leave their receipts
// in the Catalog, so that Store.Once covers them too.
type Documents struct {
	Store   *keyed.Store
	Catalog *Catalog
}

type documentsCommand struct {
	// Receipt is zero except in a commit.
	Receipt receipt
	Command keyed.Command
}

// Apply implements Machine. Its outcome does not depend on the store, which may have had the command before a restart.
func (d Documents) Apply(index uint64, encoded []byte) error {
	command, err := Decode[documentsCommand](encoded)
	if err != nil {
		return err
	}
	commits := command.Receipt != receipt{}
	if earlier, ok := d.Catalog.receiptOf(command.Receipt.Request); commits && ok && earlier.Run != command.Receipt.Run {
		return errRepeated
	}
	if err := d.Store.Apply(index, command.Command); err != nil {
		// To go on without the command would be to differ from the other members.
		panic(fmt.Sprintf("applying entry %d of the log: %v", index, err))
	}
	if commits {
		d.Catalog.mu.Lock()
		defer d.Catalog.mu.Unlock()
		d.Catalog.remember(command.Receipt)
	}
	return nil
}

// Snapshot implements Machine.
func (d Documents) Snapshot() func(*gob.Encoder) error { return d.Store.Capture() }

// Restore implements Machine.
func (d Documents) Restore(from *gob.Decoder) error { return d.Store.Restore(from) }

// DocumentLog is the keyed.Log of a Store's node. Its epochs are terms.
type DocumentLog struct{ Store Store }

// Epoch implements keyed.Log.
func (l DocumentLog) Epoch(context.Context) (uint64, error) {
	view, err := l.Store.Node.Verify()
	if err != nil {
		return 0, err
	}
	return view.Term, nil
}

// Append implements keyed.Log.
func (l DocumentLog) Append(ctx context.Context, c keyed.Command) error {
	if c.Action == keyed.Commit {
		return l.Store.commit(ctx, c.Epoch, DocumentsMachine, func(r receipt) []byte { return Encode(documentsCommand{r, c}) })
	}
	if l.Store.Node.Apply(c.Epoch, DocumentsMachine, Encode(documentsCommand{Command: c})) != nil {
		// Whether it took effect matters to no statement.
		return ErrNotLeader
	}
	return nil
}
