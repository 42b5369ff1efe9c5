package expr

import "sync"

// Sequence is the position of a volatile call in its series of values. The
// goroutines that compute one call share it, so that none repeats another's.
type Sequence struct {
	sync.Mutex
	// Rows counts the values drawn so far.
	Rows  int64
	State [2]uint64
}

// Sequences holds the Sequence of each of an operator's volatile calls.
type Sequences struct{ byCall sync.Map }

// Of returns call's sequence; a new one if s is nil.
func (s *Sequences) Of(call *Expr) *Sequence {
	if s == nil {
		return &Sequence{}
	}
	sequence, _ := s.byCall.LoadOrStore(call, &Sequence{})
	return sequence.(*Sequence)
}
