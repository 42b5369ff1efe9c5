package catalog

import (
	"context"
	"errors"
	"maps"
	"sync"
)

// Store keeps the catalog's entries: in memory, in a home folder, or in a
// replicated log. It is safe for concurrent use.
type Store interface {
	// Read returns a state that has every commit acknowledged before the call.
	Read(ctx context.Context) (*State, error)
	// Commit applies c whole, or returns ErrConflict.
	Commit(ctx context.Context, c Commit) error
}

// ErrConflict says that an entry changed between a transaction's reading and its commit.
var ErrConflict = errors.New("catalog: an entry has changed")

// State is the entries at one moment. It is plain data, and never changes.
type State struct {
	// Version counts the commits so far.
	Version uint64
	Entries map[string]Entry
}

// Entry is an encoded value, and the Version of the state in which it was written.
type Entry struct {
	Value   []byte
	Version uint64
}

// Commit is a conditional change.
type Commit struct {
	// Expect gives the version that each entry must still have; 0 if it must be absent.
	Expect map[string]uint64
	// Write gives the new values. An empty one deletes its entry.
	Write map[string][]byte
}

// Apply returns the state after c, or ErrConflict.
func (s *State) Apply(c Commit) (*State, error) {
	for key, version := range c.Expect {
		if s.Entries[key].Version != version {
			return nil, ErrConflict
		}
	}
	next := &State{Version: s.Version + 1, Entries: make(map[string]Entry, len(s.Entries)+len(c.Write))}
	maps.Copy(next.Entries, s.Entries)
	for key, value := range c.Write {
		if len(value) == 0 {
			delete(next.Entries, key)
		} else {
			next.Entries[key] = Entry{value, next.Version}
		}
	}
	return next, nil
}

// MemoryStore is a Store that lasts as long as its process. The zero value is empty.
type MemoryStore struct {
	mu    sync.Mutex
	state State
}

// Read implements Store.
func (m *MemoryStore) Read(context.Context) (*State, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	state := m.state
	return &state, nil
}

// Commit implements Store.
func (m *MemoryStore) Commit(_ context.Context, c Commit) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	next, err := m.state.Apply(c)
	if err == nil {
		m.state = *next
	}
	return err
}
