package spill_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func openStore(t *testing.T, fs vfs.FS, home string) *spill.Store {
	store, err := spill.OpenStoreOn(fs, home)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func spillingBudget(t *testing.T) *memory.Budget {
	budget := vectortest.Budget(t, 4<<20)
	budget.AlwaysSpill()
	return budget
}

func runFiles(t *testing.T, home string) []string {
	files, err := filepath.Glob(filepath.Join(home, "spill", "*", "*.sst"))
	must(t, err)
	return files
}

func TestFullDiskFailsOneSpoolAndLeavesNothing(t *testing.T) {
	var writesLeft atomic.Int64
	fs := errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite && writesLeft.Add(-1) < 0 {
			return syscall.ENOSPC
		}
		return nil
	}))
	home, budget, a := t.TempDir(), spillingBudget(t), vectortest.Arena(t)
	store := openStore(t, fs, home)
	for _, writes := range []int64{0, 1, 2, 3, 7, 1 << 30} {
		writesLeft.Store(writes)
		spool := spill.NewSpool(store, budget, pair, 4, nil)
		if err := fill(spool, a, 0, 20); writes == 1<<30 {
			must(t, err)
		} else if err == nil || sqlerr.From(err).Condition != "SPILL_FAILED" {
			t.Fatalf("with room for %d writes: %v", writes, err)
		}
		spool.Close()
		if files := runFiles(t, home); len(files) > 0 || budget.Used() > 0 {
			t.Fatalf("left %v and %d bytes", files, budget.Used())
		}
	}
}

func TestDamagedRunNeverGivesWrongRows(t *testing.T) {
	home, budget, a := t.TempDir(), spillingBudget(t), vectortest.Arena(t)
	store := openStore(t, vfs.Default, home)
	for _, percent := range []int{0, 30, 60} {
		spool := spill.NewSpool(store, budget, pair, 1, nil)
		must(t, fill(spool, a, 0, 4))
		file := runFiles(t, home)[0]
		bytes, err := os.ReadFile(file)
		must(t, err)
		bytes[len(bytes)*percent/100] ^= 1
		must(t, os.WriteFile(file, bytes, 0o600))
		if _, err := sum(spool, a, func() {}); err == nil || sqlerr.From(err).Condition != "SPILL_FAILED" {
			t.Errorf("damage at %d%% gave %v", percent, err)
		}
		spool.Close()
	}
}

func TestOpenFilesStayBounded(t *testing.T) {
	var open, most atomic.Int64
	fs := errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpOpen {
			entries, _ := os.ReadDir("/dev/fd")
			open.Add(1)
			most.Store(max(most.Load(), int64(len(entries))))
		}
		return nil
	}))
	a := vectortest.Arena(t)
	spool := spill.NewSpool(openStore(t, fs, t.TempDir()), spillingBudget(t), pair, 1, nil)
	defer spool.Close()
	must(t, fill(spool, a, 0, 600))
	if total, err := sum(spool, a, func() {}); err != nil || total != sumBelow(600) || open.Load() < 700 || most.Load() > 560 {
		t.Fatalf("sum %d, error %v, %d runs, %d open files", total, err, open.Load(), most.Load())
	}
}

const childHome = "SPILL_TEST_CHILD_HOME"

func TestOnlyDeadProcessesLoseTheirFolders(t *testing.T) {
	home, isChild := os.LookupEnv(childHome)
	if !isChild {
		home = t.TempDir()
	}
	spool := spill.NewSpool(openStore(t, vfs.Default, home), spillingBudget(t), pair, 1, nil)
	defer spool.Close()
	must(t, fill(spool, vectortest.Arena(t), 0, 1))
	if isChild {
		fmt.Println("spilled")
		_, err := io.ReadAll(os.Stdin)
		must(t, err)
		return
	}
	own := len(runFiles(t, home))
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childHome+"="+home)
	_, err := child.StdinPipe()
	must(t, err)
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	must(t, err)

	openStore(t, vfs.Default, home)
	if files := runFiles(t, home); own == 0 || len(files) != 2*own {
		t.Errorf("two live processes have %v", files)
	}
	must(t, child.Process.Kill())
	if child.Wait() == nil {
		t.Fatal("the child was not killed")
	}
	openStore(t, vfs.Default, home)
	if files := runFiles(t, home); len(files) != own {
		t.Errorf("one live process has %v", files)
	}
}
