package catalog

import (
	"bytes"
	"sync"
)

// maxMemos bounds a Memo, which starts afresh when it is full.
const maxMemos = 1024

// Memo saves decoding an entry again while it stays the same. The zero value is empty, and safe for concurrent use.
type Memo[T any] struct {
	mu    sync.Mutex
	known map[string]memo[T]
}

type memo[T any] struct {
	encoded []byte
	value   *T
}

// Get is Kind.Get for a transaction that has written nothing. Callers share the value, and must not change it.
func (m *Memo[T]) Get(t *Transaction, k Kind[T], name string) (*T, error) {
	encoded := t.state.Entries[k.key(name)].Value
	m.mu.Lock()
	known := m.known[name]
	m.mu.Unlock()
	if bytes.Equal(encoded, known.encoded) {
		return known.value, nil
	}
	value, err := k.Get(t, name)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil || len(m.known) >= maxMemos {
		m.known = map[string]memo[T]{}
	}
	m.known[name] = memo[T]{encoded, value}
	return value, nil
}
