package source

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/s3"
)

// Output is a file being written. Exactly one of Finish and Abandon ends it.
type Output interface {
	io.Writer
	// Finish makes the file whole. It is durable once its Outputs has been waited for.
	Finish() error
	// Abandon removes it.
	Abandon()
}

// atOnce is how many requests for files wait for a disk or a store at one time.
const atOnce = 8

// Outputs makes files, and syncs those that are finished while the next are written. It is for one goroutine.
type Outputs struct{ syncs errgroup.Group }

// NewOutputs returns a maker of files, which must be waited for.
func NewOutputs() *Outputs {
	var o Outputs
	o.syncs.SetLimit(atOnce)
	return &o
}

// Wait returns once the contents of the finished files are durable. SyncFolder does that for their names.
func (o *Outputs) Wait() error { return o.syncs.Wait() }

// Create starts a file that does not exist yet, and the folders that it lies in.
// It may draw on budget until it ends.
func (o *Outputs) Create(budget *memory.Budget, path string) (Output, error) {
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
	return localOutput{file, &o.syncs}, nil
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

type localOutput struct {
	file  *os.File
	syncs *errgroup.Group
}

func (o localOutput) Write(data []byte) (int, error) {
	n, err := o.file.Write(data)
	return n, WriteFailed(o.file.Name(), err)
}

func (o localOutput) Finish() error {
	o.syncs.Go(func() error { return WriteFailed(o.file.Name(), errors.Join(o.file.Sync(), o.file.Close())) })
	return nil
}

func (o localOutput) Abandon() {
	// What stays behind lies in a scratch folder, which is removed later.
	_, _ = o.file.Close(), os.Remove(o.file.Name())
}

// Each calls do for all paths, several at a time, since it mostly waits. It returns the first error.
func Each(paths iter.Seq[string], do func(path string) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for path := range paths {
		group.Go(func() error { return do(path) })
	}
	return group.Wait()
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
