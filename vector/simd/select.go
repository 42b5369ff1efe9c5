package simd

// SelectTrue writes to rows the positions of the flags that are 1, and returns
// how many. Flags are 0 or 1. It may write 8 elements past len(flags).
func SelectTrue(rows []uint32, flags []int8) int {
	n := uint32(0)
	for i, flag := range flags {
		*At(rows, n) = uint32(i)
		n += uint32(flag)
	}
	return int(n)
}

// Flag returns 1 for true and 0 for false, without a branch.
func Flag(b bool) int8 {
	if b {
		return 1
	}
	return 0
}
