package storage

import (
	"path/filepath"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// NewConfinedDirectory is NewDirectory for SQL from another process, which reaches
// only files under dataDir. A link that leads out of it is refused too.
func NewConfinedDirectory(dataDir string) *Directory {
	return &Directory{root: dataDir, confined: true}
}

// admitWritten checks a path as it was written, before the system is asked
// about it, so that no error tells what exists elsewhere.
func (d *Directory) admitWritten(path string) error {
	if !d.confined {
		return nil
	}
	if root, _ := filepath.EvalSymlinks(d.root); d.root != "" && (within(d.root, path) || root != "" && within(root, path)) {
		return nil
	}
	return outside(path)
}

// admitFile checks where a file of the named table really lies.
func (d *Directory) admitFile(table, path string) error {
	if !d.confined {
		return nil
	}
	root, rootErr := filepath.EvalSymlinks(d.root)
	path, pathErr := filepath.EvalSymlinks(path)
	if rootErr != nil || pathErr != nil || !within(root, path) {
		return outside(table)
	}
	return nil
}

func within(folder, path string) bool {
	folder, folderErr := filepath.Abs(folder)
	path, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(folder, path)
	return folderErr == nil && pathErr == nil && err == nil && filepath.IsLocal(relative)
}

func outside(name string) error {
	return sqlerr.New("PATH_NOT_ALLOWED", "`%s` leads outside the coordinator's --data folder, the only one that remote SQL may read.", name)
}
