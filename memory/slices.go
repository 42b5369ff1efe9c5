package memory

import "unsafe"

// Allocator is a source of off-heap bytes: a *Budget or an *Arena.
type Allocator interface {
	Alloc(n int) []byte
	Free(block []byte)
}

// Cast views off-heap bytes as elements of T, which must hold no pointers.
func Cast[T any](b []byte) []T {
	size := int(unsafe.Sizeof(*new(T)))
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), cap(b)/size)[:len(b)/size]
}

// Bytes undoes Cast.
func Bytes[T any](s []T) []byte {
	size := int(unsafe.Sizeof(*new(T)))
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*size)[:len(s)*size]
}

// Make allocates n elements with arbitrary contents.
func Make[T any](from Allocator, n int) []T {
	return Cast[T](from.Alloc(n * int(unsafe.Sizeof(*new(T)))))
}

// Zeroed allocates n zero elements.
func Zeroed[T any](from Allocator, n int) []T {
	s := Make[T](from, n)
	clear(s)
	return s
}

// Release frees a slice from Make, Zeroed, Resize or Extend. It ignores nil.
func Release[T any](from Allocator, s []T) { from.Free(Bytes(s)) }

// Resize returns s with length n, moved to a block twice as large if need be.
// New elements have arbitrary contents.
func Resize[T any](from Allocator, s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	grown := Make[T](from, max(n, 2*cap(s)))
	copy(grown, s)
	Release(from, s)
	return grown[:n]
}

// Extend is Resize with new elements set to zero.
func Extend[T any](from Allocator, s []T, n int) []T {
	old := min(len(s), n)
	s = Resize(from, s, n)
	clear(s[old:])
	return s
}
