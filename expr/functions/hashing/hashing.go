// Package hashing declares the hash, digest and encryption functions.
package hashing

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

const family declare.Family = "Hash"

const seed = 42

func init() {
	family.Function("hash(value[, ...])", "Spark's 32-bit Murmur3 hash of the values.", coerce.Returns(types.Int, coerce.NoMaps),
		kernel.Stateful(func() kernel.Compiler { return hashRows[int32](murmur{}) }), declare.Safe, declare.SeesNulls)
	family.Function("xxhash64(value[, ...])", "Spark's 64-bit xxHash of the values.", coerce.Returns(types.BigInt, coerce.NoMaps),
		kernel.Stateful(func() kernel.Compiler { return hashRows[int64](&xx{}) }), declare.Safe, declare.SeesNulls)

	ofBinary := coerce.Returns(types.String, coerce.Binary)
	family.Function("md5(data)", "The MD5 digest of data, in hexadecimal.", ofBinary, kernel.UnaryRow(md5Of), declare.Safe)
	family.Function("sha1(data)", "The SHA-1 digest of data, in hexadecimal.", ofBinary, kernel.UnaryRow(sha1Of), declare.Safe, declare.Alias("sha"))
	family.Function("sha2(data, bits)", "The SHA-2 digest of data with 224, 256 (or 0), 384 or 512 bits, in hexadecimal. NULL for any other size.",
		coerce.Returns(types.String, coerce.Binary, coerce.Int), kernel.BinaryRow(sha2Of), declare.Safe)
	family.Function("crc32(data)", "The CRC-32 checksum of data.", coerce.Returns(types.BigInt, coerce.Binary),
		kernel.Unary(func(data string) int64 { return int64(crc32.ChecksumIEEE(kernel.AsBytes(data))) }), declare.Safe)
}

func hexOf(r *kernel.Row, sum []byte) vector.View {
	return vector.ViewOf(hex.AppendEncode(r.Arena.AllocPacked(2 * len(sum))[:0], sum))
}

func md5Of(r *kernel.Row, data vector.View) vector.View {
	sum := md5.Sum(data.Bytes())
	return hexOf(r, sum[:])
}

func sha1Of(r *kernel.Row, data vector.View) vector.View {
	sum := sha1.Sum(data.Bytes())
	return hexOf(r, sum[:])
}

func sha2Of(r *kernel.Row, data vector.View, size int32) vector.View {
	switch size {
	case 224:
		sum := sha256.Sum224(data.Bytes())
		return hexOf(r, sum[:])
	case 0, 256:
		sum := sha256.Sum256(data.Bytes())
		return hexOf(r, sum[:])
	case 384:
		sum := sha512.Sum384(data.Bytes())
		return hexOf(r, sum[:])
	case 512:
		sum := sha512.Sum512(data.Bytes())
		return hexOf(r, sum[:])
	}
	r.Null()
	return vector.View{}
}

// hasher is a seeded hash of bytes.
type hasher interface {
	sum(data []byte, seed uint64) uint64
}

// chain hashes each value with the hash so far as its seed, skipping NULLs.
type chain struct {
	hasher
	scratch [17]byte
}

func hashRows[T int32 | int64](h hasher) kernel.Compiler {
	c := chain{hasher: h}
	return kernel.RowsWithNulls(func(_ *kernel.Row, args []*vector.Vector, i int) T { return T(c.row(args, i, seed)) })
}

func (c *chain) row(columns []*vector.Vector, i int, h uint64) uint64 {
	for _, v := range columns {
		if v.Valid.IsValid(i) {
			h = c.value(v, i, h)
		}
	}
	return h
}

func (c *chain) word(n uint64, size int, h uint64) uint64 {
	binary.LittleEndian.PutUint64(c.scratch[:], n)
	return c.sum(c.scratch[:size], h)
}

// Java has one NaN of each size, and Spark hashes -0.0 as 0.0.
const (
	nan32 = 0x7FC00000
	nan64 = 0x7FF8000000000000
)

func (c *chain) value(v *vector.Vector, i int, h uint64) uint64 {
	switch v.Physical {
	case types.Int8:
		return c.word(uint64(kernel.At[int8](v, i)), 4, h)
	case types.Int16:
		return c.word(uint64(kernel.At[int16](v, i)), 4, h)
	case types.Int32:
		return c.word(uint64(kernel.At[int32](v, i)), 4, h)
	case types.Int64:
		return c.word(kernel.At[uint64](v, i), 8, h)
	case types.Float32:
		if x := kernel.At[float32](v, i); !math.IsNaN(float64(x)) {
			return c.word(uint64(math.Float32bits(x+0)), 4, h)
		}
		return c.word(nan32, 4, h)
	case types.Float64:
		if x := kernel.At[float64](v, i); !math.IsNaN(x) {
			return c.word(math.Float64bits(x+0), 8, h)
		}
		return c.word(nan64, 8, h)
	case types.Views:
		return c.sum(vector.Values[vector.View](v)[i].Bytes(), h)
	case types.Fields:
		return c.row(v.Children, i, h)
	case types.Spans:
		span := kernel.At[vector.Span](v, i)
		for k := range span.Len {
			h = c.row(v.Children, int(span.Offset+k), h)
		}
		return h
	}
	x := kernel.At[decimal.Int128](v, i)
	if v.Type.Kind == types.KindCalendarInterval {
		interval := calendar.IntervalOf(x)
		return c.word(uint64(interval.Months), 4, c.word(uint64(interval.Days), 4, c.word(x.Lo, 8, h)))
	}
	// A wide decimal is hashed as its shortest big-endian two's complement.
	b := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.scratch[:0], uint64(x.Hi)), x.Lo)
	for len(b) > 1 && int8(b[0]) == int8(b[1])>>7 {
		b = b[1:]
	}
	return c.sum(b, h)
}

type xx struct{ digest xxhash.Digest }

// The primes of XXH64, and the size from which it works in stripes.
const (
	prime1, prime2, prime3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
	prime4, prime5         = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
	stripeBytes            = 32
)

// shortSum is XXH64 below a stripe. The library takes a seed only in a Digest, which costs several times as much.
func shortSum(data []byte, seed uint64) uint64 {
	h := seed + prime5 + uint64(len(data))
	for ; len(data) >= 8; data = data[8:] {
		h = bits.RotateLeft64(h^bits.RotateLeft64(binary.LittleEndian.Uint64(data)*prime2, 31)*prime1, 27)*prime1 + prime4
	}
	if len(data) >= 4 {
		h, data = bits.RotateLeft64(h^uint64(binary.LittleEndian.Uint32(data))*prime1, 23)*prime2+prime3, data[4:]
	}
	for _, b := range data {
		h = bits.RotateLeft64(h^uint64(b)*prime5, 11) * prime1
	}
	h = (h ^ h>>33) * prime2
	h = (h ^ h>>29) * prime3
	return h ^ h>>32
}

func (x *xx) sum(data []byte, seed uint64) uint64 {
	if len(data) < stripeBytes {
		return shortSum(data, seed)
	}
	x.digest.ResetWithSeed(seed)
	_, _ = x.digest.Write(data) // it cannot fail
	return x.digest.Sum64()
}

type murmur struct{}

func (murmur) sum(data []byte, seed uint64) uint64 { return uint64(kernel.Murmur3(data, uint32(seed))) }
