package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
)

// change is the moves that a commit calls for.
type change struct {
	// In maps paths in the scratch folder to those in the table's, and Out files to their sizes.
	In  map[string]string `json:",omitzero"`
	Out map[string]int64  `json:",omitzero"`
}

// Write is the making of files for a table.
type Write struct {
	access *Access
	began  entry
	// creates says that the table is an orphan until the commit.
	creates bool
}

// Replacing says which of a table's rows a write replaces. The zero value is none.
type Replacing struct {
	// Matching replaces the partitions that match any of these; all of a table that has none.
	Matching []catalog.PartitionSpec
	// Written replaces the partitions that get rows.
	Written bool
	// IfAbsent makes the write do nothing if, when it commits, a partition of Matching exists.
	IfAbsent bool
}

func (r Replacing) any() bool { return r.Matching != nil || r.Written }

// Begin starts a write to a table.
func (a *Access) Begin(d *catalog.Definition) (*Write, error) {
	for {
		e, err := a.get(d.FullName())
		if err != nil {
			return nil, err
		}
		if err := unchanged(d, e); err != nil {
			return nil, err
		}
		// The epoch is to be read under the lease.
		if a.used[e.ID] != nil {
			return a.begin(e, false)
		}
		if _, err := a.lease(e); err != nil {
			return nil, err
		}
	}
}

func (a *Access) begin(e *entry, creates bool) (*Write, error) {
	if strings.ContainsAny(e.Location, "*?[") {
		return nil, sqlerr.New("UNSUPPORTED_INSERT", "The location of `%s` is a pattern, not a folder.", e.FullName())
	}
	if err := a.directory(e).AdmitFolder(a.folder(e)); err != nil {
		return nil, err
	}
	a.used[e.ID].wrote = true
	return &Write{a, *e, creates}, nil
}

// unchanged checks that e is still the table for which a statement was planned.
func unchanged(d *catalog.Definition, e *entry) error {
	if e == nil || e.Format != d.Format || e.Partitioning != d.Partitioning || !maps.Equal(e.Options, d.Options) || !slices.EqualFunc(e.Columns, d.Columns, sameColumn) {
		return conflict(d, "altered or dropped")
	}
	return nil
}

func conflict(d *catalog.Definition, how string) error {
	return sqlerr.New("CONCURRENT_WRITE", "`%s` was %s while the statement ran, which changed nothing. Run it again.", d.FullName(), how)
}

// Folder returns where the files are to be made.
func (w *Write) Folder() string { return w.access.scratch(&w.began, w.began.Epoch) }

// Commit makes files part of the table, all at once. Each is given as its partition's
// folder followed by its name, and lies directly in Folder.
func (w *Write) Commit(made []string, replacing Replacing) error {
	a, began := w.access, &w.began
	format, err := storage.FormatOf(began.Table(a.env.Settings.TimeZone))
	if err != nil {
		return err
	}
	if len(made) == 0 && began.Location != "" && began.Partitioning == 0 && (w.creates || replacing.any()) {
		// Other tools learn the columns from it.
		made = []string{newID()}
		if err := w.writeEmpty(format, made[0]); err != nil {
			return err
		}
	}
	if err := w.check(made); err != nil {
		return err
	}
	record := func(e *entry) error {
		if e.ID != began.ID || e.Epoch != began.Epoch {
			return conflict(&began.Definition, "dropped, or taken over by another coordinator,")
		}
		if u := a.used[e.ID]; u.table != nil && u.generation != e.Generation && replacing.any() {
			return conflict(&began.Definition, "written to")
		}
		if replacing.IfAbsent {
			if err := a.requireAbsent(e, replacing.Matching); err != nil {
				return err
			}
		}
		return cmp.Or(unchanged(&began.Definition, e), a.record(e, made, format.Suffix(), replacing))
	}
	if w.creates {
		err = catalog.Update(a.decisive, a.store, func(t *catalog.Transaction) error {
			e, err := orphans.Get(t, began.ID)
			if err != nil || e == nil {
				return cmp.Or(err, conflict(&began.Definition, "dropped"))
			}
			orphans.Delete(t, e.ID)
			return cmp.Or(record(e), claim(t, e), entries.Put(t, e.FullName(), e))
		})
	} else {
		err = a.update(a.decisive, began.FullName(), func(_ *catalog.Transaction, e *entry) error { return record(e) })
	}
	if errors.Is(err, errPresent) {
		return nil
	} else if err != nil {
		return err
	}
	return a.finish(began)
}

var errPresent = errors.New("the partition exists")

func (a *Access) requireAbsent(e *entry, specs []catalog.PartitionSpec) error {
	files, err := a.list(e)
	if err != nil {
		return err
	}
	for _, spec := range specs {
		if folders, err := a.matching(e, files, spec); err != nil || len(folders) > 0 {
			return cmp.Or(err, errPresent)
		}
	}
	return nil
}

// finish makes a committed change's moves, even for a statement that is cancelled meanwhile.
func (a *Access) finish(committed *entry) error {
	a.ctx = context.WithoutCancel(a.ctx)
	err := a.settle(committed.FullName())
	if err == nil {
		return nil
	}
	if now, readErr := a.get(committed.FullName()); readErr != nil || now == nil || now.Pending == nil || a.publish(now) == nil {
		return nil // the catalog is out of reach, or the table is gone; the commit stands
	}
	return fmt.Errorf("the change to %s is committed, and will be completed when the table is next used: %w", committed.FullName(), err)
}

