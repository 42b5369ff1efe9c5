//go:build !amd64

package json

func parseAVX2(*byte, int, int, *byte, int, *[256]uint8) (total, left int) { panic("json: no AVX2") }
