package scheduler

import (
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/rpc"
)

// MemoryLimits returns what a workload, and each of its queries, may hold of a worker's budget.
func MemoryLimits(limits settings.Limits, budget int64) (workload, query int64) {
	if workload = budget; limits.MemoryShare > 0 {
		workload = min(max(int64(float64(budget)*limits.MemoryShare), memory.MinimumLimit), budget)
	}
	if limits.QueryMemory > 0 {
		return workload, min(limits.QueryMemory, workload)
	}
	return workload, workload
}

// UsageReporter is a Worker in this process. Others tell of their memory through the service rpc.Usage.
type UsageReporter interface {
	// Usage returns the worker's own budget, and then those of its workloads and queries.
	Usage() []*rpc.BudgetUsage
}
