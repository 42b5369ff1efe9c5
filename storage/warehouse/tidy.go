package warehouse

import (
	"cmp"
	"context"
	"path"
	"time"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/storage/source"
)

// tidyingTime bounds the wait for the catalog once a statement is over.
const tidyingTime = 5 * time.Second

// Close gives up the statement's leases, and removes the files that nothing needs any more.
func (a *Access) Close() {
	if len(a.used) == 0 && !a.dropped {
		return
	}
	for _, u := range a.used {
		u.release()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.ctx), tidyingTime)
	defer cancel()
	a.ctx = ctx
	t, err := catalog.Begin(ctx, a.store)
	if err != nil {
		return // a later statement tidies
	}
	for id, u := range a.used {
		if e, _ := entries.Get(t, u.name); e != nil && e.ID == id && (u.wrote || e.Vacated != nil) {
			a.leases.IfIdle(id, func() bool { a.report(a.sweep(e)); return false })
		}
	}
	for _, id := range orphans.Names(t) {
		a.leases.IfIdle(id, func() bool { gone, err := a.sweepOrphan(id); a.report(err); return gone })
	}
}

func (a *Access) report(err error) {
	if err != nil {
		a.log.Warn("unused files were not removed", "cause", err)
	}
}

func (a *Access) sweep(idle *entry) error {
	var swept entry
	err := a.update(a.ctx, idle.FullName(), func(_ *catalog.Transaction, e *entry) error {
		if swept = *e; e.ID != idle.ID {
			return conflict(&idle.Definition, "dropped")
		}
		e.Vacated = nil
		a.endEpoch(e)
		return nil
	})
	if err != nil {
		return err
	}
	return a.removeScratch(&swept)
}

// endEpoch first removes the scratch folder of the epoch before, which would be forgotten.
// It is there if a sweep was cut short, or a task outlived its statement.
func (a *Access) endEpoch(e *entry) {
	if e.Keyed == nil {
		a.report(source.RemoveAll(a.scratch(e, e.Epoch-1)))
	}
	e.Epoch++
}

func (a *Access) removeScratch(e *entry) error {
	for _, folder := range e.Vacated {
		for ; folder != "" && folder != "."; folder = path.Dir(folder) {
			source.RemoveIfEmpty(a.folder(e) + "/" + folder)
		}
	}
	return source.RemoveAll(a.scratch(e, e.Epoch))
}

func (a *Access) sweepOrphan(id string) (gone bool, err error) {
	var swept *entry
	err = catalog.Update(a.ctx, a.store, func(t *catalog.Transaction) (err error) {
		// Documents may be out of reach while another run has them, for which only a statement that drops should wait.
		if swept, err = orphans.Get(t, id); swept == nil || swept.Keyed != nil && !a.dropped {
			swept = nil
			return err
		}
		// From here on it cannot be created.
		fenced := *swept
		a.endEpoch(&fenced)
		return orphans.Put(t, id, &fenced)
	})
	if err != nil || swept == nil {
		return false, err
	}
	var removeErr error
	if swept.Keyed != nil {
		if err := a.DropDocuments(a.ctx, swept.Table("")); err != nil {
			return false, err
		}
	} else if swept.Location == "" {
		removeErr = source.RemoveAll(a.folder(swept))
	} else {
		removeErr = a.removeScratch(swept)
	}
	// What cannot be removed is reported once, not tried by every later statement.
	err = catalog.Update(a.ctx, a.store, func(t *catalog.Transaction) error { orphans.Delete(t, id); return nil })
	return err == nil, cmp.Or(removeErr, err)
}
