package server

import (
	"encoding/gob"
	"sync"

	"github.com/spillway-sql/spillway/coordinator/consensus"
)

const warehouseMachine = "warehouse"

// warehousePlace is the consensus.Machine of where the warehouse lies. Were each
// leader to use the default in its own home, tables would seem empty after an election.
type warehousePlace struct {
	mu      sync.Mutex
	current warehouseClaim
}

// warehouseClaim is what a new leader proposes.
type warehouseClaim struct {
	Member, Folder string
	// Given says that Folder is no default.
	Given bool
}

// Apply implements consensus.Machine. A default replaces only the same member's, whose home may have moved.
func (w *warehousePlace) Apply(_ uint64, command []byte) error {
	claim, err := consensus.Decode[warehouseClaim](command)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil && (claim.Given || w.current.Folder == "" || !w.current.Given && w.current.Member == claim.Member) {
		w.current = claim
	}
	return err
}

func (w *warehousePlace) claim() warehouseClaim {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.current
}

func (w *warehousePlace) folder() string { return w.claim().Folder }

// Snapshot implements consensus.Machine.
func (w *warehousePlace) Snapshot() func(*gob.Encoder) error {
	captured := w.claim()
	return func(to *gob.Encoder) error { return to.Encode(captured) }
}

// Restore implements consensus.Machine.
func (w *warehousePlace) Restore(from *gob.Decoder) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current = warehouseClaim{}
	return from.Decode(&w.current)
}
