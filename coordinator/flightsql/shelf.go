package flightsql

import (
	"container/list"
	"crypto/rand"
	"sync"
	"time"
)

// shelf keeps values under names that cannot be guessed. A value goes when it has
// long been unused or, if the shelf is full, when it is the one longest unused.
type shelf[T any] struct {
	life time.Duration
	// swept, if not nil, gets each value that goes without being taken. It must be quick.
	swept func(T)

	mu     sync.Mutex
	byName map[string]*list.Element
	// byUse holds each *shelved, the latest used last.
	byUse list.List
	bytes int
}

type shelved[T any] struct {
	name  string
	value T
	bytes int
	used  time.Time
}

func newShelf[T any](life time.Duration) *shelf[T] {
	return &shelf[T]{life: life, byName: map[string]*list.Element{}}
}

// add keeps a value of about the given size, and returns its name.
func (s *shelf[T]) add(value T, bytes int) string {
	name := rand.Text()
	s.put(name, value, bytes)
	return name
}

func (s *shelf[T]) put(name string, value T, bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(name)
	s.byName[name] = s.byUse.PushBack(&shelved[T]{name, value, bytes, time.Now()})
	s.bytes += bytes
	s.sweep()
}

func (s *shelf[T]) get(name string) (value T, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep()
	element := s.byName[name]
	if element == nil {
		return value, false
	}
	s.byUse.MoveToBack(element)
	item := element.Value.(*shelved[T])
	item.used = time.Now()
	return item.value, true
}

// take is get, but the value leaves the shelf.
func (s *shelf[T]) take(name string) (value T, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep()
	return s.drop(name)
}

func (s *shelf[T]) drop(name string) (value T, found bool) {
	element := s.byName[name]
	if element == nil {
		return value, false
	}
	item := s.byUse.Remove(element).(*shelved[T])
	delete(s.byName, name)
	s.bytes -= item.bytes
	return item.value, true
}

func (s *shelf[T]) sweep() {
	for s.byUse.Len() > 0 {
		oldest := s.byUse.Front().Value.(*shelved[T])
		if s.byUse.Len() <= shelfItems && s.bytes <= shelfBytes && time.Since(oldest.used) < s.life {
			return
		}
		if s.drop(oldest.name); s.swept != nil {
			s.swept(oldest.value)
		}
	}
}
