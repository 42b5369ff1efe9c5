package spill_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func TestRunsAreSpreadOverTheDisksThatHaveRoom(t *testing.T) {
	homes := []string{t.TempDir(), t.TempDir(), t.TempDir()}
	store, err := spill.OpenStoreOn(errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite && strings.HasPrefix(op.Path, homes[1]) {
			return syscall.ENOSPC
		}
		return nil
	})), homes...)
	must(t, err)
	defer func() { must(t, store.Close()) }()
	a, spool := vectortest.Arena(t), spill.NewSpool(store, spillingBudget(t), pair, 1, nil)
	defer spool.Close()
	must(t, fill(spool, a, 0, 20))
	if total, err := sum(spool, a, func() {}); err != nil || total != sumBelow(20) {
		t.Errorf("sum %d, error %v", total, err)
	}
	for i, home := range homes {
		if files := runFiles(t, home); (len(files) == 0) != (i == 1) {
			t.Errorf("disk %d has %v", i, files)
		}
	}
}

func TestQuotaFailsOnlyItsOwnPart(t *testing.T) {
	home, a := t.TempDir(), vectortest.Arena(t)
	store := openStore(t, vfs.Default, home)
	for quota, condition := range map[int64]string{20 << 10: "SPILL_QUOTA_EXCEEDED", 20 << 20: ""} {
		part := store.Part(quota)
		spool, got := spill.NewSpool(part, spillingBudget(t), pair, 1, nil), ""
		if err := fill(spool, a, 0, 20); err != nil {
			got = sqlerr.From(err).Condition
		}
		if got != condition || part.OnDisk() > quota {
			t.Errorf("a quota of %d gives %q, with %d bytes on disk", quota, got, part.OnDisk())
		}
		if spool.Close(); part.OnDisk() != 0 || len(runFiles(t, home)) > 0 {
			t.Errorf("%d bytes are left", part.OnDisk())
		}
	}
}
