// Package spilltest gives tests a spill store.
package spilltest

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

// Store returns a store that lasts until the test ends. It panics then if a spool was left open with rows on disk.
func Store(t vectortest.Cleaner) *spill.Store {
	home := filepath.Join(os.TempDir(), "spilltest-"+uuid.NewString())
	store, err := spill.OpenStore(home)
	if err != nil {
		panic(err)
	}
	t.Cleanup(func() {
		leaked, err := filepath.Glob(filepath.Join(home, "spill", "*", "*"))
		if err := errors.Join(err, store.Close(), os.RemoveAll(home)); err != nil {
			panic(err)
		}
		if len(leaked) > 0 {
			panic("spill: leaked " + leaked[0])
		}
	})
	return store
}
