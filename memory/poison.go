package memory

// PoisonByte fills fresh and freed memory under the invariants tag, so that
// reading either gives wrong answers or faults at once.
const PoisonByte = 0xDB

// Poison fills b with PoisonByte under the invariants tag.
func Poison(b []byte) {
	if !Invariants || len(b) == 0 {
		return
	}
	b[0] = PoisonByte
	for filled := 1; filled < len(b); filled *= 2 {
		copy(b[filled:], b[:filled])
	}
}
