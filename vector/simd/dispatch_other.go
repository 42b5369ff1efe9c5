//go:build !amd64

package simd

func outsideAVX2[T Number]([]int8, []T, T, T, int32) bool  { return false }
func lessAVX2[T Number]([]int8, []T, []T, int32) bool      { return false }
func equalAVX2[T Number]([]int8, []T, []T, int32) bool     { return false }
func combineAVX2[T Number](Operator, []T, []T, []T) bool   { return false }
func minMaxAVX2[T Integer](*[block]T, []T) int             { return 0 }
func magnitudeAVX2[T Integer](*[8]T, []T) bool             { return false }
func selectTrueAVX2(*uint32, *int8, int, *[256]uint64) int { return 0 }
