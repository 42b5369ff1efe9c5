//go:build !amd64

package simd

func searchAVX2(*int32, *[2]uint64, int, *[32]byte, int) { panic("simd: no AVX2") }
