package coordinator

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/scheduler"
)

const (
	// historyLength is how many ended queries are remembered, and historyText how many bytes of each one's texts.
	historyLength = 1000
	historyText   = 2048
)

// QueryState is how far a query has come.
type QueryState string

// The states.
const (
	Queued    QueryState = "queued"
	Running   QueryState = "running"
	Finished  QueryState = "finished"
	Failed    QueryState = "failed"
	Cancelled QueryState = "cancelled"
)

// QueryRecord is a row of system.queries.
type QueryRecord struct {
	ID            scheduler.QueryID
	Workload, SQL string
	State         QueryState
	// A time that has not come is zero.
	Started, Admitted, Ended time.Time
	Rows                     int64
	// Memory has only its Limit until the query has finished.
	Memory MemoryUse
	Error  string
}

// history holds the queries under way and the last ones to end. Its records change only under its lock.
type history struct {
	mu          sync.Mutex
	live, ended []*QueryRecord
}

func (h *history) change(edit func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	edit()
}

func (h *history) begin(workload, sql string) *QueryRecord {
	record := &QueryRecord{ID: scheduler.QueryID(rand.Uint64()), Workload: workload, SQL: abridged(sql), State: Queued, Started: time.Now()}
	h.change(func() { h.live = append(h.live, record) })
	return record
}

func (h *history) end(record *QueryRecord, err error, cancelled bool) {
	h.change(func() {
		switch record.Ended = time.Now(); {
		case err == nil:
			record.State = Finished
		case cancelled:
			record.State = Cancelled
		default:
			record.State, record.Error = Failed, abridged(sqlerr.From(err).Error())
		}
		h.live = slices.DeleteFunc(h.live, func(other *QueryRecord) bool { return other == record })
		h.ended = append(h.ended[max(len(h.ended)+1-historyLength, 0):], record)
	})
}

func abridged(text string) string {
	text = strings.TrimSpace(text)
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), historyText)], ""))
}

// Queries returns the last queries to end, and then those under way.
func (c *Coordinator) Queries() (records []QueryRecord) {
	c.history.change(func() {
		for _, record := range slices.Concat(c.history.ended, c.history.live) {
			records = append(records, *record)
		}
	})
	return records
}
