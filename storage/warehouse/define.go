package warehouse

import (
	"cmp"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage"
)

// AlreadyExists is the condition of an error for a name that is taken.
const AlreadyExists = "TABLE_OR_VIEW_ALREADY_EXISTS"

func newID() string { return strings.ToLower(rand.Text()[:16]) }

func checkName(name string) error {
	if valid, _ := regexp.MatchString(`^\w{1,128}$`, name); !valid {
		return sqlerr.New("INVALID_SCHEMA_OR_RELATION_NAME", "`%s` is no name for a table, a function or a database: use up to 128 letters, digits and underscores.", name)
	}
	return nil
}

// Names implements catalog.Databases.
func (a *Access) Names(database string) ([]string, error) {
	t, err := catalog.Begin(a.ctx, a.store)
	if err != nil {
		return nil, err
	}
	return namesIn(t, entries, database), nil
}

// Definition returns a table's or a view's definition, or nil, and the folder of a table.
func (a *Access) Definition(database, name string) (d *catalog.Definition, folder string, err error) {
	e, err := a.get(key(database, name))
	if e == nil {
		return nil, "", err
	}
	if e.Keyed == nil {
		folder = a.folder(e)
	}
	return &e.Definition, folder, nil
}

// claim checks that e's name is free, and keeps its database from being dropped meanwhile.
func claim(t *catalog.Transaction, e *entry) error {
	if err := holdDatabase(t, e.Database); err != nil {
		return err
	}
	if existing, err := entries.Get(t, e.FullName()); err != nil || existing != nil {
		return cmp.Or[error](err, sqlerr.New(AlreadyExists, "`%s` exists. Choose another name, drop it, or use IF NOT EXISTS.", e.FullName()))
	}
	return checkName(e.Name)
}

// newEntry numbers the columns of d.
func (a *Access) newEntry(d *catalog.Definition) (*entry, error) {
	for i := range d.Columns {
		d.Columns[i].ID = i + 1
	}
	e := &entry{Definition: *d, ID: newID(), LastColumn: len(d.Columns)}
	if d.View != nil {
		return e, nil
	} else if d.Format == catalog.KeyedFormat {
		return e, a.defineKeyed(e)
	}
	if d.Location == "" {
		if e.Folder = d.Database + "." + d.Name + "-" + e.ID; a.root() == "" {
			return nil, sqlerr.New("UNSUPPORTED_FEATURE", "This coordinator has no warehouse, so a table needs a LOCATION.")
		}
	}
	_, err := storage.FormatOf(d.Table(a.env.Settings.TimeZone))
	return e, cmp.Or(checkName(d.Name), err)
}

// Create adds a table or a view. With replace, a view takes the place of another.
func (a *Access) Create(d *catalog.Definition, replace bool) error {
	e, err := a.newEntry(d)
	if err != nil {
		return err
	}
	return catalog.Update(a.decisive, a.store, func(t *catalog.Transaction) error {
		if old, _ := entries.Get(t, e.FullName()); replace && old != nil {
			if old.View == nil {
				return sqlerr.New("EXPECT_VIEW_NOT_TABLE", "`%s` is a table, which no view can replace.", e.FullName())
			}
			entries.Delete(t, e.FullName())
		}
		return cmp.Or(claim(t, e), entries.Put(t, e.FullName(), e))
	})
}

// BeginCreate starts a write whose commit also creates the table.
func (a *Access) BeginCreate(d *catalog.Definition) (*Write, error) {
	e, err := a.adopt(d)
	if err != nil {
		return nil, err
	}
	return a.begin(e, true)
}

// adopt records a table that is yet to be filled as an orphan, on which the statement has a lease.
func (a *Access) adopt(d *catalog.Definition) (*entry, error) {
	e, err := a.newEntry(d)
	if err != nil {
		return nil, err
	}
	if e.Keyed == nil {
		if files, err := a.list(e); err != nil || len(files) > 0 {
			return nil, cmp.Or[error](err, sqlerr.New("LOCATION_ALREADY_EXISTS", "%s holds files. CREATE TABLE AS needs an empty folder.", e.Location))
		}
	}
	if _, err := a.lease(e); err != nil {
		return nil, err
	}
	return e, catalog.Update(a.ctx, a.store, func(t *catalog.Transaction) error { return cmp.Or(claim(t, e), orphans.Put(t, e.ID, e)) })
}

// Drop removes a table or a view. A managed table's files go once nothing reads them.
func (a *Access) Drop(d *catalog.Definition) error {
	return a.update(a.decisive, d.FullName(), func(t *catalog.Transaction, e *entry) error {
		err := cmp.Or(unchanged(d, e), a.orphan(t, e))
		e.Name = ""
		return err
	})
}

func (a *Access) orphan(t *catalog.Transaction, e *entry) error {
	if e.View != nil {
		return nil
	}
	a.dropped = true
	return orphans.Put(t, e.ID, e)
}

// Alter commits what edit does to a definition, its name included. A new column has the ID 0.
func (a *Access) Alter(d *catalog.Definition, edit func(*catalog.Definition) error) error {
	return a.update(a.decisive, d.FullName(), func(t *catalog.Transaction, e *entry) error {
		before := *e
		e.Columns = slices.Clone(e.Columns)
		if err := edit(&e.Definition); err != nil {
			return err
		}
		for i := range e.Columns {
			if e.Columns[i].ID == 0 {
				e.LastColumn++
				e.Columns[i].ID = e.LastColumn
			}
		}
		if e.FullName() != before.FullName() {
			return claim(t, e)
		} else if e.View != nil {
			return nil
		} else if e.Keyed != nil {
			return alterKeyed(&before, e)
		}
		if _, err := storage.FormatOf(e.Table(a.env.Settings.TimeZone)); err != nil {
			return err
		}
		// Other tools' files may well hold a column that is added at the end.
		old, now := before.Stored(), e.Stored()
		if (len(now) == len(old) || len(now) > len(old) && e.Location != "") && slices.EqualFunc(old, now[:len(old)], sameColumn) {
			return nil
		}
		return a.endEra(e, old)
	})
}

func sameColumn(c, k catalog.Column) bool {
	return c.ID == k.ID && c.Name == k.Name && c.Type.Equal(k.Type.Type)
}

// endEra notes that the files which no era has yet hold the given columns.
func (a *Access) endEra(e *entry, columns []catalog.Column) error {
	files, err := a.list(e)
	older, ended := map[string]bool{}, era{Columns: columns}
	for _, era := range e.Eras {
		for _, name := range era.Files {
			older[name] = true
		}
	}
	for _, f := range files {
		if !older[f.name] {
			ended.Files = append(ended.Files, f.name)
		}
	}
	if len(ended.Files) > 0 {
		e.Eras = append(e.Eras, ended)
	}
	return err
}
