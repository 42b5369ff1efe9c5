package vector

import (
	"bytes"
	"math/bits"
	"unsafe"
)

// MaxInline is the length of the longest string that a View holds in itself.
const MaxInline = 12

// View is a string or a binary value: Arrow's 16-byte view, with its buffer
// index and offset resolved to an off-heap address. The zero View is empty.
type View struct {
	// Head is the length, then the first 4 bytes padded with zeros.
	Head uint64
	// Tail is the next 8 bytes padded with zeros or, past MaxInline, the address of the first.
	Tail uint64
}

// ViewOf returns a view of b without copying a long value. b must lie off-heap
// and outlast the view.
func ViewOf(b []byte) View {
	n := uint64(len(b))
	if n == 0 {
		return View{}
	}
	start := unsafe.Pointer(unsafe.SliceData(b))
	prefix := uint64(*(*uint32)(start))
	if n > MaxInline {
		return View{n | prefix<<32, uint64(uintptr(start))}
	}
	// Reading past a short value is safe off-heap, and quicker than a copy.
	mask := &inlineMasks[n]
	return View{n | prefix<<32&mask.Head, *(*uint64)(unsafe.Add(start, 4)) & mask.Tail}
}

var inlineMasks = func() (masks [MaxInline + 1]View) {
	for n := range masks {
		for i := range n {
			masks[n].inline()[i] = 0xFF
		}
	}
	return masks
}()

// NewView returns a view of a copy of s, which may lie anywhere.
func NewView[S string | []byte](a *Arena, s S) View {
	if len(s) > MaxInline {
		stored := a.AllocPacked(len(s))
		copy(stored, s)
		return ViewOf(stored)
	}
	v := View{Head: uint64(len(s))}
	copy(v.inline()[:], s)
	return v
}

func (v *View) inline() *[MaxInline]byte {
	return (*[MaxInline]byte)(unsafe.Add(unsafe.Pointer(v), 4))
}

// Len returns the length in bytes.
func (v View) Len() int { return int(uint32(v.Head)) }

// Bytes returns the value without copying. A short value lies in *v itself, so
// call this on a vector's element: on a local copy it makes that copy escape.
func (v *View) Bytes() []byte {
	if v.Len() <= MaxInline {
		return v.inline()[:v.Len()]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&v.Tail)), v.Len())
}

// Text is Bytes as a string. It must not be kept longer than the vector.
func (v *View) Text() string {
	b := v.Bytes()
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Equal reports whether the two values have the same bytes.
func (v *View) Equal(w *View) bool {
	return v.Head == w.Head && (v.Tail == w.Tail || v.equalLong(w))
}

func (v *View) equalLong(w *View) bool {
	return v.Len() > MaxInline && bytes.Equal(v.Bytes(), w.Bytes())
}

// Compare orders the two values bytewise.
func (v *View) Compare(w *View) int {
	x, y := bits.ReverseBytes32(uint32(v.Head>>32)), bits.ReverseBytes32(uint32(w.Head>>32))
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	}
	return bytes.Compare(v.Bytes(), w.Bytes())
}
