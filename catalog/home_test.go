package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestFileStoresShareAFolder(t *testing.T) {
	const counters Kind[int] = "counter"
	folder := filepath.Join(t.TempDir(), "catalog")
	if state, err := NewFileStore(folder).Read(t.Context()); err != nil || state.Version != 0 {
		t.Fatal(state, err)
	}
	if _, err := os.Stat(folder); err == nil {
		t.Error("reading made the folder")
	}
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			err := Update(t.Context(), NewFileStore(folder), func(tx *Transaction) error {
				n, err := counters.Get(tx, "n")
				if err != nil {
					return err
				} else if n == nil {
					n = new(0)
				}
				return counters.Put(tx, "n", new(*n+1))
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if state, err := NewFileStore(folder).Read(t.Context()); err != nil || string(state.Entries["counter/n"].Value) != "8" {
		t.Error(state, err)
	}
}

func TestFileStoreRefusesWhatItCannotRead(t *testing.T) {
	for contents, want := range map[string]string{`{"Format":2}`: "version 2", `{"Format":1,"Ent`: "damaged"} {
		store := NewFileStore(t.TempDir())
		if err := os.WriteFile(store.path, []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := store.Commit(t.Context(), Commit{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", contents, err)
		}
	}
}
