package parquet

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
)

// sparseShare is the share of codes, as one in so many, below which picking them singly beats unpacking all.
const sparseShare = 12

// values is a cursor over the values of a page, without its NULLs: either
// dictionary codes or, whatever their encoding was, plain values.
//
// Its methods pass over the next n values and return those at the ascending
// positions picks, or all if that is nil.
type values struct {
	coded bool
	codes hybrid
	// repeats marks codes with many repeated runs, which the unpacking kernel passes over fastest.
	repeats bool
	plain   []byte
	// width is the size of a plain value, or 0 if each follows its length.
	width int
}

func (v *values) skip(n int) (err error) {
	switch {
	case v.coded:
		return v.codes.pick(nil, nil, n)
	case v.width == 0:
		v.plain, err = skipStrings(v.plain, n)
	default:
		_, err = v.readPlain(nil, n, nil)
	}
	return err
}

// readCodes returns codes that are all below limit.
func (v *values) readCodes(a *vector.Arena, n int, picks []uint32, limit int) (codes []uint32, err error) {
	if picks != nil && len(picks)*sparseShare < n && !v.repeats {
		codes = memory.Make[uint32](a, len(picks))
		err = v.codes.pick(codes, picks, n)
	} else {
		codes = memory.Make[uint32](a, n)
		if err = v.codes.read(codes); picks != nil {
			// Ascending picks are never behind their place, so this can be done in place.
			simd.Gather(codes, codes, picks)
			codes = codes[:len(picks)]
		}
	}
	if err == nil && !simd.AllBelow(codes, int32(limit)) {
		err = errors.New("a code is outside the dictionary")
	}
	return codes, err
}

// readPlain returns stored values, or views of them if their sizes vary. Both may lie in the page.
func (v *values) readPlain(a *vector.Arena, n int, picks []uint32) ([]byte, error) {
	if v.width == 0 {
		views, err := v.readStrings(a, n, picks)
		return memory.Bytes(views), err
	}
	if n*v.width > len(v.plain) {
		return nil, errPageCutShort
	}
	all := v.plain[:n*v.width]
	if v.plain = v.plain[len(all):]; picks == nil {
		return all, nil
	}
	picked := a.Alloc(len(picks) * v.width)
	switch v.width {
	case 4:
		simd.Gather(memory.Cast[uint32](picked), memory.Cast[uint32](all), picks)
	case 8:
		simd.Gather(memory.Cast[uint64](picked), memory.Cast[uint64](all), picks)
	default:
		for i, pick := range picks {
			copy(picked[i*v.width:][:v.width], all[int(pick)*v.width:])
		}
	}
	return picked, nil
}

func (v *values) readStrings(a *vector.Arena, n int, picks []uint32) (views []vector.View, err error) {
	if picks == nil {
		views = memory.Make[vector.View](a, n)
		v.plain, err = viewStrings(views, v.plain)
		return views, err
	}
	views = memory.Make[vector.View](a, len(picks))
	rest, done := v.plain, 0
	for i, pick := range picks {
		if rest, err = skipStrings(rest, int(pick)-done); err != nil {
			return nil, err
		}
		if rest, err = viewStrings(views[i:i+1], rest); err != nil {
			return nil, err
		}
		done = int(pick) + 1
	}
	v.plain, err = skipStrings(rest, n-done)
	return views, err
}

// lengthAt reads a string's length, perhaps from the slack after src.
func lengthAt(src []byte, at int) int {
	return int(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), at))[:]))
}

func viewStrings(views []vector.View, src []byte) (rest []byte, err error) {
	at := 0
	for i := range views {
		end := at + 4 + lengthAt(src, at)
		if end > len(src) {
			return nil, errPageCutShort
		}
		views[i], at = vector.ViewOf(src[at+4:end]), end
	}
	return src[at:], nil
}

func skipStrings(src []byte, n int) (rest []byte, err error) {
	at := 0
	for range n {
		if at += 4 + lengthAt(src, at); at > len(src) {
			return nil, errPageCutShort
		}
	}
	return src[at:], nil
}
