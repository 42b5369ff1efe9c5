package keyed

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/memory"
)

var testTable = &catalog.Table{Name: "t", Keyed: &catalog.Keyed{Collection: "t"}}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T, folder string) *Store {
	log := slog.New(slog.DiscardHandler)
	s := NewStore(folder, memory.NewRoot(64<<20, log), log)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// recordingLog keeps the commands that it passes on.
type recordingLog struct {
	Alone
	commands []Command
}

func (l *recordingLog) Append(ctx context.Context, c Command) error {
	c.Changes = slices.Clone(c.Changes)
	l.commands = append(l.commands, c)
	return l.Alone.Append(ctx, c)
}

func numbered(count int, tag string) map[string]string {
	documents := map[string]string{}
	for i := range count {
		documents[fmt.Sprintf("%06d", i)] = fmt.Sprintf(`{"i":"%06d","tag":%q}`, i, tag)
	}
	return documents
}

func stage(t *testing.T, s *Store, log Log, documents map[string]string) *Write {
	w, err := s.Begin(t.Context(), log, testTable)
	check(t, err)
	for key, document := range documents {
		check(t, w.Put(t.Context(), key, []byte(document)))
	}
	return w
}

func commit(t *testing.T, s *Store, log Log, documents map[string]string) {
	w := stage(t, s, log, documents)
	defer w.Close()
	check(t, w.Commit(t.Context(), false))
}

func currentView(t *testing.T, s *Store) *View {
	v, err := s.View(t.Context())
	check(t, err)
	t.Cleanup(v.Release)
	return v
}

// expect reads a view in parts, as a scan does, and returns how many there were.
func expect(t *testing.T, v *View, want map[string]string) int {
	t.Helper()
	parts, err := v.Cut("t", Everything())
	check(t, err)
	var got []string
	var page Page
	for request := (Request{v.ID, "t", parts}); len(request.Ranges) > 0; request.Advance(&page) {
		check(t, v.store.Read(t.Context(), request, &page))
		for rest, document := page.Documents, []byte(nil); len(rest) > 0; got = append(got, string(document)) {
			document, rest = cutPiece(rest)
		}
	}
	if !slices.Equal(got, slices.Sorted(maps.Values(want))) {
		t.Fatalf("got %d documents that are not the %d expected", len(got), len(want))
	}
	return len(parts)
}

func stagedRecords(t *testing.T, s *Store) (n int) {
	check(t, each(s.db, []byte(stagedRecord), []byte(versionRecord), func(_, _ []byte) bool { n++; return true }))
	return n
}

func TestALargeWriteIsBoundedAndAppearsAtOnce(t *testing.T) {
	s, old, large := openStore(t, t.TempDir()), numbered(3, "old"), numbered(40_000, "new")
	log := &recordingLog{Alone: Alone{s}}
	commit(t, s, log, old)
	w := stage(t, s, log, large)
	defer w.Close()
	before := currentView(t, s)
	check(t, w.Commit(t.Context(), false))
	expect(t, before, old)
	after := currentView(t, s)
	if parts := expect(t, after, large); parts < 3 {
		t.Errorf("a scan has %d parts", parts)
	}
	if estimate, err := after.documents("t"); err != nil || estimate < 30_000 || estimate > 50_000 {
		t.Errorf("the estimate is %d, %v", estimate, err)
	}
	for _, c := range log.commands {
		if len(c.Changes) > batchBytes+100 {
			t.Errorf("a command has %d bytes", len(c.Changes))
		}
	}
	if n := stagedRecords(t, s); n > 0 {
		t.Errorf("%d staged records are left", n)
	}
}

func TestUnfinishedWritesLeaveNothing(t *testing.T) {
	folder, old := t.TempDir(), numbered(3, "old")
	s := openStore(t, folder)
	commit(t, s, Alone{s}, old)
	stage(t, s, Alone{s}, numbered(20_000, "abandoned")).Close()
	if n := stagedRecords(t, s); n > 0 {
		t.Errorf("%d staged records are left", n)
	}
	stage(t, s, Alone{s}, numbered(20_000, "interrupted"))
	check(t, s.Close())

	s = openStore(t, folder)
	commit(t, s, Alone{s}, nil)
	expect(t, currentView(t, s), old)
	if n := stagedRecords(t, s); n > 0 {
		t.Errorf("%d staged records outlive a restart", n)
	}
}

func TestAnInterruptedCommitIsFinished(t *testing.T) {
	folder, documents := t.TempDir(), numbered(20_000, "new")
	s := openStore(t, folder)
	w := stage(t, s, Alone{s}, documents)
	check(t, w.send(t.Context()))
	// The commit's first batch, and one document of those that follow.
	check(t, s.db.Set([]byte(pendingRecord), append(stagedBy(w.next.Epoch, w.next.Write), 't'), pebble.Sync))
	check(t, s.db.Set([]byte(documentRecord+"t\x00000000"), []byte(documents["000000"]), pebble.Sync))
	check(t, s.Close())
	expect(t, currentView(t, openStore(t, folder)), documents)
}

func TestCopiesAgree(t *testing.T) {
	leader, folder := openStore(t, t.TempDir()), t.TempDir()
	log, documents := &recordingLog{Alone: Alone{leader}}, numbered(20_000, "new")
	commit(t, leader, log, map[string]string{"gone": "{}"})
	commit(t, leader, log, map[string]string{"gone": ""})
	w := stage(t, leader, log, documents)
	defer w.Close()
	write := leader.Capture()
	check(t, w.Commit(t.Context(), false))
	var snapshot bytes.Buffer
	check(t, write(gob.NewEncoder(&snapshot)))

	// A follower lags, takes the snapshot from the middle of a write, and then restarts.
	follower := openStore(t, folder)
	check(t, follower.Apply(1, log.commands[0]))
	for range 2 {
		check(t, follower.Restore(gob.NewDecoder(bytes.NewReader(snapshot.Bytes()))))
		for i, c := range log.commands {
			check(t, follower.Apply(uint64(i+1), c))
		}
		expect(t, currentView(t, follower), documents)
		check(t, follower.Close())
		follower = openStore(t, folder)
	}
}

// cancelOnWrite is a log's output.
type cancelOnWrite struct {
	strings.Builder
	cancel context.CancelFunc
}

func (c *cancelOnWrite) Write(line []byte) (int, error) {
	c.cancel()
	return c.Builder.Write(line)
}

func TestASecondUserWaitsAndIsToldWhy(t *testing.T) {
	folder, documents := t.TempDir(), numbered(2, "first")
	first, second := openStore(t, folder), openStore(t, folder)
	commit(t, first, Alone{first}, documents)
	ctx, cancel := context.WithCancel(t.Context())
	told := &cancelOnWrite{cancel: cancel}
	second.log = slog.New(slog.NewTextHandler(told, nil))
	if _, err := second.View(ctx); !errors.Is(err, context.Canceled) || !strings.Contains(told.String(), "only one at a time") {
		t.Fatalf("got %v, and was told %q", err, told.String())
	}
	told.cancel = func() { check(t, first.Close()) }
	expect(t, currentView(t, second), documents)
}

func TestAnotherVersionIsRefused(t *testing.T) {
	folder := t.TempDir()
	s := openStore(t, folder)
	currentView(t, s)
	check(t, s.db.Set([]byte(versionRecord), number(formatVersion+1), pebble.Sync))
	check(t, s.Close())
	if _, err := openStore(t, folder).View(t.Context()); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("got %v", err)
	}
}
