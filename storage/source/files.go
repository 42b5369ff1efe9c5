package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/s3"
)

// clockTick is longer than the step of file systems' clocks. A file changed
// this recently can change again without getting another time stamp.
const clockTick = 20 * time.Millisecond

// Stat returns the current version of the file at path.
func Stat(path string) (catalog.File, error) {
	if s3.Is(path) {
		file, err := s3.Stat(path)
		if err != nil {
			err = Failed(path, err)
		}
		return file, err
	}
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return catalog.File{}, Failed(path, err)
	}
	file := catalog.File{Path: path, Size: stat.Size, Version: stamp(&stat)}
	if now := time.Now(); now.Sub(time.Unix(stat.Ctim.Unix())).Abs() < clockTick {
		file.Version += fmt.Sprint(now.UnixNano())
	}
	return file, nil
}

// Settle reports whether Stat found any of files so new that it gave a version which it will not give again.
// If so, it first waits until that is over.
func Settle(files []catalog.File) bool {
	fresh := slices.ContainsFunc(files, func(f catalog.File) bool { return !s3.Is(f.Path) && !strings.HasSuffix(f.Version, ".") })
	if fresh {
		time.Sleep(clockTick)
	}
	return fresh
}

// stamp includes the change time, which tools that keep the modification time cannot set.
func stamp(stat *unix.Stat_t) string {
	return fmt.Sprintf("%x.%x.%x.", stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
}

// Contents is an open file.
type Contents interface {
	io.ReaderAt
	io.Closer
}

// Open opens a file, unless it has changed since it was listed.
func Open(file catalog.File) (Contents, error) {
	if s3.Is(file.Path) {
		return s3.Open(file), nil
	}
	opened, err := os.Open(file.Path)
	if err == nil {
		var stat unix.Stat_t
		if err = unix.Fstat(int(opened.Fd()), &stat); err == nil && strings.HasPrefix(file.Version, stamp(&stat)) {
			return opened, nil
		}
		_ = opened.Close() // nothing was written
	}
	// Moving changes a file's stamp, even while it is being opened, but this name is for one version alone.
	if retired, err := os.Open(file.Retired); err == nil {
		return retired, nil
	}
	return nil, Failed(file.Path, cmp.Or(err, errors.New("it changed while the query ran")))
}

// ReadAhead lets a file whose every read is slow keep more than is asked for, in budget, until it is closed.
func ReadAhead(contents Contents, budget *memory.Budget) {
	if object, ok := contents.(*s3.Object); ok {
		object.ReadAhead(budget)
	}
}

// Stream returns the bytes of a file from one offset up to another, for reading in order.
func Stream(contents Contents, from, to int64) io.ReadCloser {
	if object, ok := contents.(*s3.Object); ok {
		return object.Stream(from, to)
	}
	return io.NopCloser(io.NewSectionReader(contents, from, to-from))
}

// Failed returns the error for a file that cannot be read. place is its path,
// perhaps followed by a position in it.
func Failed(place string, cause error) error {
	if _, ok := errors.AsType[*sqlerr.Error](cause); ok {
		return cause
	}
	if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathError.Err
	}
	return sqlerr.New("FAILED_READ_FILE", "Cannot read %s: %v.", place, cause)
}
