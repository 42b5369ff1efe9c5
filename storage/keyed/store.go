// Package keyed keeps the JSON documents of keyed tables, all in one Pebble database.
//
// A Store changes only by Commands, so that copies of it which apply the same log
// stay the same. A Write turns a statement's rows into commands: any number that stage
// changes, then one that makes them visible. Statements read a View, which never changes.
package keyed

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"golang.org/x/sys/unix"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
)

// formatVersion stamps the database, and its copies in snapshots.
const formatVersion = 1

// The first byte of a record's key says what it is.
const (
	appliedRecord  = "a" // the index of the last command
	documentRecord = "d" // collection, 0, key: a document
	markRecord     = "m" // collection, 0, key: see markEvery
	pendingRecord  = "p" // the commit whose staged changes are being moved into place
	stagedRecord   = "s" // epoch, write, key: a document, or nothing for one to delete
	versionRecord  = "v" // formatVersion
	droppedRecord  = "x" // collection
)

const (
	// cacheBytes includes the memtables, for which Pebble makes room there.
	cacheBytes    = 10 << 20
	memtableBytes = 2 << 20
	// heapBytes is what an open database is charged. Without cgo, its memtables leave garbage.
	heapBytes = cacheBytes + 3*memtableBytes
	lockPoll  = 20 * time.Millisecond
)

var errClosed = errors.New("the store of keyed tables is closed")

// Store is the documents in one folder. It is opened at its first use, and is
// then this process's alone until Close. It is safe for concurrent use.
type Store struct {
	folder string
	budget *memory.Budget
	log    *slog.Logger

	// opening is held by the one caller that waits for the folder.
	opening chan struct{}
	// inUse is held shared around each use of db, which panics once it is closed.
	inUse  sync.RWMutex
	db     *pebble.DB
	lock   *os.File
	closed bool

	// applying guards the indexes, and orders commands.
	applying sync.Mutex
	applied  uint64
	broken   error
	// epoch is the latest seen, and firstIndex that of the first command since opening.
	epoch, firstIndex uint64

	mu                sync.Mutex
	current, captured *View
	views             map[uint64]*View
	sizes             map[string]size
	writers           map[string]chan struct{}
}

// NewStore returns the store in folder, without touching that.
func NewStore(folder string, budget *memory.Budget, log *slog.Logger) *Store {
	return &Store{
		folder: folder, budget: budget, log: log, opening: make(chan struct{}, 1),
		views: map[uint64]*View{}, sizes: map[string]size{}, writers: map[string]chan struct{}{},
	}
}

// exists reports whether the store has ever been used.
func (s *Store) exists() bool {
	_, err := os.Stat(s.folder)
	return !errors.Is(err, fs.ErrNotExist)
}

// enter opens the store if need be, and keeps it open until s.inUse.RUnlock.
func (s *Store) enter(ctx context.Context) error {
	for {
		s.inUse.RLock()
		db, closed := s.db, s.closed
		if db != nil {
			return nil
		}
		if s.inUse.RUnlock(); closed {
			return errClosed
		}
		if err := s.open(ctx); err != nil {
			return err
		}
	}
}

func (s *Store) open(ctx context.Context) error {
	select {
	case s.opening <- struct{}{}:
		defer func() { <-s.opening }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if s.isOpenOrClosed() {
		return nil
	}
	lock, err := s.awaitLock(ctx)
	if err != nil {
		return err
	}
	s.inUse.Lock()
	defer s.inUse.Unlock()
	if s.closed {
		return lock.Close()
	}
	if err := s.budget.Charge(heapBytes); err != nil {
		return errors.Join(err, lock.Close())
	}
	s.lock = lock
	if s.db, err = pebble.Open(s.folder, s.options()); err == nil {
		err = s.recover()
	}
	if err != nil {
		return sqlerr.New("FAILED_READ_FILE", "Cannot open the keyed tables in %s: %v.", s.folder, errors.Join(err, s.shut()))
	}
	return nil
}

func (s *Store) isOpenOrClosed() bool {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	return s.db != nil || s.closed
}

// awaitLock polls, since a blocking flock cannot be cancelled, and Pebble's own lock fails at once.
func (s *Store) awaitLock(ctx context.Context) (*os.File, error) {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(s.folder, "owner"), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for told := false; ; told = true {
		if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return lock, nil
		} else if !errors.Is(err, unix.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("locking %s: %w", lock.Name(), err), lock.Close())
		}
		if !told {
			s.log.Warn("waiting for another run to end: only one at a time can use the keyed tables of a home", "folder", s.folder)
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), lock.Close())
		}
	}
}

func (s *Store) options() *pebble.Options {
	options := &pebble.Options{
		FormatMajorVersion: pebble.FormatTableFormatV6, CacheSize: cacheBytes, MemTableSize: memtableBytes,
		MemTableStopWritesThreshold: 3, MaxOpenFiles: 256, Logger: logger{s.log},
		EventListener: &pebble.EventListener{
			// The read that met the damage fails; by default the process would.
			DataCorruption: func(info pebble.DataCorruptionInfo) {
				s.log.Error("a file of the keyed tables is damaged", "file", info.Path)
			},
		},
	}
	// The other levels follow this one.
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	return options
}

// recover checks the version, and finishes a commit that a crash interrupted.
func (s *Store) recover() error {
	switch version, err := readNumber(s.db, versionRecord); {
	case err != nil:
		return err
	case version == 0:
		if err := s.db.Set([]byte(versionRecord), number(formatVersion), pebble.Sync); err != nil {
			return err
		}
	case version != formatVersion:
		return fmt.Errorf("they have format version %d, and this release of Spillway reads version %d", version, formatVersion)
	}
	err := s.movePending()
	if err == nil {
		s.applied, err = readNumber(s.db, appliedRecord)
	}
	s.firstIndex = s.applied + 1
	s.publish()
	return err
}

// Close lets another process have the folder. Later uses, of views too, fail.
func (s *Store) Close() error {
	s.inUse.Lock()
	defer s.inUse.Unlock()
	s.closed = true
	return s.shut()
}

func (s *Store) shut() (err error) {
	if s.lock == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, view := range s.views {
		err = errors.Join(err, view.snapshot.Close())
		delete(s.views, id)
	}
	if s.db != nil {
		err = errors.Join(err, s.db.Close())
	}
	err = errors.Join(err, s.lock.Close())
	s.db, s.lock, s.current = nil, nil, nil
	s.budget.Refund(heapBytes)
	return err
}

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// get passes a record's value to use, if there is such a record.
func get(from pebble.Reader, key []byte, use func(value []byte)) error {
	value, closer, err := from.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	use(value)
	return closer.Close()
}

func readNumber(from pebble.Reader, key string) (n uint64, err error) {
	err = get(from, []byte(key), func(value []byte) { n = binary.BigEndian.Uint64(value) })
	return n, err
}

// each visits the records from one key up to another, until visit returns false.
func each(from pebble.Reader, lower, upper []byte, visit func(key, value []byte) bool) error {
	records, err := from.NewIter(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
	if err != nil {
		return err
	}
	for more := records.First(); more && visit(records.Key(), records.Value()); {
		more = records.Next()
	}
	return records.Close()
}

// logger is a pebble.Logger.
type logger struct{ log *slog.Logger }

func (logger) Infof(string, ...any) {}

func (l logger) Errorf(format string, args ...any) {
	l.log.Error("keyed tables: " + fmt.Sprintf(format, args...))
}

// Fatalf must not return.
func (l logger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	os.Exit(1)
}
