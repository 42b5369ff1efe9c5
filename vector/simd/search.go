package simd

import (
	"strings"
	"unsafe"
)

//go:generate go run ./gen/search -out search_amd64.s -stubs search_amd64.go -pkg simd

// Search looks for needle in each string view, from byte ends[i] on, and sets
// ends[i] to the end of the first match, or to -1. It skips rows that are
// already -1. The views and their strings must lie off-heap, as it reads past them.
func Search(ends []int32, views [][2]uint64, needle string) {
	if needle == "" || len(ends) == 0 {
		return
	}
	var padded [32]byte
	if useAVX2 && copy(padded[:], needle) == len(needle) {
		searchAVX2(&ends[0], &views[0], len(ends), &padded, len(needle))
		return
	}
	for i, from := range ends {
		if from < 0 {
			continue
		}
		size, text := uint32(views[i][0]), (*byte)(unsafe.Add(unsafe.Pointer(&views[i]), 4))
		if size > 12 {
			text = *(**byte)(unsafe.Pointer(&views[i][1]))
		}
		ends[i] = -1
		if at := strings.Index(unsafe.String(text, size)[from:], needle); at >= 0 {
			ends[i] = from + int32(at+len(needle))
		}
	}
}
