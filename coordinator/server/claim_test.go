package server

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnotherMembersWarehouseCountsOnlyOnceItHasFiles(t *testing.T) {
	current, other := newWarehouseClaim("a", t.TempDir(), true), t.TempDir()
	if newWarehouseClaim("b", other, true).replaces(current) {
		t.Error("an empty folder replaced the warehouse")
	}
	if err := os.Mkdir(filepath.Join(other, "tables"), 0o700); err != nil {
		t.Fatal(err)
	}
	if !newWarehouseClaim("b", other, true).replaces(current) || newWarehouseClaim("b", other, false).replaces(current) {
		t.Error("only a given folder with files should replace the warehouse")
	}
}
