package warehouse_test

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/storage/warehouse"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture is an external table t. Each access to it is as from another process, whose leases only a FileStore sees.
type fixture struct {
	*testing.T
	store  catalog.Store
	folder string
	table  *catalog.Definition
}

func newFixture(t *testing.T, store catalog.Store) *fixture {
	f := &fixture{T: t, store: store, folder: t.TempDir()}
	f.table = &catalog.Definition{
		Database: "default", Name: "t", Format: "parquet", Location: f.folder, Columns: []catalog.Column{{Name: "a", Type: catalog.Type{Type: types.Int}}},
	}
	must(t, f.open(store).Create(f.table, false))
	a := f.open(store)
	defer a.Close()
	must(t, f.stage(a, "old").Commit([]string{"old"}, warehouse.Replacing{}))
	return f
}

func (f *fixture) open(store catalog.Store) *warehouse.Access {
	env := &expr.Env{Settings: settings.Default(), Budget: vectortest.Budget(f.T, 16<<20)}
	return warehouse.New(store, func() string { return "" }, slog.New(slog.DiscardHandler)).Open(f.Context(), env, storage.NewDirectory(""))
}

// stage begins a write of files that hold their own names.
func (f *fixture) stage(a *warehouse.Access, names ...string) *warehouse.Write {
	w, err := a.Begin(f.table)
	must(f.T, err)
	must(f.T, os.MkdirAll(w.Folder(), 0o700))
	for _, name := range names {
		must(f.T, os.WriteFile(filepath.Join(w.Folder(), name), []byte(name), 0o600))
	}
	return w
}

func (f *fixture) expectRead(table *catalog.Table, want ...string) {
	f.Helper()
	var got []string
	for _, file := range table.Files {
		contents, err := source.Open(file)
		must(f.T, err)
		text := make([]byte, file.Size)
		_, err = contents.ReadAt(text, 0)
		must(f.T, errors.Join(err, contents.Close()))
		got = append(got, string(text))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		f.Errorf("the table holds %q, want %q", got, want)
	}
}

func (f *fixture) find(a *warehouse.Access) *catalog.Table {
	_, table, err := a.Find("default", "t")
	must(f.T, err)
	return table
}

func (f *fixture) expect(want ...string) {
	f.Helper()
	a := f.open(f.store)
	defer a.Close()
	f.expectRead(f.find(a), want...)
}

func (f *fixture) expectFiles(want int) {
	f.Helper()
	var found []string
	must(f.T, filepath.WalkDir(f.folder, func(path string, _ fs.DirEntry, err error) error {
		found = append(found, path)
		return err
	}))
	if len(found[1:]) != want {
		f.Errorf("the folder holds %q, want %d files", found[1:], want)
	}
}

func expectConflict(t *testing.T, err error) {
	t.Helper()
	if err == nil || sqlerr.From(err).Condition != "CONCURRENT_WRITE" {
		t.Errorf("got %v, want a conflict", err)
	}
}

var everything = warehouse.Replacing{Matching: []catalog.PartitionSpec{{}}}

func TestOnlyOneOfTwoWritesIfAbsentCounts(t *testing.T) {
	f := newFixture(t, catalog.NewFileStore(t.TempDir()))
	emptying, first, second := f.open(f.store), f.open(f.store), f.open(f.store)
	must(t, f.stage(emptying).Commit(nil, everything))
	emptying.Close()
	files, err := filepath.Glob(f.folder + "/part-*")
	must(t, err)
	must(t, os.Remove(files[0])) // it only tells the columns
	ifAbsent := warehouse.Replacing{Matching: everything.Matching, IfAbsent: true}
	x, y := f.stage(first, "first"), f.stage(second, "second")
	must(t, x.Commit([]string{"first"}, ifAbsent))
	must(t, y.Commit([]string{"second"}, ifAbsent))
	first.Close()
	second.Close()
	f.expect("first")
	f.expectFiles(1)
}

// dying is the store of a process that dies in its first commit, before or after that is applied.
type dying struct {
	catalog.Store
	applies bool
}

func (d dying) Commit(ctx context.Context, c catalog.Commit) error {
	if d.applies {
		if err := d.Store.Commit(ctx, c); err != nil {
			return err
		}
	}
	return errors.New("killed")
}

