package storage

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage/s3"
	"github.com/spillway-sql/spillway/storage/source"
)

// locateObjects is Locate for a path in S3, where there are no links to follow.
func (d *Directory) locateObjects(written string) (string, error) {
	location, err := s3.Clean(written)
	if err != nil {
		return "", sqlerr.New("PATH_NOT_FOUND", "`%s` is not a path: %v.", written, err)
	}
	under := func(root string) bool {
		clean, err := s3.Clean(root)
		return s3.Is(root) && err == nil && strings.HasPrefix(location+"/", clean+"/")
	}
	if d.confined && !slices.ContainsFunc(d.allowed, under) {
		return "", outside(written)
	}
	return location, nil
}

// listObjects returns the objects at or under a clean path or glob, and the folder of each from what matched.
func listObjects(location string) (files []catalog.File, folders []string, err error) {
	prefix := location + "/"
	if at := strings.IndexAny(location, "*?["); at >= 0 {
		prefix = location[:at]
	} else if file, err := s3.Stat(location); err == nil {
		return []catalog.File{file}, []string{""}, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, source.Failed(location, err)
	}
	found, err := s3.List(prefix)
	if err != nil {
		return nil, nil, source.Failed(location, err)
	}
	depth := strings.Count(location, "/") + 1
	for _, file := range found {
		names := strings.Split(file.Path, "/")
		if len(names) < depth {
			continue
		}
		root, visibleFrom := strings.Join(names[:depth], "/"), depth
		if root != location {
			if matches, _ := path.Match(location, root); !matches {
				continue
			}
			visibleFrom--
		}
		if !slices.ContainsFunc(names[visibleFrom:], isHidden) {
			files, folders = append(files, file), append(folders, FolderIn(root, file.Path))
		}
	}
	return files, folders, nil
}
