// Package warehouse keeps stored tables: their entries in the catalog, and their folders.
//
// A table is the files in its folder, which other tools may read and add to. A
// write makes its files in a hidden scratch folder there, and takes effect through
// one catalog commit, which records the files to move in and those to move out.
// Whoever next meets that record, the writer or not, makes the moves before going on.
// Files that are moved out wait in the scratch folder, where running queries find them.
//
// Each statement holds a lease on the tables that it uses. The last to leave a
// table removes the scratch folder, and with it whatever failed writes left.
package warehouse

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage"
)

const (
	databases catalog.Kind[catalog.Database] = "database"
	// entries holds tables and views by their full names.
	entries catalog.Kind[entry] = "table"
	// orphans holds, by ID, the tables that have files but no name: dropped, or not yet created.
	orphans catalog.Kind[entry] = "orphan"
)

// entry is a table's definition, and the state of its files. Paths in it start from its folder.
type entry struct {
	catalog.Definition
	// ID is never used again, and outlasts a renaming.
	ID string
	// Folder is a managed table's, within the warehouse.
	Folder string `json:",omitzero"`
	// Revision counts the entry's changes, and Generation those of its rows.
	Revision, Generation int
	// Epoch numbers the scratch folder. It goes up before that is removed, which
	// fails a writer whose lease went unseen, as on a deposed leader.
	Epoch      int
	LastColumn int

	Pending *change `json:",omitzero"`
	// Vacated lists the folders from which files have gone to the scratch folder.
	Vacated []string `json:",omitzero"`
	Eras    []era    `json:",omitzero"`
	// Added holds the partitions that exist even without files, each with any LOCATION of its own.
	Added map[string]string `json:",omitzero"`
	// Detached lists an external table's dropped partitions, whose files remain.
	Detached []string `json:",omitzero"`
}

// era is the files that were there before an ALTER, and the columns that they have.
type era struct {
	Columns []catalog.Column
	Files   []string
}

// Warehouse is safe for concurrent use.
type Warehouse struct {
	// DropDocuments removes those of a keyed table. Without it there are no such tables.
	DropDocuments func(context.Context, *catalog.Table) error

	store   catalog.Store
	decoded catalog.Memo[entry]
	leases  catalog.Leases
	root    func() string
	log     *slog.Logger
}

// New returns the warehouse whose managed tables lie under root. If store is
// no catalog.Leases, all statements on it must run in this process.
func New(store catalog.Store, root func() string, log *slog.Logger) *Warehouse {
	leases, ok := store.(catalog.Leases)
	if !ok {
		leases = new(catalog.MemoryLeases)
	}
	return &Warehouse{store: store, leases: leases, root: root, log: log}
}

// Access is one statement's use of a warehouse, and a catalog.Databases. It is for one goroutine.
type Access struct {
	*Warehouse
	// decisive is for the one commit by which the statement takes effect, and ctx for all else.
	ctx, decisive context.Context
	env           *expr.Env
	// files reaches what SQL names by path.
	files *storage.Directory
	used  map[string]*use
	// dropped says that the statement has left an orphan.
	dropped bool
}

// use is a statement's lease on a table.
type use struct {
	name    string
	release func()
	// table is the one snapshot that the statement reads, of this generation.
	table      *catalog.Table
	generation int
	wrote      bool
}

// Open starts a statement's access, which must be closed once nothing reads or writes for it.
func (w *Warehouse) Open(ctx context.Context, env *expr.Env, files *storage.Directory) *Access {
	return &Access{Warehouse: w, ctx: ctx, decisive: ctx, env: env, files: files, used: map[string]*use{}}
}

// CommitUnder gives the context of the commit by which the statement takes effect,
// through which a store may recognise a statement that is sent twice.
func (a *Access) CommitUnder(ctx context.Context) { a.decisive = ctx }

func (a *Access) lease(e *entry) (*use, error) {
	if a.used[e.ID] == nil {
		release, err := a.leases.Share(e.ID)
		if err != nil {
			return nil, err
		}
		a.used[e.ID] = &use{name: e.FullName(), release: release}
	}
	return a.used[e.ID], nil
}

func (w *Warehouse) folder(e *entry) string {
	if e.Location != "" {
		return e.Location
	}
	return w.root() + "/" + e.Folder
}

func (w *Warehouse) scratch(e *entry, epoch int) string {
	return fmt.Sprintf("%s/_spillway-%s-%d", w.folder(e), e.ID, epoch)
}

func key(database, name string) string { return strings.ToLower(database + "." + name) }

// get returns an entry as it is now, or nil.
func (a *Access) get(name string) (*entry, error) {
	t, err := catalog.Begin(a.ctx, a.store)
	if err != nil {
		return nil, err
	}
	return entries.Get(t, name)
}

// peek is get for an entry that will not be changed.
func (a *Access) peek(name string) (*entry, error) {
	t, err := catalog.Begin(a.ctx, a.store)
	if err != nil {
		return nil, err
	}
	return a.decoded.Get(t, entries, name)
}

// moved reports whether e has changed since it was read.
func (a *Access) moved(e *entry) (bool, error) {
	now, err := a.peek(e.FullName())
	return err == nil && (now == nil || now.ID != e.ID || now.Revision != e.Revision), err
}

// update commits what edit does to an entry whose folder is as its last commit left it.
// edit gives a table another name by changing it, and drops it by clearing it.
func (a *Access) update(ctx context.Context, name string, edit func(*catalog.Transaction, *entry) error) error {
	return catalog.Update(ctx, a.store, func(t *catalog.Transaction) error {
		e, err := entries.Get(t, name)
		if err != nil {
			return err
		} else if e == nil {
			return sqlerr.New("TABLE_OR_VIEW_NOT_FOUND", "There is no table or view `%s`.", name)
		}
		before := *e
		if err = a.publish(e); err == nil {
			err = edit(t, e)
		}
		if err != nil {
			// Another's commit may have moved files while they were listed. If so this one conflicts, and is made again.
			if moved, _ := a.moved(&before); moved && a.ctx.Err() == nil {
				return entries.Put(t, name, &before)
			}
			return err
		}
		entries.Delete(t, name)
		if e.Revision++; e.Name == "" {
			return nil
		}
		return entries.Put(t, e.FullName(), e)
	})
}

// settle makes the moves that a table's last commit calls for.
func (a *Access) settle(name string) error {
	return a.update(a.ctx, name, func(*catalog.Transaction, *entry) error { return nil })
}