func TestKilledWriteIsAllOrNothing(t *testing.T) {
	for name, c := range map[string]struct {
		applies bool
		want    []string
	}{"before the commit": {false, []string{"old"}}, "after the commit": {true, []string{"x", "y"}}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, new(catalog.MemoryStore))
			if f.stage(f.open(dying{f.store, c.applies}), "x", "y", "lost attempt").Commit([]string{"x", "y"}, everything) == nil {
				t.Fatal("the write outlived its process")
			}
			f.expect(c.want...)
			a := f.open(f.store)
			must(t, f.stage(a, "z").Commit([]string{"z"}, warehouse.Replacing{}))
			a.Close()
			f.expect(append(c.want, "z")...)
			f.expectFiles(len(c.want) + 1)
		})
	}
}

func TestKilledSweepsLeaveNothingForGood(t *testing.T) {
	f := newFixture(t, new(catalog.MemoryStore))
	for range 3 {
		killed := f.open(dying{f.store, true})
		f.stage(killed, "lost attempt")
		killed.Close()
	}
	a := f.open(f.store)
	f.stage(a)
	a.Close()
	f.expectFiles(1)
}

func TestReplacedFilesLastWhileTheyAreRead(t *testing.T) {
	f := newFixture(t, catalog.NewFileStore(t.TempDir()))
	reader, writer := f.open(f.store), f.open(f.store)
	before := f.find(reader)
	must(t, f.stage(writer, "new").Commit([]string{"new"}, everything))
	writer.Close()
	f.expect("new")
	f.expectRead(before, "old")
	reader.Close()
	f.expectFiles(1)
}

func TestOverwriteThatReadItsTableLosesNoInsert(t *testing.T) {
	f := newFixture(t, catalog.NewFileStore(t.TempDir()))
	overwriter, inserter := f.open(f.store), f.open(f.store)
	f.find(overwriter)
	overwrite := f.stage(overwriter, "derived")
	must(t, f.stage(inserter, "more").Commit([]string{"more"}, warehouse.Replacing{}))
	inserter.Close()
	expectConflict(t, overwrite.Commit([]string{"derived"}, everything))
	overwriter.Close()
	f.expect("more", "old")
	f.expectFiles(2)
}

func TestWriterWhoseLeaseWentUnseenCannotCommit(t *testing.T) {
	f := newFixture(t, new(catalog.MemoryStore))
	deposed, leader := f.open(f.store), f.open(f.store)
	late := f.stage(deposed)
	must(t, f.stage(leader, "new").Commit([]string{"new"}, warehouse.Replacing{}))
	leader.Close()
	expectConflict(t, late.Commit(nil, everything))
	f.expect("new", "old")
}

// overtaken is a store in which first runs just before the first commit.
type overtaken struct {
	catalog.Store
	first func()
}

func (o overtaken) Commit(ctx context.Context, c catalog.Commit) error {
	o.first()
	return o.Store.Commit(ctx, c)
}

func TestADatabaseThatGainsAFunctionIsNotDropped(t *testing.T) {
	f := newFixture(t, catalog.NewFileStore(t.TempDir()))
	must(t, f.open(f.store).CreateDatabase(catalog.Database{Name: "d"}))
	create := sync.OnceFunc(func() {
		must(t, f.open(f.store).CreateFunction(&catalog.Function{Database: "d", Name: "f", Returns: catalog.Type{Type: types.Int}}, false))
	})
	if err := f.open(overtaken{f.store, create}).DropDatabase("d", false); err == nil || sqlerr.From(err).Condition != "SCHEMA_NOT_EMPTY" {
		t.Errorf("got %v, want SCHEMA_NOT_EMPTY", err)
	}
}

func TestAFileThatIsRetiredAsItIsOpenedIsRead(t *testing.T) {
	f := newFixture(t, catalog.NewFileStore(t.TempDir()))
	a := f.open(f.store)
	defer a.Close()
	table := f.find(a)
	// Like a move between the opening and the check of the stamp, a link changes the stamp and gives the file both names.
	file := &table.Files[0]
	must(t, errors.Join(os.MkdirAll(filepath.Dir(file.Retired), 0o700), os.Link(file.Path, file.Retired)))
	file.Version = "before the move"
	f.expectRead(table, "old")
}
