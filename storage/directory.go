package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage/s3"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector/types"
)

// Directory is a catalog.Resolver that offers each file or subfolder of a known
// format in a data folder as a table of its name. It is safe for concurrent use.
type Directory struct {
	root     string
	confined bool
	allowed  []string
	// env, if not nil, is the statement's, by which text becomes values.
	env  *expr.Env
	pace source.Pace
	// notices, if not nil, are the statement's.
	notices *notices
}

// NewDirectory returns the resolver for dataDir, which has no named tables if that is empty.
func NewDirectory(dataDir string) *Directory { return &Directory{root: dataDir} }

// candidate is an entry of the data folder that may be a table.
type candidate struct{ name, path string }

// candidates lists the entries whose names start with prefix, in any letter case.
func (d *Directory) candidates(prefix string) ([]candidate, error) {
	if d.root == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(d.root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, sqlerr.New("PATH_NOT_FOUND", "The data folder %s does not exist.", d.root)
	} else if err != nil {
		return nil, source.Failed(d.root, err)
	}
	var found []candidate
	for _, entry := range entries {
		if name := entry.Name(); !isHidden(name) && strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix)) {
			_, stem := formatByName(name)
			found = append(found, candidate{stem, filepath.Join(d.root, name)})
		}
	}
	return found, nil
}

// format returns the format of the candidate's first file that has one, or "".
func (c candidate) format() (format string, err error) {
	err = walk(c.path, func(path string, _ bool) bool {
		format, _ = formatByName(path)
		return format == ""
	})
	return format, err
}

// Table implements catalog.Resolver.
func (d *Directory) Table(name string) (*catalog.Table, error) {
	candidates, err := d.candidates(name)
	if err != nil {
		return nil, err
	}
	var table *catalog.Table
	var path string
	for _, c := range candidates {
		if !strings.EqualFold(c.name, name) {
			continue
		}
		switch format, err := c.format(); {
		case err != nil:
			return nil, err
		case format == "":
		case table != nil:
			return nil, sqlerr.New("AMBIGUOUS_REFERENCE", "Table `%s` could be %s or %s. Rename one of them.", name, path, c.path)
		default:
			table, path = &catalog.Table{Name: c.name, Format: format, Options: detecting()}, c.path
		}
	}
	if table == nil {
		return nil, nil
	}
	return d.load(table, []string{path})
}

