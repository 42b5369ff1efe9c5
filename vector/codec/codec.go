// Package codec turns rows into self-contained blocks of bytes, for spools,
// spilled runs and the network. Blocks may be laid end to end, and neighbours
// decode into one batch. The column types travel separately.
//
// A block is a header and then each column, all little-endian and padded to 8 bytes:
//
//	column  = tag, base, [validity], values, [string bytes], children
//	tag     = the bytes per value, and whether validity follows
//	values  = the numbers, or the lengths of strings, arrays and maps
//
// Integers of a small range are stored as narrow offsets from base.
package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	// version is the first byte of every block.
	version     = 1
	headerBytes = 24
	// hasValidity is a bit of a column's tag, whose low byte is the width.
	hasValidity = 1 << 8
)

// ErrDamaged is the error for bytes that are not blocks of the expected columns.
var ErrDamaged = errors.New("a block of rows is damaged")

// Header describes a block.
type Header struct {
	Rows int
	// Size is the block's length, a multiple of 8.
	Size int
	// Footprint is the memory that the rows take once copied to a vector.BatchBuilder.
	Footprint int
}

func (h Header) put(block []byte) {
	binary.LittleEndian.PutUint64(block, version|uint64(h.Rows)<<32)
	binary.LittleEndian.PutUint64(block[8:], uint64(h.Size))
	binary.LittleEndian.PutUint64(block[16:], uint64(h.Footprint))
}

// Peek returns the header of the first of blocks.
func Peek(blocks []byte) (Header, error) {
	if len(blocks) < headerBytes {
		return Header{}, ErrDamaged
	}
	if blocks[0] != version {
		return Header{}, fmt.Errorf("%w, or has format %d where this build reads %d", ErrDamaged, blocks[0], version)
	}
	h := Header{
		Rows:      int(binary.LittleEndian.Uint32(blocks[4:])),
		Size:      int(binary.LittleEndian.Uint64(blocks[8:])),
		Footprint: int(binary.LittleEndian.Uint64(blocks[16:])),
	}
	if h.Size < headerBytes || h.Size > len(blocks) || h.Size%8 != 0 || h.Footprint < 0 {
		return Header{}, ErrDamaged
	}
	return h, nil
}

// Cut returns the length of the first of blocks, and of as many after it as
// keep the total within rows and footprint.
func Cut(blocks []byte, rows, footprint int) (length int, err error) {
	for length < len(blocks) {
		h, err := Peek(blocks[length:])
		if err != nil {
			return 0, err
		}
		if rows, footprint = rows-h.Rows, footprint-h.Footprint; length > 0 && (rows < 0 || footprint < 0) {
			break
		}
		length += h.Size
	}
	return length, nil
}

func padded(n int) int { return (n + 7) &^ 7 }
