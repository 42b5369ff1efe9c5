// Package spill keeps rows that may not fit in memory.
//
// A Spool is a partitioned, rewindable buffer of rows. It holds them as encoded
// blocks (see vector/codec) in pages of budgeted memory and, when memory is
// short, writes its pages to the worker's Store as a run: one Pebble sstable.
package spill

import (
	"errors"
	"path/filepath"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dustin/go-humanize"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// Failed is the condition of a run that cannot be written, or read back as it was written.
const Failed = "SPILL_FAILED"

// Store is a place for spilled runs: a worker's, or one query's part of that.
// It is safe for concurrent use.
type Store struct {
	*disks
	// quota bounds onDisk, unless it is 0.
	quota           int64
	onDisk, spilled atomic.Int64
}

// disks is what a worker's store shares with those of its queries.
type disks struct {
	fs   vfs.FS
	all  []*disk
	turn atomic.Uint32
	open openRuns
}

// OpenStore returns a store that spills to a folder of its own under each of
// homes, in turn. It removes the folders that dead processes left there.
func OpenStore(homes ...string) (*Store, error) { return OpenStoreOn(vfs.Default, homes...) }

// OpenStoreOn is OpenStore on another file system.
func OpenStoreOn(fs vfs.FS, homes ...string) (*Store, error) {
	if len(homes) == 0 {
		return nil, errors.New("a spill store needs a folder")
	}
	s := &Store{disks: &disks{fs: fs}}
	for _, home := range homes {
		root, err := filepath.Abs(filepath.Join(home, "spill"))
		if err != nil {
			return nil, err
		}
		d := &disk{fs: fs, root: root}
		d.removeOrphans()
		s.all = append(s.all, d)
	}
	return s, nil
}

// Part returns a store in the same folders that keeps its own counts, and may
// have quota bytes on disk; any number if that is 0. It must not be closed.
func (s *Store) Part(quota int64) *Store { return &Store{disks: s.disks, quota: quota} }

// OnDisk returns the size of the runs that the store has now.
func (s *Store) OnDisk() int64 { return s.onDisk.Load() }

// Spilled returns all the bytes that have left memory so far, before compression.
func (s *Store) Spilled() int64 { return s.spilled.Load() }

// charge counts n more bytes on disk, if the quota allows.
func (s *Store) charge(n int64) error {
	if total := s.onDisk.Add(n); s.quota > 0 && total > s.quota {
		s.onDisk.Add(-n)
		return sqlerr.New("SPILL_QUOTA_EXCEEDED", "The query needs more than %s of disk on one worker. Raise the workload's spill_quota, or its memory.",
			humanize.IBytes(uint64(s.quota)))
	}
	return nil
}

// Close removes the store's folders. Its spools must be closed first.
func (s *Store) Close() (err error) {
	for _, d := range s.all {
		err = errors.Join(err, d.close())
	}
	return err
}

func (d *disk) writeError(err error) error {
	return sqlerr.New(Failed, "Cannot write rows to %s: %v. Make room there, or change --spill-dirs or --memory.", d.root, err)
}

func readError(path string, err error) error {
	return sqlerr.New(Failed, "Cannot read rows back from %s: %v.", path, err)
}
