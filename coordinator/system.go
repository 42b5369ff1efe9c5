package coordinator

import (
	"context"
	"time"

	"github.com/spillway-sql/spillway/coordinator/system"
	"github.com/spillway-sql/spillway/coordinator/workload"
	"github.com/spillway-sql/spillway/rpc"
)

func (c *Coordinator) systemTables() system.Schema {
	return system.Schema{
		"queries": c.queriesTable(), "workloads": c.workloadsTable(), "workers": c.workersTable(), "memory": c.memoryTable(),
		"cache": c.cache.TablesTable(), "cache_columns": c.cache.ColumnsTable(),
	}
}

func (c *Coordinator) queriesTable() system.Table {
	type row = QueryRecord
	finished := func(r row) bool { return r.State == Finished }
	return system.NewTable(func(context.Context) ([]row, error) { return c.Queries(), nil },
		system.Text("id", func(r row) string { return r.ID.String() }),
		system.Text("workload", func(r row) string { return r.Workload }),
		system.Text("state", func(r row) string { return string(r.State) }),
		system.Text("sql", func(r row) string { return r.SQL }),
		system.Time("started", func(r row) time.Time { return r.Started }),
		system.Real("queued_seconds", row.queuedSeconds),
		system.Real("seconds", row.seconds),
		system.Integer("result_rows", func(r row) int64 { return r.Rows }),
		system.Integer("limit_bytes", func(r row) int64 { return r.Memory.Limit }).NullIfZero(),
		system.Integer("peak_bytes", func(r row) int64 { return r.Memory.Peak }).Where(finished),
		system.Integer("spilled_bytes", func(r row) int64 { return r.Memory.Spilled }).Where(finished),
		system.Integer("advised_bytes", func(r row) int64 { return r.Memory.Advised }).NullIfZero(),
		system.Text("error", func(r row) string { return r.Error }).NullIfZero(),
	)
}

func (c *Coordinator) workloadsTable() system.Table {
	type row = workload.Workload
	return system.NewTable(func(ctx context.Context) ([]row, error) { return workload.List(ctx, c.entries) },
		system.Text("name", func(r row) string { return r.Name }),
		system.Real("memory_share", func(r row) float64 { return r.MemoryShare }),
		system.Integer("query_memory", func(r row) int64 { return r.QueryMemory }).NullIfZero(),
		system.Real("soft_limit", func(r row) float64 { return r.SoftLimit }),
		system.Integer("concurrency", func(r row) int { return r.Concurrency }).NullIfZero(),
		system.Integer("queue_length", func(r row) int { return r.QueueLength }),
		system.Integer("priority", func(r row) int { return r.Priority }),
		system.Real("time_limit", func(r row) float64 { return r.TimeLimit.Seconds() }).NullIfZero(),
		system.Integer("spill_quota", func(r row) int64 { return r.SpillQuota }).NullIfZero(),
		system.Integer("broadcast_threshold", func(r row) int64 { return r.BroadcastThreshold }).Where(func(r row) bool { return r.BroadcastThreshold >= 0 }),
		system.Integer("running", func(r row) int { running, _ := c.gates.Load(r.Name); return running }),
		system.Integer("queued", func(r row) int { _, queued := c.gates.Load(r.Name); return queued }),
	)
}

func (c *Coordinator) workersTable() system.Table {
	type row = workerUsage
	answered := func(r row) bool { return len(r.budgets) > 0 }
	return system.NewTable(func(ctx context.Context) ([]row, error) { return c.usage(ctx), nil },
		system.Text("address", func(r row) string { return r.address }),
		system.Integer("limit_bytes", func(r row) int64 { return r.limit }),
		system.Integer("threads", func(r row) int32 { return r.budgets[0].Threads }).Where(answered),
		system.Integer("used_bytes", func(r row) int64 { return r.budgets[0].UsedBytes }).Where(answered),
		system.Integer("peak_bytes", func(r row) int64 { return r.budgets[0].PeakBytes }).Where(answered),
		system.Integer("disk_bytes", func(r row) int64 { return r.budgets[0].DiskBytes }).Where(answered),
		system.Integer("queries", row.queries).Where(answered),
	)
}

func (c *Coordinator) memoryTable() system.Table {
	type row struct {
		*rpc.BudgetUsage
		worker string
	}
	list := func(ctx context.Context) (rows []row, err error) {
		for _, worker := range c.usage(ctx) {
			for _, budget := range worker.budgets {
				rows = append(rows, row{budget, worker.address})
			}
		}
		return rows, nil
	}
	return system.NewTable(list,
		system.Text("worker", func(r row) string { return r.worker }),
		system.Text("workload", func(r row) string { return r.Workload }).NullIfZero(),
		system.Text("query", func(r row) string { return r.Query }).NullIfZero(),
		system.Integer("limit_bytes", func(r row) int64 { return r.LimitBytes }),
		system.Integer("soft_limit_bytes", func(r row) int64 { return r.SoftLimitBytes }),
		system.Integer("used_bytes", func(r row) int64 { return r.UsedBytes }),
		system.Integer("peak_bytes", func(r row) int64 { return r.PeakBytes }),
		system.Integer("disk_bytes", func(r row) int64 { return r.DiskBytes }),
	)
}
