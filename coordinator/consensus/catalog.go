package consensus

import (
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/spillway-sql/spillway/catalog"
)

const (
	// CatalogMachine is the name under which a Catalog is replicated.
	CatalogMachine = "catalog"
	// rememberedCommits is how many receipts are kept. A client repeats a request within half a minute.
	rememberedCommits = 1 << 16
	// verdictPatience is how long a deposed leader waits to learn whether a commit survived.
	verdictPatience = 10 * time.Second
)

var errRepeated = errors.New("another run of this request has already changed the catalog")

// Catalog is the Machine of the catalog's entries. The zero value is empty.
type Catalog struct {
	mu       sync.Mutex
	state    catalog.State
	receipts []receipt
	// latest is the last receipt of each request.
	latest map[string]receipt
}

// receipt names a commit, the run of a request that made it, and the request.
type receipt struct{ Request, Run, Commit string }

type catalogCommand struct {
	Receipt receipt
	Commit  catalog.Commit
}

type catalogSnapshot struct {
	State    catalog.State
	Receipts []receipt
}

// Apply implements Machine.
func (c *Catalog) Apply(_ uint64, encoded []byte) error {
	command, err := Decode[catalogCommand](encoded)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier, ok := c.latest[command.Receipt.Request]; ok && earlier.Run != command.Receipt.Run {
		return errRepeated
	}
	next, err := c.state.Apply(command.Commit)
	if err != nil {
		return err
	}
	c.state = *next
	c.remember(command.Receipt)
	return nil
}

func (c *Catalog) remember(r receipt) {
	if c.latest == nil {
		c.latest = map[string]receipt{}
	}
	c.latest[r.Request], c.receipts = r, append(c.receipts, r)
	if oldest := c.receipts[0]; len(c.receipts) > rememberedCommits {
		if c.receipts = c.receipts[1:]; c.latest[oldest.Request] == oldest {
			delete(c.latest, oldest.Request)
		}
	}
}

func (c *Catalog) receiptOf(request string) (receipt, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, ok := c.latest[request]
	return r, ok
}

// Snapshot implements Machine.
func (c *Catalog) Snapshot() func(*gob.Encoder) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	captured := catalogSnapshot{c.state, slices.Clone(c.receipts)}
	return func(to *gob.Encoder) error { return to.Encode(captured) }
}

// Restore implements Machine.
func (c *Catalog) Restore(from *gob.Decoder) error {
	var restored catalogSnapshot
	if err := from.Decode(&restored); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state, c.receipts, c.latest = restored.State, nil, nil
	for _, r := range restored.Receipts {
		c.remember(r)
	}
	return nil
}

// Store is a catalog.Store that works on the leader, and fails with ErrNotLeader elsewhere.
type Store struct {
	Node *Node
	// Catalog is the node's CatalogMachine.
	Catalog *Catalog
}

// Read implements catalog.Store.
func (s Store) Read(context.Context) (*catalog.State, error) {
	if _, err := s.Node.Verify(); err != nil {
		return nil, err
	}
	s.Catalog.mu.Lock()
	defer s.Catalog.mu.Unlock()
	state := s.Catalog.state
	return &state, nil
}

// runKey holds, in a context, the receipt that its commits start from.
type runKey struct{}

// Commit implements catalog.Store. A leader that is deposed meanwhile learns
// the outcome from its successor, and returns ErrUncertain only if it reaches none.
func (s Store) Commit(ctx context.Context, commit catalog.Commit) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	view := s.Node.View()
	if !view.Leading {
		return ErrNotLeader
	}
	return s.commit(ctx, view.Term, CatalogMachine, func(r receipt) []byte { return Encode(catalogCommand{r, commit}) })
}

// commit applies a command that leaves a receipt.
func (s Store) commit(ctx context.Context, term uint64, machine string, command func(receipt) []byte) error {
	r, inRun := ctx.Value(runKey{}).(receipt)
	if r.Commit = rand.Text(); !inRun {
		r.Request = r.Commit
	}
	err := s.Node.Apply(term, machine, command(r))
	if !errors.Is(err, ErrUncertain) {
		return err
	}
	patience, cancel := context.WithTimeout(s.Node.lifetime, verdictPatience)
	defer cancel()
	if !s.Node.machines.awaitEndOf(patience, term) {
		return ErrUncertain
	}
	if latest, _ := s.Catalog.receiptOf(r.Request); latest != r {
		return ErrNotLeader
	}
	return nil
}

// Once calls run unless an earlier run of request has changed the catalog.
// Of runs that overlap, only one can; the others are reported as repeated.
func (s Store) Once(ctx context.Context, request string, run func(context.Context) error) (repeated bool, err error) {
	if _, repeated = s.Catalog.receiptOf(request); repeated {
		return true, nil
	}
	own := receipt{Request: request, Run: rand.Text()}
	if err = run(context.WithValue(ctx, runKey{}, own)); err != nil {
		// The other run's change may be what made this one fail.
		if latest, ok := s.Catalog.receiptOf(request); ok && latest.Run != own.Run {
			return true, nil
		}
	}
	return false, err
}
