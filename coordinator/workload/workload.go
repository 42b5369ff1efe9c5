// Package workload keeps the named profiles under which queries run, and the
// queues in which they wait for their turn.
package workload

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// Workload is a catalog entry. A zero QueryMemory, Concurrency, TimeLimit or SpillQuota sets no limit.
type Workload struct {
	Name               string        `json:"name"`
	MemoryShare        float64       `json:"memory_share"`
	QueryMemory        int64         `json:"query_memory"`
	SoftLimit          float64       `json:"soft_limit"`
	Concurrency        int           `json:"concurrency"`
	QueueLength        int           `json:"queue_length"`
	Priority           int           `json:"priority"`
	TimeLimit          time.Duration `json:"time_limit"`
	SpillQuota         int64         `json:"spill_quota"`
	BroadcastThreshold int64         `json:"broadcast_threshold"`
}

const (
	entries catalog.Kind[Workload] = "workload"
	// maxWorkloads bounds the catalog, and the tables that list it.
	maxWorkloads = 1000
)

// New returns a workload whose properties all have their defaults.
func New(name string) Workload {
	return Workload{Name: name, MemoryShare: 1, SoftLimit: 0.7, QueueLength: 1000, BroadcastThreshold: settings.Default().BroadcastThreshold}
}

// shipped returns the workloads that exist without an entry.
var shipped = sync.OnceValue(func() map[string]Workload {
	// With half each, neither can take the room that the other needs to start.
	interactive, batch := New("interactive"), New("batch")
	interactive.MemoryShare, interactive.Priority, interactive.Concurrency, interactive.QueueLength = 0.5, 10, 16, 100
	interactive.TimeLimit = 5 * time.Minute
	batch.MemoryShare, batch.Priority, batch.Concurrency = 0.5, -10, 4
	return map[string]Workload{settings.DefaultWorkload: New(settings.DefaultWorkload), interactive.Name: interactive, batch.Name: batch}
})

// Apply puts the workload's limits in a statement's settings.
func (w Workload) Apply(s *settings.Settings) {
	s.Limits = settings.Limits{
		MemoryShare: w.MemoryShare, QueryMemory: w.QueryMemory, SoftShare: w.SoftLimit, Priority: w.Priority, SpillQuota: w.SpillQuota,
	}
	if s.BroadcastThreshold == settings.Default().BroadcastThreshold {
		s.BroadcastThreshold = w.BroadcastThreshold
	}
}

// find returns a workload, or nil.
func find(t *catalog.Transaction, name string) (*Workload, error) {
	found, err := entries.Get(t, name)
	if found == nil && err == nil {
		if w, ok := shipped()[name]; ok {
			return &w, nil
		}
	}
	return found, err
}

func require(t *catalog.Transaction, name string) (Workload, error) {
	found, err := find(t, name)
	if err != nil {
		return Workload{}, err
	} else if found == nil {
		return Workload{}, sqlerr.New("WORKLOAD_NOT_FOUND", "There is no workload `%s`.%s SHOW WORKLOADS lists them.", name, sqlerr.Suggest(name, names(t)))
	}
	return *found, nil
}

func names(t *catalog.Transaction) []string {
	all := slices.AppendSeq(entries.Names(t), maps.Keys(shipped()))
	slices.Sort(all)
	return slices.Compact(all)
}

// Get returns the workload with a name in lower case.
func Get(ctx context.Context, store catalog.Store, name string) (Workload, error) {
	t, err := catalog.Begin(ctx, store)
	if err != nil {
		return Workload{}, err
	}
	return require(t, name)
}

// List returns all workloads, by name.
func List(ctx context.Context, store catalog.Store) (all []Workload, err error) {
	t, err := catalog.Begin(ctx, store)
	if err != nil {
		return nil, err
	}
	for _, name := range names(t) {
		w, err := require(t, name)
		if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

// Create adds w. If its name is taken, it replaces that workload, keeps it, or else fails.
func Create(ctx context.Context, store catalog.Store, w Workload, replace, keep bool) error {
	if valid, _ := regexp.MatchString(`^[a-z0-9_-]{1,64}$`, w.Name); !valid {
		return sqlerr.New("INVALID_WORKLOAD_NAME", "A workload's name is 1 to 64 letters, digits, underscores or hyphens, unlike `%.80s`.", w.Name)
	}
	return catalog.Update(ctx, store, func(t *catalog.Transaction) error {
		switch found, err := find(t, w.Name); {
		case err != nil || found != nil && keep:
			return err
		case found != nil && !replace:
			return sqlerr.New("WORKLOAD_ALREADY_EXISTS", "The workload `%s` exists. Use ALTER WORKLOAD, or CREATE OR REPLACE.", w.Name)
		case found == nil && len(names(t)) >= maxWorkloads:
			return sqlerr.New("TOO_MANY_WORKLOADS", "There can be at most %d workloads. Drop one first.", maxWorkloads)
		}
		return entries.Put(t, w.Name, &w)
	})
}

// Alter changes a workload, for the queries that start afterwards.
func Alter(ctx context.Context, store catalog.Store, name string, change func(*Workload) error) error {
	return catalog.Update(ctx, store, func(t *catalog.Transaction) error {
		w, err := require(t, name)
		if err == nil {
			err = change(&w)
		}
		if err != nil {
			return err
		}
		return entries.Put(t, name, &w)
	})
}

// Drop removes a workload. Its running and queued queries go on.
func Drop(ctx context.Context, store catalog.Store, name string, ifExists bool) error {
	if _, ok := shipped()[name]; ok {
		return sqlerr.New("CANNOT_DROP_WORKLOAD", "The workload `%s` is built in. It can be altered, but not dropped.", name)
	}
	return catalog.Update(ctx, store, func(t *catalog.Transaction) error {
		if found, err := find(t, name); err != nil || found == nil && ifExists {
			return err
		}
		_, err := require(t, name)
		entries.Delete(t, name)
		return err
	})
}
