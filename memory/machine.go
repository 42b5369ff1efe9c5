package memory

import (
	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// machineShare leaves room for the Go heap, the page cache and other programs.
const machineShare = 0.6

// DefaultLimit returns the budget to use when none is given: a share of the
// machine's memory or of the cgroup's limit, whichever is smaller.
func DefaultLimit() int64 {
	total := memory.TotalMemory()
	if cgroup, err := memlimit.FromCgroup(); err == nil {
		total = min(total, cgroup)
	}
	return int64(float64(total) * machineShare)
}
