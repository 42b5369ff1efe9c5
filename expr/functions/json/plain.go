package json

import (
	"unsafe"

	"github.com/spillway-sql/spillway/vector/simd"
)

//go:generate go run ./gen -out plain_amd64.s -stubs plain_amd64.go -pkg json

const (
	// overread bounds how far past its text the assembly reads.
	overread     = 40
	smallestPage = 4096
)

// plainContainer is value in assembly, for an array or an object in standard JSON without escapes.
// It changes nothing and reports false for any other text, or if the nodes must grow.
//
// The assembly needs no write barriers, because d.rest keeps alive the text to which its nodes point.
func (d *document) plainContainer() bool {
	s, count := d.rest, len(d.nodes)
	start := unsafe.StringData(s)
	if !simd.Enabled() || count == cap(d.nodes) || -(uintptr(unsafe.Pointer(start))+uintptr(len(s)))%smallestPage < overread {
		return false
	}
	next := &d.nodes[:count+1][count]
	total, left := parseAVX2((*byte)(unsafe.Pointer(next)), count, cap(d.nodes), start, len(s), &d.keyLengths)
	if total > 0 {
		d.nodes, d.rest = d.nodes[:total], s[len(s)-left:]
	}
	return total > 0
}
