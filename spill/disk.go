package spill

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"
)

const (
	// folderPrefix starts the name of a store's folder, and stamps its format.
	folderPrefix = "spill1-"
	lockSuffix   = ".lock"
	lockAttempts = 8
)

// disk is a store's own folder under one root, made at the first spill.
type disk struct {
	fs   vfs.FS
	root string

	mu      sync.Mutex
	folder  string
	lock    io.Closer
	lastRun int
	closed  bool
}

// ownFolders holds the names of this process's folders. A process's file locks
// do not exclude itself, and trying one again would drop it.
var ownFolders sync.Map

// removeOrphans removes each folder whose lock is free. What it cannot remove is left for the next start.
func (d *disk) removeOrphans() {
	names, _ := d.fs.List(d.root)
	for _, name := range names {
		folder, isLock := strings.CutSuffix(name, lockSuffix)
		if _, own := ownFolders.Load(folder); own || !isLock || !strings.HasPrefix(folder, folderPrefix) {
			continue
		}
		if lock, err := d.fs.Lock(filepath.Join(d.root, name)); err == nil {
			_ = d.remove(filepath.Join(d.root, folder), lock)
		}
	}
}

// remove deletes a folder and then its lock, so that no folder is ever without one.
func (d *disk) remove(folder string, lock io.Closer) error {
	err := d.fs.RemoveAll(folder)
	if err == nil {
		err = d.fs.Remove(folder + lockSuffix)
	}
	return errors.Join(err, lock.Close())
}

// newPath returns the name for a run's file.
func (d *disk) newPath() (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return "", errors.New("the spill store is closed")
	}
	if d.lock == nil {
		if err := d.makeFolder(); err != nil {
			return "", err
		}
	}
	d.lastRun++
	return filepath.Join(d.folder, fmt.Sprintf("%06d.sst", d.lastRun)), nil
}

func (d *disk) makeFolder() (err error) {
	if err := d.fs.MkdirAll(d.root, 0o700); err != nil {
		return err
	}
	// A starting process may take a lock file for an orphan's in the moment before it is locked.
	for range lockAttempts {
		name := folderPrefix + uuid.NewString()
		folder := filepath.Join(d.root, name)
		ownFolders.Store(name, true)
		var lock io.Closer
		if lock, err = d.fs.Lock(folder + lockSuffix); err == nil {
			if _, err = d.fs.Stat(folder + lockSuffix); err == nil {
				err = d.fs.MkdirAll(folder, 0o700)
			}
			if err == nil {
				d.folder, d.lock = folder, lock
				return nil
			}
			_ = d.remove(folder, lock) // err says what went wrong
		}
		ownFolders.Delete(name)
	}
	return err
}

func (d *disk) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	lock := d.lock
	if d.closed, d.lock = true, nil; lock == nil {
		return nil
	}
	defer ownFolders.Delete(filepath.Base(d.folder))
	return d.remove(d.folder, lock)
}
