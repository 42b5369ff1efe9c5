package spill

import (
	"errors"
	"sync"

	"github.com/klauspost/compress/s2"
)

const (
	// A value is stored compressed if that leaves at most a quarter. About there
	// compressing costs as much time as it saves in the page cache; see BenchmarkPack.
	worthwhileRatio = 4
	// After a value that did not shrink so far, this many are not tried.
	packRest = 63
)

var packBuffers = sync.Pool{New: func() any { return new([]byte) }}

// packer compresses one writer's values where that pays.
type packer struct{ resting int }

// pack returns value as it is, or else shorter, in scratch.
func (p *packer) pack(scratch *[]byte, value []byte) []byte {
	if p.resting > 0 {
		p.resting--
		return value
	}
	if *scratch = s2.Encode(*scratch, value); len(*scratch)*worthwhileRatio > len(value) {
		p.resting = packRest
		return value
	}
	return *scratch
}

// unpack undoes pack. dst has the value's own length.
func unpack(dst, stored []byte) error {
	if len(stored) == len(dst) {
		copy(dst, stored)
		return nil
	}
	if length, err := s2.DecodedLen(stored); err != nil || length != len(dst) {
		return errors.New("a page has the wrong length")
	}
	_, err := s2.Decode(dst, stored)
	return err
}