func (w *Write) writeEmpty(format source.Format, name string) error {
	budget := w.access.env.Budget.Child("file", 0)
	defer budget.Close()
	outputs := source.NewOutputs()
	out, err := outputs.Create(budget, w.Folder()+"/"+name)
	if err != nil {
		return err
	}
	encoder, err := format.NewWriter(budget, 0, out)
	if err == nil {
		err = encoder.Finish(vector.NewArena(budget))
	}
	if err != nil {
		out.Abandon()
		return err
	}
	return cmp.Or(out.Finish(), outputs.Wait())
}

// check makes sure that the files are there, durably, and may go where they are to.
func (w *Write) check(made []string) error {
	a, began := w.access, &w.began
	err := source.Each(slices.Values(made), func(name string) error {
		if _, err := source.Stat(w.Folder() + "/" + path.Base(name)); err != nil {
			return sqlerr.New("TASK_WRITE_FAILED", "A file written for `%s` is not in %s. Every node must share that folder.", began.FullName(), w.Folder())
		}
		return a.directory(began).AdmitFolder(a.folder(began) + "/" + storage.FolderIn("", name))
	})
	if err != nil || len(made) == 0 {
		return err
	}
	folders := []string{w.Folder(), a.folder(began)}
	if began.Location == "" {
		folders = append(folders, a.root())
	}
	return source.Each(slices.Values(folders), source.SyncFolder)
}

// record puts in e the change that adds files and replaces others.
func (a *Access) record(e *entry, made []string, suffix string, replacing Replacing) error {
	e.Generation++
	e.Pending, e.Statistics = &change{In: map[string]string{}, Out: map[string]int64{}}, ""
	partitions, written := a.partitions(e), map[string]bool{}
	for _, name := range made {
		folder := storage.FolderIn("", name)
		e.Pending.In[path.Base(name)] = path.Join(folder, fmt.Sprintf("part-%05d-%s%s", e.Generation, path.Base(name), suffix))
		e.Detached = slices.DeleteFunc(e.Detached, func(detached string) bool { return detached == folder })
		values, err := partitions.Of(folder)
		if err != nil {
			return err
		}
		written[fmt.Sprintf("%#v", values)] = true
	}
	if !replacing.any() {
		return nil
	}
	if e.Location != "" && strings.HasPrefix(a.root()+"/", strings.TrimSuffix(e.Location, "/")+"/") {
		return sqlerr.New("UNSUPPORTED_OVERWRITE", "The location of `%s` holds the warehouse, and so other tables.", e.FullName())
	}
	replaced := func(values []vector.Value) bool {
		return slices.ContainsFunc(replacing.Matching, func(spec catalog.PartitionSpec) bool { return spec.Matches(values) }) ||
			replacing.Written && written[fmt.Sprintf("%#v", values)]
	}
	files, err := a.list(e)
	if err != nil {
		return err
	}
	for _, f := range files {
		if replaced(f.values) && !f.foreign {
			e.Pending.Out[f.name], e.Vacated = f.Size, append(e.Vacated, storage.FolderIn("", f.name))
		}
	}
	slices.Sort(e.Vacated)
	e.Vacated = slices.Compact(e.Vacated)
	for name := range e.Pending.Out {
		if !utf8.ValidString(name) || source.BehindLink(a.folder(e), name) {
			return sqlerr.New("UNSUPPORTED_OVERWRITE", "%q in `%s` cannot be removed: it lies in a linked folder, or its name is not UTF-8. Remove the link, or rename the file.", name, e.FullName())
		}
	}
	for folder := range e.Added {
		if values, err := partitions.Of(folder); err == nil && replaced(values) {
			delete(e.Added, folder)
		}
	}
	for i := range e.Eras {
		e.Eras[i].Files = slices.DeleteFunc(e.Eras[i].Files, func(name string) bool { _, out := e.Pending.Out[name]; return out })
	}
	e.Eras = slices.DeleteFunc(e.Eras, func(e era) bool { return len(e.Files) == 0 })
	return nil
}

// publish makes e's pending moves. Any number may do so at once, or again.
func (w *Warehouse) publish(e *entry) error {
	if e.Pending == nil {
		return nil
	}
	folder, in, out := w.folder(e), e.Pending.In, e.Pending.Out
	err := source.Each(maps.Keys(out), func(name string) error { return source.Move(folder+"/"+name, w.retired(e, name, out[name])) })
	if err == nil {
		err = source.Each(maps.Keys(in), func(name string) error { return source.Move(w.scratch(e, e.Epoch)+"/"+name, folder+"/"+in[name]) })
	}
	if err != nil {
		return err
	}
	e.Pending = nil
	return syncFolders(folder, slices.AppendSeq(slices.Collect(maps.Keys(out)), maps.Values(in)))
}

// syncFolders makes durable the folders on the way from root to each of some files.
func syncFolders(root string, files []string) error {
	folders := map[string]bool{}
	for _, name := range files {
		for folder := path.Dir(name); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	return source.Each(maps.Keys(folders), func(folder string) error { return source.SyncFolder(root + "/" + folder) })
}
