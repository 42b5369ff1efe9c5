// Package spill keeps rows that may not fit in memory.
//
// A Spool is a partitioned, rewindable buffer of rows. It holds them as encoded
// blocks (see vector/codec) in pages of budgeted memory and, when memory is
// short, writes its pages to the worker's Store as a run: one Pebble sstable.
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

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

const (
	// folderPrefix starts the name of a store's folder, and stamps its format.
	folderPrefix = "spill1-"
	lockSuffix   = ".lock"
	lockAttempts = 8
)

// Failed is the condition of a run that cannot be written, or read back as it was written.
const Failed = "SPILL_FAILED"

// Store is a worker's place for spilled runs. It is safe for concurrent use.
type Store struct {
	fs   vfs.FS
	root string
	open openRuns

	mu      sync.Mutex
	folder  string
	lock    io.Closer
	lastRun int
	closed  bool
}

// OpenStore returns a store that spills to a folder of its own under home, made
// at the first spill. It removes the folders that dead processes left there.
func OpenStore(home string) (*Store, error) { return OpenStoreOn(vfs.Default, home) }

// OpenStoreOn is OpenStore on another file system.
func OpenStoreOn(fs vfs.FS, home string) (*Store, error) {
	root, err := filepath.Abs(filepath.Join(home, "spill"))
	if err != nil {
		return nil, err
	}
	s := &Store{fs: fs, root: root}
	s.removeOrphans()
	return s, nil
}

// ownFolders holds the names of this process's folders. A process's file locks
// do not exclude itself, and trying one again would drop it.
var ownFolders sync.Map

// removeOrphans removes each folder whose lock is free. What it cannot remove is left for the next start.
func (s *Store) removeOrphans() {
	names, _ := s.fs.List(s.root)
	for _, name := range names {
		folder, isLock := strings.CutSuffix(name, lockSuffix)
		if _, own := ownFolders.Load(folder); own || !isLock || !strings.HasPrefix(folder, folderPrefix) {
			continue
		}
		if lock, err := s.fs.Lock(filepath.Join(s.root, name)); err == nil {
			_ = s.remove(filepath.Join(s.root, folder), lock)
		}
	}
}

// remove deletes a folder and then its lock, so that no folder is ever without one.
func (s *Store) remove(folder string, lock io.Closer) error {
	err := s.fs.RemoveAll(folder)
	if err == nil {
		err = s.fs.Remove(folder + lockSuffix)
	}
	return errors.Join(err, lock.Close())
}

// newPath returns the name for a run's file.
func (s *Store) newPath() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", errors.New("the spill store is closed")
	}
	if s.lock == nil {
		if err := s.makeFolder(); err != nil {
			return "", err
		}
	}
	s.lastRun++
	return filepath.Join(s.folder, fmt.Sprintf("%06d.sst", s.lastRun)), nil
}

func (s *Store) makeFolder() (err error) {
	if err := s.fs.MkdirAll(s.root, 0o700); err != nil {
		return err
	}
	// A starting process may take a lock file for an orphan's in the moment before it is locked.
	for range lockAttempts {
		name := folderPrefix + uuid.NewString()
		folder := filepath.Join(s.root, name)
		ownFolders.Store(name, true)
		var lock io.Closer
		if lock, err = s.fs.Lock(folder + lockSuffix); err == nil {
			if _, err = s.fs.Stat(folder + lockSuffix); err == nil {
				err = s.fs.MkdirAll(folder, 0o700)
			}
			if err == nil {
				s.folder, s.lock = folder, lock
				return nil
			}
			_ = s.remove(folder, lock) // err says what went wrong
		}
		ownFolders.Delete(name)
	}
	return err
}

// Close removes the store's folder. Its spools must be closed first.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	lock := s.lock
	if s.closed, s.lock = true, nil; lock == nil {
		return nil
	}
	defer ownFolders.Delete(filepath.Base(s.folder))
	return s.remove(s.folder, lock)
}

func (s *Store) writeError(err error) error {
	return sqlerr.New(Failed, "Cannot write rows to %s: %v. Make room there, or change --home or --memory.", s.root, err)
}

func readError(path string, err error) error {
	return sqlerr.New(Failed, "Cannot read rows back from %s: %v.", path, err)
}
