package memory

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

func admit(t *testing.T, query *Budget, priority int) (leave func()) {
	leave, err := query.Admit(Applicant{Ctx: t.Context(), Threads: 1, Priority: priority})
	if err != nil {
		t.Error(err)
	}
	return leave
}

func TestTasksWaitForWorkingRoomInOrderOfPriority(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root, _ := newTestRoot(t, 64<<20)
		first, second := admit(t, root.Query("a", 0), 0), admit(t, root.Query("b", 0), 0)
		defer second()
		var order []int
		for _, priority := range []int{1, 3, 2} {
			go func() {
				defer admit(t, root.Query("c", 0), priority)()
				order = append(order, priority)
			}()
		}
		if synctest.Wait(); order != nil {
			t.Fatal("a third task was admitted")
		}
		first()
		if synctest.Wait(); !slices.Equal(order, []int{3, 2, 1}) {
			t.Errorf("the order was %v", order)
		}
	})
}

func TestHoldersSpillToAdmitAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root, _ := newTestRoot(t, 64<<20)
		large := root.Query("large", 0)
		defer admit(t, large, 0)()
		sort := large.Child("Sort", 0)
		if sort.Alloc(40 << 20); !sort.MayGrow(0) {
			t.Fatal("a lone query was told to spill")
		}
		admitted := false
		go func() {
			defer admit(t, root.Query("small", 0), 0)()
			admitted = true
		}()
		if synctest.Wait(); admitted || sort.MayGrow(0) {
			t.Fatal("the holder was not told to make room first")
		}
		sort.Close()
		if synctest.Wait(); !admitted {
			t.Error("the room was not used")
		}
	})
}

func TestAtTheHardLimitOneTaskWaitsAndTheLastFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root, _ := newTestRoot(t, 64<<20)
		x, y := root.Query("x", 0), root.Query("y", 0)
		defer x.Close()
		defer admit(t, x, 0)()
		defer admit(t, y, 0)()
		x.Alloc(30 << 20)
		y.Alloc(30 << 20)
		waited := make(chan error)
		go func() {
			_, err := x.TryAlloc(10 << 20)
			waited <- err
		}()
		synctest.Wait()
		if _, err := y.TryAlloc(10 << 20); err == nil {
			t.Fatal("the hard limit was passed")
		}
		if y.Close(); <-waited != nil {
			t.Error("the waiting task failed")
		}
	})
}

func TestCancellingEndsTheWait(t *testing.T) {
	root, _ := newTestRoot(t, 64<<20)
	defer admit(t, root.Query("a", 0), 0)()
	defer admit(t, root.Query("b", 0), 0)()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := root.Query("c", 0).Admit(Applicant{Ctx: ctx, Threads: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
