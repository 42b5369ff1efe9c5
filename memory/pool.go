package memory

import (
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// slabSize is one huge page, the unit taken from and returned to the system.
	slabSize = 2 << 20
	// regionSlabs is how many slabs are mapped at once. Only touched ones are resident.
	regionSlabs = 256
)

// region is one mapping, cut into aligned slabs.
type region struct {
	mapping  []byte
	bytes    []byte
	taken    []bool
	resident []bool
}

// slabPool hands out runs of slabs, lowest address first so that resident
// ones are used again: a fresh page costs a fault and a clearing.
type slabPool struct {
	regions []*region
	// Counts of slabs. Idle ones go back to the system when resident passes keep.
	resident, keep int
}

// run is a range of slabs in one region.
type run struct {
	region       *region
	first, count int
}

func (r run) bytes() []byte {
	end := (r.first + r.count) * slabSize
	return r.region.bytes[r.first*slabSize : end : end]
}

func (p *slabPool) take(count int) (run, error) {
	r, found := p.find(count)
	if !found {
		mapped, err := mapRegion(max(count, regionSlabs))
		if err != nil {
			return run{}, err
		}
		p.regions = append(p.regions, mapped)
		r = run{mapped, 0, count}
	}
	for i := r.first; i < r.first+count; i++ {
		r.region.taken[i] = true
		if !r.region.resident[i] {
			r.region.resident[i] = true
			p.resident++
		}
	}
	p.trim(p.keep)
	return r, nil
}

func (p *slabPool) find(count int) (run, bool) {
	for _, reg := range p.regions {
		free := 0
		for i, taken := range reg.taken {
			if free++; taken {
				free = 0
			} else if free == count {
				return run{reg, i + 1 - count, count}, true
			}
		}
	}
	return run{}, false
}

func (p *slabPool) give(r run) {
	clear(r.region.taken[r.first : r.first+r.count])
}

// trim returns idle slabs to the system until at most keep are resident.
func (p *slabPool) trim(keep int) {
	for _, reg := range slices.Backward(p.regions) {
		for i := len(reg.taken) - 1; i >= 0 && p.resident > keep; i-- {
			// A slab that the system will not take stays counted as resident.
			if reg.resident[i] && !reg.taken[i] && discard(run{reg, i, 1}.bytes()) == nil {
				reg.resident[i] = false
				p.resident--
			}
		}
	}
}

func (p *slabPool) close() {
	for _, reg := range p.regions {
		_ = unix.Munmap(reg.mapping) // fails only for a range that is not mapped
	}
	p.regions, p.resident = nil, 0
}

func mapRegion(slabs int) (*region, error) {
	// The extra slab pays for alignment, and leaves readable bytes past the end.
	mapping, err := unix.Mmap(-1, 0, (slabs+1)*slabSize,
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of memory: %w", slabs*slabSize, err)
	}
	skip := int(-uintptr(unsafe.Pointer(&mapping[0])) % slabSize)
	bytes := mapping[skip : skip+slabs*slabSize]
	preferHugePages(bytes)
	return &region{mapping, bytes, make([]bool, slabs), make([]bool, slabs)}, nil
}
