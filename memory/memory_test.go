package memory

import (
	"bytes"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
)

func newTestRoot(t *testing.T, limit int64) (*Budget, *strings.Builder) {
	var log strings.Builder
	root := NewRoot(limit, slog.New(slog.NewTextHandler(&log, nil)))
	t.Cleanup(root.Close)
	return root, &log
}

func TestBlocksNeverOverlapAndMergeWhenFreed(t *testing.T) {
	root, _ := newTestRoot(t, 1<<30)
	random, held := rand.New(rand.NewPCG(1, 1)), map[byte][]byte{}
	for range 2000 {
		tag := byte(random.IntN(64))
		if block := held[tag]; bytes.Count(block, []byte{tag}) != len(block) {
			t.Fatalf("a block of %d bytes was overwritten", len(block))
		}
		root.Free(held[tag])
		held[tag] = root.Alloc(1 + random.IntN(1<<random.IntN(23)))
		copy(held[tag], bytes.Repeat([]byte{tag}, len(held[tag])))
	}
	for _, block := range held {
		root.Free(block)
	}
	root.ReturnIdle()
	if resident := root.tree.blocks.slabs.resident; root.Used() != 0 || resident != 0 {
		t.Errorf("%d bytes are used and %d slabs resident", root.Used(), resident)
	}
}

func TestHardLimitsNest(t *testing.T) {
	root, _ := newTestRoot(t, 4<<20)
	small, large := root.Query("small", 1<<20), root.Child("large", 0)
	defer small.Close()
	small.Alloc(1 << 20)
	if _, err := small.Child("Sort", 0).TryAlloc(1); err == nil || !strings.Contains(err.Error(), "small/Sort") {
		t.Errorf("past a query's limit: %v", err)
	}
	if _, err := large.TryAlloc(4 << 20); err == nil || !strings.Contains(err.Error(), "--memory") {
		t.Errorf("past the worker's limit: %v", err)
	}
	large.Child("Join", 0).Alloc(2 << 20)
	if large.Close(); root.Used() != 1<<20 || root.Peak() != 3<<20 {
		t.Errorf("used %d, peak %d", root.Used(), root.Peak())
	}
}

func TestSoftLimitLogsOnceAndTakesIdleMemoryFirst(t *testing.T) {
	root, log := newTestRoot(t, 10<<20)
	query := root.Query("q1", 0)
	defer query.Close()
	idle, sort := query.Child("spool", 0), query.Child("Sort", 0)
	idle.Alloc(4 << 20)
	idle.OnPressure(idle.Close)
	sort.Alloc(2 << 20)
	if !sort.MayGrow(1<<19) || log.Len() > 0 {
		t.Fatal("below the soft limit, growth was refused or logged")
	}
	if !sort.MayGrow(2<<20) || idle.Used() != 0 {
		t.Fatal("idle memory was not taken")
	}
	if sort.MayGrow(6 << 20) {
		t.Fatal("growth past the soft limit was allowed")
	}
	if text := log.String(); strings.Count(text, "MEM_CAP_EXCEEDED") != 1 || !strings.Contains(text, "query=q1 operator=Sort") {
		t.Errorf("the log is %q", text)
	}
}

func TestArenaReusesMemoryAfterRewind(t *testing.T) {
	root, _ := newTestRoot(t, 1<<30)
	a := NewArena(root)
	kept := a.Alloc(3)
	copy(kept, "abc")
	mark := a.Mark()
	for range 100 {
		clear(a.Alloc(100 << 10))
		clear(a.Alloc(1 << 20))
		a.Rewind(mark)
	}
	if string(kept) != "abc" || root.Used() > 256<<10 {
		t.Errorf("kept %q, holding %d bytes", kept, root.Used())
	}
}

func TestDefaultLimitIsPositive(t *testing.T) {
	if limit := DefaultLimit(); limit <= 0 {
		t.Errorf("the default limit is %d", limit)
	}
}

func TestABusyIdleHolderDoesNotCutOthersShort(t *testing.T) {
	root, _ := newTestRoot(t, 20<<20)
	query := root.Query("q1", 0)
	defer query.Close()
	busy, sort := query.Child("spool", 0), query.Child("Sort", 0)
	busy.Alloc(12 << 20)
	busy.OnPressure(func() {})
	sort.Alloc(2 << 20)
	if !sort.MayGrow(1<<20) || sort.MayGrow(4<<20) || busy.MayGrow(1<<20) {
		t.Error("only the active holder should go on, and only part of the way to the hard limit")
	}
}
