package memory

const (
	// Slack is how far a kernel may write past the end of an Arena.Alloc result.
	Slack = 64

	firstChunk   = 16 << 10
	largestChunk = 256 << 10
)

// Arena hands out memory by advancing a pointer and takes it back all at once.
// It is for one goroutine. Its memory lasts at most as long as its budget.
type Arena struct {
	budget *Budget
	chunks [][]byte
	// The next allocation begins at offset in chunks[inUse-1], which is current.
	current       []byte
	inUse, offset int
}

// Mark is a position in an arena.
type Mark struct{ inUse, offset int }

// NewArena returns an empty arena that draws on budget.
func NewArena(budget *Budget) *Arena { return &Arena{budget: budget} }

// Alloc returns n bytes with arbitrary contents, aligned to 64 and followed by Slack.
func (a *Arena) Alloc(n int) []byte {
	a.offset = (a.offset + 63) &^ 63
	return a.AllocPacked(n + Slack)[:n:n]
}

// AllocPacked returns n bytes with no alignment and no slack, for strings.
func (a *Arena) AllocPacked(n int) []byte {
	if a.offset+n > len(a.current) {
		a.nextChunk(n)
	}
	start := a.offset
	a.offset += n
	return a.current[start:a.offset:a.offset]
}

// Free does nothing: it makes an arena an Allocator.
func (a *Arena) Free([]byte) {}

func (a *Arena) nextChunk(n int) {
	if a.inUse < len(a.chunks) && len(a.chunks[a.inUse]) < n {
		a.freeFrom(a.inUse)
	}
	if a.inUse == len(a.chunks) {
		chunk := a.budget.Alloc(max(n, min(firstChunk<<min(a.inUse, 8), largestChunk)))
		a.chunks = append(a.chunks, chunk[:cap(chunk)])
	}
	a.current, a.offset = a.chunks[a.inUse], 0
	a.inUse++
}

// Mark returns the current position, for Rewind.
func (a *Arena) Mark() Mark { return Mark{a.inUse, a.offset} }

// Allocated returns the bytes from the start to the current position.
func (a *Arena) Allocated() (bytes int) {
	for _, chunk := range a.chunks[:max(a.inUse-1, 0)] {
		bytes += len(chunk)
	}
	return bytes + a.offset
}

// Rewind takes back all that was allocated since m. Ordinary chunks stay for
// reuse; one made for a large allocation goes back to the budget.
func (a *Arena) Rewind(m Mark) {
	for i := a.inUse - 1; i >= m.inUse; i-- {
		Poison(a.chunks[i])
		if len(a.chunks[i]) > largestChunk {
			a.freeFrom(i)
		}
	}
	a.inUse, a.offset, a.current = m.inUse, m.offset, nil
	if m.inUse > 0 {
		a.current = a.chunks[m.inUse-1]
		Poison(a.current[m.offset:])
	}
}

// Release takes back everything and returns it to the budget. The arena stays usable.
func (a *Arena) Release() {
	a.freeFrom(0)
	a.inUse, a.offset, a.current = 0, 0, nil
}

func (a *Arena) freeFrom(first int) {
	for _, chunk := range a.chunks[first:] {
		a.budget.Free(chunk)
	}
	a.chunks = a.chunks[:first]
}

// Budget returns the budget on which a draws.
func (a *Arena) Budget() *Budget { return a.budget }
