package keyed

import (
	"context"
	"encoding/gob"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
)

// copyHeader starts a copy of a store. Chunks of records follow, the last of them empty.
type copyHeader struct {
	Version int
	Applied uint64
}

// Capture returns a function, for one call, that encodes the store as it is now, staged changes included.
// A later Capture ends its use.
func (s *Store) Capture() (write func(*gob.Encoder) error) {
	header := copyHeader{Version: formatVersion}
	var v *View
	var err error
	if s.exists() {
		err = s.change(context.Background(), func() error {
			v, header.Applied = s.newView(), s.applied
			s.replace(&s.captured, v)
			return nil
		})
	}
	return func(to *gob.Encoder) error {
		if err != nil {
			return err
		}
		if err := to.Encode(header); err != nil {
			return err
		}
		if v != nil {
			defer s.replace(&s.captured, nil)
			if err := v.encode(to); err != nil {
				return err
			}
		}
		return to.Encode([]byte{})
	}
}

func (v *View) encode(to *gob.Encoder) error {
	var chunk []byte
	for next := []byte(documentRecord); next != nil; {
		lower := next
		next, chunk = nil, chunk[:0]
		err := v.read(func() error {
			return each(v.snapshot, lower, nil, func(key, value []byte) bool {
				if len(chunk) >= batchBytes {
					next = append(next, key...)
				} else {
					chunk = appendPiece(appendPiece(chunk, key), value)
				}
				return next == nil
			})
		})
		if err == nil {
			err = to.Encode(chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Restore takes the state that Capture encoded, unless the store is already as far on.
func (s *Store) Restore(from *gob.Decoder) error {
	var header copyHeader
	if err := from.Decode(&header); err != nil {
		return err
	}
	if header.Version != formatVersion {
		return fmt.Errorf("the keyed tables have format version %d, and this release reads %d", header.Version, formatVersion)
	}
	if header.Applied == 0 {
		return readChunks(from, func([]byte) {})
	}
	if err := s.enter(context.Background()); err != nil {
		return err
	}
	defer s.inUse.RUnlock()
	s.applying.Lock()
	defer s.applying.Unlock()
	if s.applied >= header.Applied {
		return readChunks(from, func([]byte) {})
	}
	// The index comes last, so that a crash leaves a store which is restored again.
	b := s.newBatch()
	b.deleteRange([]byte(appliedRecord), []byte(versionRecord))
	b.check(readChunks(from, func(chunk []byte) {
		for key, value := range pairs(chunk) {
			b.set(key, value)
		}
		b.flushIfFull()
	}))
	b.set([]byte(appliedRecord), number(header.Applied))
	if s.broken = b.finish(pebble.Sync); s.broken != nil {
		return s.broken
	}
	s.applied = header.Applied
	s.publish()
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.sizes)
	return nil
}

func readChunks(from *gob.Decoder, use func(chunk []byte)) error {
	for chunk := []byte(nil); ; use(chunk) {
		if err := from.Decode(&chunk); err != nil || len(chunk) == 0 {
			return err
		}
	}
}
