package storage

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage/s3"
)

// NewConfinedDirectory is NewDirectory for SQL from another process, which reaches
// only files that really lie under dataDir or one of roots, wherever links lead.
func NewConfinedDirectory(dataDir string, roots ...string) *Directory {
	allowed := slices.DeleteFunc(append([]string{dataDir}, roots...), func(root string) bool { return root == "" })
	return &Directory{root: dataDir, confined: true, allowed: allowed}
}

// admitWritten checks a path as it was written, which may be a glob or not exist,
// so that no error tells what exists elsewhere.
func (d *Directory) admitWritten(path string) error {
	if s3.Is(path) {
		_, err := d.locateObjects(path)
		return err
	}
	if !d.confined {
		return nil
	}
	if !d.allows(path) && !slices.ContainsFunc(d.allowed, func(root string) bool { return within(root, path) }) {
		return outside(path)
	}
	// filepath.Dir would take link/.. for nothing.
	for start := path; ; start, _ = filepath.Split(strings.TrimRight(start, "/")) {
		if resolved, err := filepath.EvalSymlinks(cmp.Or(start, ".")); err == nil && d.allows(resolved) {
			return nil
		} else if err == nil || start == "" {
			return outside(path)
		}
	}
}

// admitFile checks where a file of the named table really lies.
func (d *Directory) admitFile(table, path string) error {
	if !d.confined {
		return nil
	}
	if resolved, err := filepath.EvalSymlinks(path); err != nil || !d.allows(resolved) {
		return outside(table)
	}
	return nil
}

// allows reports whether path, read as text, is under the real place of an allowed folder.
func (d *Directory) allows(path string) bool {
	return slices.ContainsFunc(d.allowed, func(root string) bool {
		root, err := filepath.EvalSymlinks(root)
		return err == nil && within(root, path)
	})
}

func within(folder, path string) bool {
	folder, folderErr := filepath.Abs(folder)
	path, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(folder, path)
	return folderErr == nil && pathErr == nil && err == nil && filepath.IsLocal(relative)
}

func outside(name string) error {
	return sqlerr.New("PATH_NOT_ALLOWED", "`%s` leads outside the coordinator's --data and --allow folders, the only ones that remote SQL may reach.", name)
}
