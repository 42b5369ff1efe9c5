package keyed

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/zeebo/xxh3"

	"github.com/spillway-sql/spillway/storage/source"
)

// Action is what a Command does. The values are stored.
type Action uint8

// The actions.
const (
	// Stage keeps Changes out of sight until the write's Commit.
	Stage Action = iota
	// Commit makes the staged changes visible, and then Changes.
	Commit
	// Abandon forgets the staged changes.
	Abandon
	// Drop removes a collection for good.
	Drop
)

// Command is one step of a write. It is plain data.
type Command struct {
	Action Action
	// Epoch rises with each leader or run. No write outlives its epoch.
	Epoch, Write uint64
	Collection   string
	// Changes holds keys and documents in turn, each after its length. An empty document deletes.
	Changes []byte
	// Staged says that earlier commands belong to the write.
	Staged bool
	// Replace says that a Commit first removes all documents.
	Replace bool
}

// markEvery is about how many documents there are to a mark: a record for each key with a certain
// hash. Marks tell a range's size and where to cut it, and keeping them needs no reading.
const markEvery = 512

// batchBytes is the size at which a command, or a batch of records, is full.
const batchBytes = 256 << 10

func appendPiece[S string | []byte](dst []byte, piece S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(piece))), piece...)
}

func cutPiece(pieces []byte) (piece, rest []byte) {
	size, n := binary.Uvarint(pieces)
	return pieces[n:][:size], pieces[n:][size:]
}

// pairs iterates over keys and values that appendPiece has put in turn.
func pairs(pieces []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for len(pieces) > 0 {
			key, rest := cutPiece(pieces)
			value, rest := cutPiece(rest)
			if pieces = rest; !yield(key, value) {
				return
			}
		}
	}
}

// recordsOf returns the bounds of a collection's records of one kind. The lower starts their keys.
func recordsOf(kind, collection string) (lower, upper []byte) {
	return []byte(kind + collection + "\x00"), []byte(kind + collection + "\x01")
}

func stagedBy(epoch, write uint64) []byte {
	return slices.Concat([]byte(stagedRecord), number(epoch), number(write))
}

// batch gathers records, and keeps its first error.
type batch struct {
	*pebble.Batch
	key []byte
	err error
}

func (s *Store) newBatch() *batch { return &batch{Batch: s.db.NewBatch()} }

func (b *batch) check(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *batch) set(key, value []byte) { b.check(b.Set(key, value, nil)) }

func (b *batch) deleteRange(lower, upper []byte) { b.check(b.DeleteRange(lower, upper, nil)) }

func (b *batch) change(collection string, key, document []byte) {
	b.key = append(append(append(append(b.key[:0], documentRecord...), collection...), 0), key...)
	b.put(document, len(document) > 0)
	if xxh3.Hash(key)%markEvery == 0 {
		b.key[0] = markRecord[0]
		b.put(nil, len(document) > 0)
	}
}

func (b *batch) put(value []byte, exists bool) {
	if exists {
		b.set(b.key, value)
	} else {
		b.check(b.Delete(b.key, nil))
	}
}

// flushIfFull reports whether all is well.
func (b *batch) flushIfFull() bool {
	if b.err == nil && b.Len() >= batchBytes {
		b.err = b.Commit(pebble.NoSync)
		b.Reset()
	}
	return b.err == nil
}

func (b *batch) finish(how *pebble.WriteOptions) error {
	if b.err == nil {
		b.err = b.Commit(how)
	}
	return errors.Join(b.err, b.Close())
}

// Apply runs the command at an index of a log, unless the store has it already. Its
// effect is not synced to disk: after a crash, the log is to be applied again.
func (s *Store) Apply(index uint64, c Command) error {
	return s.change(context.Background(), func() error { return s.apply(index, c, pebble.NoSync) })
}

// change runs work, alone among changes. After a failure none runs, since half of a commit
// may be in place; opening the store again finishes that.
func (s *Store) change(ctx context.Context, work func() error) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.inUse.RUnlock()
	s.applying.Lock()
	defer s.applying.Unlock()
	if s.broken == nil {
		s.broken = source.WriteFailed(s.folder, work())
	}
	return s.broken
}

func (s *Store) apply(index uint64, c Command, how *pebble.WriteOptions) error {
	if index <= s.applied {
		return nil
	}
	b, staged := s.newBatch(), stagedBy(c.Epoch, c.Write)
	b.set([]byte(appliedRecord), number(index))
	if c.Epoch > s.epoch {
		// Deleting a range slows reads down, even if it is empty.
		b.check(each(s.db, stagedBy(0, 0), stagedBy(c.Epoch, 0), func(_, _ []byte) bool {
			b.deleteRange(stagedBy(0, 0), stagedBy(c.Epoch, 0))
			return false
		}))
	}
	if c.Replace || c.Action == Drop {
		b.deleteRange(recordsOf(documentRecord, c.Collection))
		b.deleteRange(recordsOf(markRecord, c.Collection))
	}
	changes := 0
	for key, document := range pairs(c.Changes) {
		if changes++; c.Action == Commit && !c.Staged {
			b.change(c.Collection, key, document)
		} else {
			b.key = append(append(b.key[:0], staged...), key...)
			b.set(b.key, document)
		}
	}
	switch {
	case c.Action == Abandon:
		b.deleteRange(staged, stagedBy(c.Epoch, c.Write+1))
	case c.Action == Drop:
		b.set([]byte(droppedRecord+c.Collection), nil)
	case c.Action == Commit && c.Staged:
		b.set([]byte(pendingRecord), append(staged, c.Collection...))
	}
	if err := b.finish(how); err != nil {
		return err
	}
	if s.applied, s.epoch = index, c.Epoch; c.Action == Stage || c.Action == Abandon {
		return nil
	}
	if c.Staged {
		if err := s.movePending(); err != nil {
			return err
		}
	}
	s.publish()
	s.noteChanges(c, changes)
	return nil
}

// movePending puts the changes of a committed write in place. It can be repeated,
// and meanwhile statements get the view from before the commit.
func (s *Store) movePending() error {
	var pending []byte
	if err := get(s.db, []byte(pendingRecord), func(value []byte) { pending = slices.Clone(value) }); err != nil || pending == nil {
		return err
	}
	epoch, write := binary.BigEndian.Uint64(pending[1:]), binary.BigEndian.Uint64(pending[9:])
	lower, upper := stagedBy(epoch, write), stagedBy(epoch, write+1)
	b, collection := s.newBatch(), string(pending[len(lower):])
	b.check(each(s.db, lower, upper, func(key, document []byte) bool {
		b.change(collection, key[len(lower):], document)
		return b.flushIfFull()
	}))
	b.deleteRange(lower, upper)
	b.check(b.Delete([]byte(pendingRecord), nil))
	return b.finish(pebble.NoSync)
}
