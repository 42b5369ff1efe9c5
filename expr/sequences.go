package expr

import (
	"sync"

	"github.com/spillway-sql/spillway/vector/types"
)

// givenSeed is the Name of a literal that GivenSeed has made.
const givenSeed = "seed"

// GivenSeed returns the literal for a seed that the query names, unlike one that is chosen for it.
func GivenSeed(seed int64) *Expr {
	literal := Integer(types.BigInt, seed)
	literal.Name = givenSeed
	return literal
}

// IsSeeded reports whether e draws from a GivenSeed, and so should give each row the same value in every run.
func (e *Expr) IsSeeded() bool {
	return e.Any(func(node *Expr) bool { return node.Op == OpLiteral && node.Name == givenSeed })
}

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
