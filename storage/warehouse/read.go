package warehouse

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/vector"
)

// Find implements catalog.Databases.
func (a *Access) Find(database, name string) (*catalog.Definition, *catalog.Table, error) {
	var table *catalog.Table
	e, err := a.inspect(key(database, name), func(e *entry, files []file) {
		u := a.used[e.ID]
		if u.table == nil {
			u.table, u.generation = a.snapshot(e, files), e.Generation
		}
		table = u.table
	})
	if e == nil {
		return nil, nil, err
	} else if e.Keyed != nil {
		table = e.Table(a.env.Settings.TimeZone)
	}
	return &e.Definition, table, err
}

// inspect returns an entry or nil, and calls see with a table's files as they were at one moment.
func (a *Access) inspect(name string, see func(*entry, []file)) (*entry, error) {
	for a.ctx.Err() == nil {
		e, err := a.peek(name)
		if e == nil || e.View != nil || e.Keyed != nil {
			return e, err
		}
		if _, err := a.lease(e); err != nil {
			return nil, err
		}
		if e.Pending != nil {
			if err := a.settle(name); err != nil {
				return nil, err
			}
			continue
		}
		files, listErr := a.list(e)
		if moved, err := a.moved(e); err != nil {
			return nil, err
		} else if moved {
			continue
		}
		if listErr == nil {
			see(e, files)
		}
		return e, listErr
	}
	return nil, a.ctx.Err()
}

// file is one of a table's files.
type file struct {
	catalog.File
	// name is its path from the table's folder, or its whole path if it is foreign: outside that.
	name    string
	foreign bool
	// partition is the folder that gives it its values.
	partition string
	values    []vector.Value
	detached  bool
}

func (a *Access) partitions(e *entry) *storage.Partitions {
	return storage.NewPartitions(a.env, catalog.Fields(e.Keys()))
}

// directory returns what may reach a table's files. SQL did not choose a managed table's folder.
func (a *Access) directory(e *entry) *storage.Directory {
	if e.Location == "" {
		return storage.NewDirectory("")
	}
	return a.files
}

func (a *Access) list(e *entry) (files []file, err error) {
	folder, partitions, seen := a.folder(e), a.partitions(e), map[string]bool{}
	add := func(from *storage.Directory, location, partition string) error {
		found, err := from.List(location)
		for i := 0; i < len(found) && err == nil; i++ {
			name, inside := strings.CutPrefix(found[i].Path, folder+"/")
			f := file{File: found[i], name: name, foreign: !inside, partition: partition}
			if seen[name] {
				continue
			}
			if seen[name] = true; partition == "" && e.Partitioning > 0 {
				f.partition = storage.FolderIn(folder, f.Path)
				f.detached = slices.Contains(e.Detached, f.partition)
			}
			f.values, err = partitions.Of(f.partition)
			files = append(files, f)
		}
		return err
	}
	for _, partition := range slices.Sorted(maps.Keys(e.Added)) {
		if location := e.Added[partition]; location != "" {
			if err := add(a.files, location, partition); err != nil {
				return nil, err
			}
		}
	}
	err = add(a.directory(e), folder, "")
	return files, err
}

// retired returns where a file goes when it is replaced.
func (w *Warehouse) retired(e *entry, name string, size int64) string {
	return fmt.Sprintf("%s/%x-%d", w.scratch(e, e.Epoch), xxh3.HashString128(name).Bytes(), size)
}

func (a *Access) snapshot(e *entry, files []file) *catalog.Table {
	table, layouts := e.Table(a.env.Settings.TimeZone), map[string]int{}
	for i, era := range e.Eras {
		table.Layouts = append(table.Layouts, era.layout(e.Stored()))
		for _, name := range era.Files {
			layouts[name] = i + 1
		}
	}
	for _, f := range files {
		if !f.detached {
			f.Retired = a.retired(e, f.name, f.Size)
			table.Files = append(table.Files, f.File)
			table.Details = append(table.Details, catalog.Detail{Partition: f.values, Layout: layouts[f.name]})
		}
	}
	return table
}

func (e era) layout(today []catalog.Column) catalog.Layout {
	layout, then := catalog.Layout{Columns: catalog.Fields(e.Columns)}, map[int]string{}
	for _, c := range e.Columns {
		then[c.ID] = c.Name
	}
	for _, c := range today {
		// A column added since is looked for too, unless its name then meant another.
		name, had := then[c.ID]
		if !had && catalog.ColumnNamed(e.Columns, c.Name) < 0 {
			name = c.Name
		}
		layout.Names = append(layout.Names, name)
	}
	return layout
}