// TableNames implements catalog.Resolver.
func (d *Directory) TableNames() ([]string, error) {
	candidates, err := d.candidates("")
	var names []string
	for _, c := range candidates {
		// An entry that cannot be listed is no table here; naming it gives the reason.
		if format, _ := c.format(); format != "" {
			names = append(names, c.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Path implements catalog.Resolver. path is a file, a folder or a glob.
func (d *Directory) Path(format, path string) (*catalog.Table, error) {
	if format = strings.ToLower(format); formats[format] == nil {
		return nil, nil
	}
	return d.Infer(&catalog.Table{Name: path, Format: format, Options: detecting()}, path)
}

func detecting() map[string]string { return map[string]string{source.DetectOption: "true"} }

// In returns d for one statement, which reads files on at most so many threads, or on all cores for 0.
func (d *Directory) In(ctx context.Context, env *expr.Env, threads int) *Directory {
	bound := *d
	bound.env, bound.pace, bound.notices = env, source.NewPace(ctx, env.Budget, cmp.Or(threads, runtime.GOMAXPROCS(0))), &notices{}
	return &bound
}

// Infer fills in the files at path, and their columns, for a table that has a format and options.
func (d *Directory) Infer(table *catalog.Table, path string) (*catalog.Table, error) {
	roots, err := d.expand(path)
	if err != nil {
		return nil, err
	} else if len(roots) == 0 {
		return nil, sqlerr.New("PATH_NOT_FOUND", "Path does not exist: %s.", path)
	}
	return d.load(table, roots)
}

// Locate returns a path in SQL as it is to be stored, if SQL may reach it.
func (d *Directory) Locate(path string) (string, error) {
	if s3.Is(path) {
		return d.locateObjects(path)
	}
	path = strings.TrimPrefix(path, "file:")
	if scheme, _, ok := strings.Cut(path, "://"); ok && !strings.Contains(scheme, "/") {
		return "", sqlerr.New("PATH_NOT_FOUND", "Paths that start with %s:// are not supported.", scheme)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", source.Failed(path, err)
	}
	return absolute, d.admitWritten(absolute)
}

// AdmitFolder checks that SQL may write in a folder, which need not exist.
func (d *Directory) AdmitFolder(path string) error { return d.admitWritten(path) }

// List returns the files at a location that Locate gave; none if nothing is there.
func (d *Directory) List(location string) (files []catalog.File, err error) {
	roots, err := d.expand(location)
	if err == nil {
		files, _, err = d.list(location, roots)
	}
	return files, err
}

// expand returns what a path or a glob names.
func (d *Directory) expand(path string) ([]string, error) {
	if s3.Is(path) {
		location, err := d.locateObjects(path)
		return []string{location}, err
	}
	roots := []string{strings.TrimPrefix(path, "file:")}
	if err := d.admitWritten(roots[0]); err != nil {
		return nil, err
	}
	if _, err := os.Stat(roots[0]); errors.Is(err, fs.ErrNotExist) {
		// A malformed pattern matches nothing.
		roots, _ = filepath.Glob(roots[0])
		roots = slices.DeleteFunc(roots, func(match string) bool { return isHidden(filepath.Base(match)) })
	}
	return roots, nil
}

// list returns the files of a table at or under roots, and the folder of each from its root.
func (d *Directory) list(table string, roots []string) (files []catalog.File, folders []string, err error) {
	if len(roots) == 1 && s3.Is(roots[0]) {
		return listObjects(roots[0])
	}
	var paths []string
	// Only a link can lead out of a root that is admitted.
	doubtful := map[string]bool{}
	for _, root := range roots {
		absolute, err := filepath.Abs(root)
		if err != nil {
			return nil, nil, source.Failed(root, err)
		}
		admitted := d.admitFile(table, absolute) == nil
		err = walk(absolute, func(path string, linked bool) bool {
			if linked || !admitted {
				doubtful[path] = true
			}
			paths, folders = append(paths, path), append(folders, FolderIn(absolute, path))
			return true
		})
		if err != nil {
			return nil, nil, err
		}
	}
	for _, path := range paths {
		if doubtful[path] {
			if err := d.admitFile(table, path); err != nil {
				return nil, nil, err
			}
		}
		file, err := source.Stat(path)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, file)
	}
	return files, folders, nil
}

// load fills in the files of a table from all that lie at or under roots, and its columns from them.
func (d *Directory) load(table *catalog.Table, roots []string) (*catalog.Table, error) {
	files, folders, err := d.list(table.Name, roots)
	if err != nil {
		return nil, err
	} else if len(files) == 0 {
		return nil, sqlerr.New("UNABLE_TO_INFER_SCHEMA", "There are no %s files in %s.", table.Format, table.Name)
	}
	if table.Files = files; d.env != nil {
		table.TimeZone = d.env.Settings.TimeZone
	}
	keys, err := discoverPartitions(d.env, table, folders)
	if err != nil {
		return nil, err
	}
	if err := d.inferColumns(table, keys != nil); err != nil {
		return nil, err
	}
	// A folder's name overrules a column of the same name.
	stored := slices.DeleteFunc(slices.Clone(table.Columns), func(f types.Field) bool { return locate(keys, []types.Field{f}, 0) != source.Absent })
	table.Columns, table.Partitioning = append(stored, keys...), len(keys)
	return table, nil
}

// walk calls visit on each regular file at or under root, in order of name and following links,
// until it returns false. linked says that the way from root has a link. The system's limit on links in a path ends a cycle.
func walk(root string, visit func(path string, linked bool) bool) error {
	type place struct {
		path   string
		kind   fs.FileMode
		linked bool
	}
	for pending := []place{{path: root, kind: fs.ModeSymlink}}; len(pending) > 0; {
		at := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; at.kind == fs.ModeSymlink {
			info, err := os.Stat(at.path)
			if err != nil {
				return source.Failed(at.path, err)
			}
			at.kind = info.Mode()
		}
		if at.kind.IsRegular() && !visit(at.path, at.linked) {
			break
		}
		if !at.kind.IsDir() {
			continue
		}
		entries, err := os.ReadDir(at.path)
		if err != nil {
			return source.Failed(at.path, err)
		}
		for _, entry := range slices.Backward(entries) {
			if !isHidden(entry.Name()) {
				pending = append(pending, place{filepath.Join(at.path, entry.Name()), entry.Type(), at.linked || entry.Type() == fs.ModeSymlink})
			}
		}
	}
	return nil
}

// isHidden follows Spark, for which a partition folder such as _k=1 is visible.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// formatByName returns the format that a file's name shows, or "", and the name without that ending.
func formatByName(name string) (format, stem string) {
	for format, f := range formats {
		for _, extension := range f.Extensions() {
			if cut := len(name) - len(extension); cut > 0 && strings.EqualFold(name[cut:], extension) {
				return format, name[:cut]
			}
		}
	}
	return "", name
}
