package warehouse

import (
	"cmp"
	"context"
	"slices"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage/keyed"
)

// defineKeyed checks a new keyed table, which has documents in place of a folder.
func (a *Access) defineKeyed(e *entry) error {
	if a.DropDocuments == nil {
		return sqlerr.New("UNSUPPORTED_FEATURE", "This coordinator has no home, and so no keyed tables.")
	} else if e.Location != "" || e.Partitioning > 0 {
		return sqlerr.New("UNSUPPORTED_FEATURE", "A keyed table has no partitions and no LOCATION. LOAD DATA brings in JSON files.")
	}
	id, err := keyed.FindID(catalog.Fields(e.Columns), e.Properties)
	e.Keyed = &catalog.Keyed{Collection: e.ID, ID: id}
	return cmp.Or(checkName(e.Name), err)
}

// alterKeyed checks that the documents still suit a table, and finds its id again.
func alterKeyed(before, e *entry) error {
	old := before.Columns[before.Keyed.ID]
	id, err := keyed.FindID(catalog.Fields(e.Columns), e.Properties)
	if err != nil {
		return err
	} else if now := e.Columns[id]; now.ID != old.ID || now.Type.IsIntegral() != old.Type.IsIntegral() {
		return sqlerr.New("NOT_SUPPORTED_CHANGE_COLUMN", "The id column of `%s` cannot change.", e.FullName())
	}
	for _, c := range e.Columns {
		if slices.ContainsFunc(before.Columns, func(was catalog.Column) bool { return was.ID == c.ID && was.Name != c.Name }) {
			return sqlerr.New("NOT_SUPPORTED_CHANGE_COLUMN", "A column of a keyed table cannot be renamed, since the documents keep their fields' names.")
		}
	}
	e.Keyed = &catalog.Keyed{Collection: e.ID, ID: id}
	return nil
}

// CreateKeyed adds a keyed table once fill has committed its documents.
func (a *Access) CreateKeyed(d *catalog.Definition, fill func(context.Context, *catalog.Definition) error) error {
	e, err := a.adopt(d)
	if err != nil {
		return err
	}
	a.dropped = true // unless all goes well
	if err := fill(a.ctx, &e.Definition); err != nil {
		return err
	}
	return catalog.Update(a.decisive, a.store, func(t *catalog.Transaction) error {
		if now, err := orphans.Get(t, e.ID); err != nil || now == nil || now.Epoch != e.Epoch {
			return cmp.Or(err, conflict(d, "taken over by another coordinator"))
		}
		orphans.Delete(t, e.ID)
		return cmp.Or(claim(t, e), entries.Put(t, e.FullName(), e))
	})
}
