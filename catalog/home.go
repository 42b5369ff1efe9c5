package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// fileFormat is the version of a FileStore's file.
const fileFormat = 1

// FileStore is a Store and a Leases in a folder that processes may share. Its one
// file is replaced whole, so reading takes no lock and writes nothing.
type FileStore struct {
	folder, path string

	mu sync.Mutex
	// state is what file holds. While that is open, no later file can be taken for it.
	file  *os.File
	info  fs.FileInfo
	state *State
}

type storedState struct {
	Format int
	State
}

// NewFileStore returns the store in folder, which is made at the first commit.
func NewFileStore(folder string) *FileStore {
	return &FileStore{folder: folder, path: filepath.Join(folder, "entries.json")}
}

// Read implements Store.
func (f *FileStore) Read(context.Context) (*State, error) {
	now, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return &State{}, nil
	} else if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil || !os.SameFile(now, f.info) || now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime()) {
		if err := f.load(); err != nil {
			return nil, err
		}
	}
	return f.state, nil
}

func (f *FileStore) load() error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	var stored storedState
	info, err := file.Stat()
	if err == nil {
		if err = json.NewDecoder(file).Decode(&stored); err != nil {
			err = fmt.Errorf("the catalog %s is damaged: %w", f.path, err)
		} else if stored.Format != fileFormat {
			err = fmt.Errorf("the catalog %s is of version %d; this release of Spillway reads version %d", f.path, stored.Format, fileFormat)
		}
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	_ = f.file.Close() // nothing was written, and at first there is none
	f.file, f.info, f.state = file, info, &stored.State
	return nil
}

// Close closes the file that the store has open, if any.
func (f *FileStore) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, f.file = f.file.Close(), nil // nothing was written
}

// Commit implements Store.
func (f *FileStore) Commit(ctx context.Context, c Commit) error {
	unlock, err := lockFile(filepath.Join(f.folder, "lock"), unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer unlock()
	state, err := f.Read(ctx)
	if err != nil {
		return err
	}
	if state, err = state.Apply(c); err != nil {
		return err
	}
	encoded, err := json.Marshal(storedState{fileFormat, *state})
	if err != nil {
		return err
	}
	next, err := os.OpenFile(f.path+".next", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = next.Write(encoded)
	if err := errors.Join(err, next.Sync(), next.Close()); err != nil {
		return err
	}
	if err := os.Rename(next.Name(), f.path); err != nil {
		return err
	}
	folder, err := os.Open(f.folder)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// lockFile takes a lock that ends with its process, however that ends.
func lockFile(path string, how int) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(file.Fd()), how)
	}
	if unlock = func() { _ = file.Close() }; err != nil { // nothing was written
		unlock()
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return unlock, nil
}

func (f *FileStore) leasePath(id string) string { return filepath.Join(f.folder, "leases", id) }

// Share implements Leases.
func (f *FileStore) Share(id string) (release func(), err error) {
	return lockFile(f.leasePath(id), unix.LOCK_SH)
}

// IfIdle implements Leases.
func (f *FileStore) IfIdle(id string, work func() (last bool)) {
	if unlock, err := lockFile(f.leasePath(id), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		defer unlock()
		if work() {
			_ = os.Remove(f.leasePath(id)) // an empty file that stays does no harm
		}
	}
}
