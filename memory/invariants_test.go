//go:build invariants

package memory

import (
	"fmt"
	"strings"
	"testing"
)

func TestFreedBlocksArePoisoned(t *testing.T) {
	root, _ := newTestRoot(t, 1<<30)
	block := Zeroed[byte](root, 100)
	if root.Free(block); block[99] != PoisonByte {
		t.Errorf("a freed block holds %#x", block[99])
	}
}

func TestLeaksAreReported(t *testing.T) {
	root, _ := newTestRoot(t, 1<<30)
	query := root.Child("q1", 0)
	defer query.Close()
	query.Child("Sort", 0).Alloc(1)
	defer func() {
		if report := fmt.Sprint(recover()); !strings.Contains(report, "4.0 KiB in q1/Sort") {
			t.Errorf("the report is %q", report)
		}
	}()
	root.Close()
}
