package warehouse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/vector"
)

// Partitions lists, sorted, the folders of a table's partitions that match spec.
func (a *Access) Partitions(d *catalog.Definition, spec catalog.PartitionSpec) (folders []string, err error) {
	_, listErr := a.inspect(d.FullName(), func(e *entry, files []file) {
		if err = unchanged(d, e); err == nil {
			folders, err = a.matching(e, files, spec)
		}
	})
	if listErr != nil {
		return nil, listErr
	}
	return folders, err
}

func (a *Access) matching(e *entry, files []file, spec catalog.PartitionSpec) (folders []string, err error) {
	for _, f := range files {
		if !f.detached && spec.Matches(f.values) {
			folders = append(folders, f.partition)
		}
	}
	partitions := a.partitions(e)
	for folder := range e.Added {
		values, err := partitions.Of(folder)
		if err != nil {
			return nil, err
		} else if spec.Matches(values) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders), nil
}

// Partition is one partition: a value for every partitioning column, and perhaps a folder of its own.
type Partition struct {
	Spec     catalog.PartitionSpec
	Location string
}

func folderOf(e *entry, spec catalog.PartitionSpec) string {
	var texts []vector.Value
	var named []catalog.Column
	for i, value := range spec {
		if value != nil {
			texts, named = append(texts, value.Text), append(named, e.Keys()[i])
		}
	}
	return storage.PartitionFolder(catalog.Fields(named), texts)
}

// editFiles is update for a change to what d's files are, which it is given.
func (a *Access) editFiles(d *catalog.Definition, edit func(*entry, []file) error) error {
	var committed *entry
	err := a.update(a.decisive, d.FullName(), func(_ *catalog.Transaction, e *entry) error {
		if e.Keyed != nil {
			return sqlerr.New("INVALID_PARTITION_OPERATION", "`%s` is a keyed table, which has no partitions.", e.FullName())
		}
		u, err := a.lease(e)
		if err != nil {
			return err
		}
		files, err := a.list(e)
		if err := cmp.Or(unchanged(d, e), err); err != nil {
			return err
		}
		if e.Added == nil {
			e.Added = map[string]string{}
		}
		e.Generation++
		committed, e.Statistics, u.wrote = e, "", true
		return edit(e, files)
	})
	if err != nil || committed.Pending == nil {
		return err
	}
	return a.finish(committed)
}

// AddPartitions adds partitions. With lenient, some may exist already.
func (a *Access) AddPartitions(d *catalog.Definition, partitions []Partition, lenient bool) error {
	return a.editFiles(d, func(e *entry, files []file) error {
		for _, p := range partitions {
			folder := folderOf(e, p.Spec)
			// Files that another tool has put there are no reason to refuse, unless they lie elsewhere than is said.
			_, added := e.Added[folder]
			hasFiles := slices.ContainsFunc(files, func(f file) bool {
				return !f.detached && p.Spec.Matches(f.values) && (e.Location == "" || !strings.HasPrefix(f.Path, p.Location))
			})
			if added || hasFiles {
				if lenient {
					continue
				}
				return sqlerr.New("PARTITIONS_ALREADY_EXIST", "`%s` has the partition %s.", e.FullName(), folder)
			}
			if e.Added[folder] = p.Location; p.Location == "" {
				partitions := a.partitions(e)
				e.Detached = slices.DeleteFunc(e.Detached, func(detached string) bool {
					values, err := partitions.Of(detached)
					return err == nil && p.Spec.Matches(values)
				})
			}
		}
		return nil
	})
}

// DropPartitions removes the partitions that match any of specs, and a managed table's
// files in them. With lenient, a spec may match none.
func (a *Access) DropPartitions(d *catalog.Definition, specs []catalog.PartitionSpec, lenient bool) error {
	return a.editFiles(d, func(e *entry, files []file) error {
		var dropped []string
		for _, spec := range specs {
			folders, err := a.matching(e, files, spec)
			if err != nil {
				return err
			} else if len(folders) == 0 && !lenient {
				return sqlerr.New("PARTITIONS_NOT_FOUND", "`%s` has no partition %s.", e.FullName(), folderOf(e, spec))
			}
			dropped = append(dropped, folders...)
		}
		if e.Location == "" {
			return a.record(e, nil, "", Replacing{Matching: specs})
		}
		for _, f := range files {
			// A LOCATION within the table's folder would be listed with that.
			if lies := storage.FolderIn("", f.name); !f.foreign && lies != f.partition && slices.Contains(dropped, f.partition) && !slices.Contains(dropped, lies) {
				dropped = append(dropped, lies)
			}
		}
		for _, folder := range dropped {
			delete(e.Added, folder)
		}
		e.Detached = append(e.Detached, dropped...)
		return nil
	})
}

// Truncate removes the rows of the partitions that match spec, but not the partitions.
func (a *Access) Truncate(d *catalog.Definition, spec catalog.PartitionSpec) error {
	return a.editFiles(d, func(e *entry, files []file) error {
		if e.Location != "" {
			return sqlerr.New("UNSUPPORTED_FEATURE", "TRUNCATE is not allowed on `%s`, an external table. INSERT OVERWRITE is.", e.FullName())
		}
		folders, err := a.matching(e, files, spec)
		if err := cmp.Or(err, a.record(e, nil, "", Replacing{Matching: []catalog.PartitionSpec{spec}})); err != nil || e.Partitioning == 0 {
			return err
		}
		for _, folder := range folders {
			e.Added[folder] = ""
		}
		return nil
	})
}

// Repair takes back the dropped partitions whose files are still there.
func (a *Access) Repair(d *catalog.Definition) error {
	return a.editFiles(d, func(e *entry, _ []file) error {
		e.Detached = nil
		return nil
	})
}
