package server

import (
	"encoding/gob"
	"os"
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
	// Given says that Folder is no default, and Filled that it has something in it.
	Given, Filled bool
}

func newWarehouseClaim(member, folder string, given bool) warehouseClaim {
	entries, _ := os.ReadDir(folder) // a folder that cannot be read is no place to move to
	return warehouseClaim{member, folder, given, len(entries) > 0}
}

// replaces reports whether c takes the place of current. A member may change its
// own claim, as its home or its flag may have. Another's given folder yields
// only to one that the files have been moved to, never to a mistyped flag.
func (c warehouseClaim) replaces(current warehouseClaim) bool {
	if current.Given {
		return c.Given && (c.Member == current.Member || c.Filled)
	}
	return c.Given || current.Folder == "" || c.Member == current.Member
}

// Apply implements consensus.Machine.
func (w *warehousePlace) Apply(_ uint64, command []byte) error {
	claim, err := consensus.Decode[warehouseClaim](command)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil && claim.replaces(w.current) {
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
