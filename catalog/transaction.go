package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Transaction reads one State, and gathers the changes to make to it. It belongs to one goroutine.
type Transaction struct {
	state  *State
	commit Commit
}

// Begin returns a transaction on the store's current state, for reading.
func Begin(ctx context.Context, store Store) (*Transaction, error) {
	state, err := store.Read(ctx)
	return &Transaction{state, Commit{map[string]uint64{}, map[string][]byte{}}}, err
}

// Update commits what change writes, provided that the entries which it got
// are unchanged. If they are not, it calls change again on a newer state.
func Update(ctx context.Context, store Store, change func(*Transaction) error) error {
	for ctx.Err() == nil {
		t, err := Begin(ctx, store)
		if err != nil {
			return err
		}
		if err := change(t); err != nil || len(t.commit.Write) == 0 {
			return err
		}
		if err := store.Commit(ctx, t.commit); !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return context.Cause(ctx)
}

// Kind is the entries of one type, such as tables or workloads, stored as JSON
// under the kind's name and their own. Neither may change once released.
type Kind[T any] string

func (k Kind[T]) key(name string) string { return string(k) + "/" + name }

// Get returns the entry with a name, as t has left it, or nil.
func (k Kind[T]) Get(t *Transaction, name string) (*T, error) {
	key := k.key(name)
	t.commit.Expect[key] = t.state.Entries[key].Version
	encoded, written := t.commit.Write[key]
	if !written {
		encoded = t.state.Entries[key].Value
	}
	if len(encoded) == 0 {
		return nil, nil
	}
	value := new(T)
	if err := json.Unmarshal(encoded, value); err != nil {
		return nil, fmt.Errorf("reading the catalog's entry %s: %w", key, err)
	}
	return value, nil
}

// Put adds or replaces an entry.
func (k Kind[T]) Put(t *Transaction, name string, value *T) (err error) {
	t.commit.Write[k.key(name)], err = json.Marshal(value)
	return err
}

// Delete removes an entry, if there is one.
func (k Kind[T]) Delete(t *Transaction, name string) { t.commit.Write[k.key(name)] = nil }

// Names lists, sorted, the entries that there were when t began.
// An entry added since then is no conflict.
func (k Kind[T]) Names(t *Transaction) (names []string) {
	for key := range t.state.Entries {
		if name, ok := strings.CutPrefix(key, k.key("")); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
