package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/s3"
)

// Output is a file being written. Exactly one of Finish and Abandon ends it.
type Output interface {
	io.Writer
	// Finish makes the file whole and durable.
	Finish() error
	// Abandon removes it.
	Abandon()
}

// Create starts a file that does not exist yet, and the folders that it lies in.
// It may draw on budget until it ends.
func Create(budget *memory.Budget, path string) (Output, error) {
	if s3.Is(path) {
		upload, err := s3.Create(budget, path)
		if err != nil {
			return nil, WriteFailed(path, err)
		}
		return objectOutput{upload, path}, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, WriteFailed(path, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, WriteFailed(path, err)
	}
	return localOutput{file}, nil
}

type objectOutput struct {
	*s3.Upload
	path string
}

func (o objectOutput) Write(data []byte) (int, error) {
	n, err := o.Upload.Write(data)
	return n, WriteFailed(o.path, err)
}

func (o objectOutput) Finish() error { return WriteFailed(o.path, o.Upload.Finish()) }

type localOutput struct{ file *os.File }

func (o localOutput) Write(data []byte) (int, error) {
	n, err := o.file.Write(data)
	return n, WriteFailed(o.file.Name(), err)
}

func (o localOutput) Finish() error {
	return WriteFailed(o.file.Name(), errors.Join(o.file.Sync(), o.file.Close(), SyncFolder(filepath.Dir(o.file.Name()))))
}

func (o localOutput) Abandon() {
	// What stays behind lies in a scratch folder, which is removed later.
	_, _ = o.file.Close(), os.Remove(o.file.Name())
}

// Move gives a file another path, making folders as needed. It does nothing if
// there is no file at from, so that it can be repeated.
func Move(from, to string) error {
	if s3.Is(from) {
		return WriteFailed(to, s3.Move(from, to))
	}
	if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(to), 0o777)
	if err == nil {
		err = os.Rename(from, to)
	}
	if _, gone := os.Lstat(from); errors.Is(gone, fs.ErrNotExist) {
		return nil
	}
	return WriteFailed(to, err)
}

// BehindLink reports whether the way from root to the file at a relative path leads through a link.
func BehindLink(root, file string) bool {
	for folder := filepath.Dir(file); folder != "."; folder = filepath.Dir(folder) {
		if info, err := os.Lstat(root + "/" + folder); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// SyncFolder makes the names in a folder durable, if there is such a folder.
func SyncFolder(path string) error {
	if s3.Is(path) {
		return nil
	}
	folder, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return WriteFailed(path, err)
	}
	return WriteFailed(path, errors.Join(folder.Sync(), folder.Close()))
}

// RemoveAll removes a folder with all that is in it, if there is one.
func RemoveAll(path string) error {
	if s3.Is(path) {
		return WriteFailed(path, s3.RemoveAll(path))
	}
	return WriteFailed(path, os.RemoveAll(path))
}

// RemoveIfEmpty removes a folder that holds nothing.
func RemoveIfEmpty(folder string) {
	if !s3.Is(folder) {
		_ = unix.Rmdir(folder) // it is not empty, or it is gone
	}
}

// WriteFailed returns the error for a file that cannot be written; nil if cause is.
func WriteFailed(path string, cause error) error {
	if _, ok := errors.AsType[*sqlerr.Error](cause); ok || cause == nil {
		return cause
	}
	if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathError.Err
	}
	return sqlerr.New("TASK_WRITE_FAILED", "Cannot write %s: %v.", path, cause)
}
