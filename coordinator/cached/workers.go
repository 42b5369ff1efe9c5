package cached

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/spillway-sql/spillway/coordinator/system"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/scheduler"
	"github.com/spillway-sql/spillway/storage/cache"
)

// patience is how long a worker has to answer.
const patience = 2 * time.Second

// Workers reaches the caches of the live workers.
type Workers struct {
	Scheduler   *scheduler.Scheduler
	Credentials *rpc.Credentials
	Log         *slog.Logger
}

// each calls local for a worker in this process and remote for any other, side by side.
func (ws Workers) each(local func(*cache.Store), remote func(ctx context.Context, address string, client rpc.CacheClient) error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var asking sync.WaitGroup
	for _, w := range ws.Scheduler.Live() {
		if embedded, ok := w.(interface{ Cache() *cache.Store }); ok {
			local(embedded.Cache())
			continue
		}
		asking.Go(func() {
			connection, err := ws.Credentials.Dial(w.Address())
			if err == nil {
				err = errors.Join(remote(ctx, w.Address(), rpc.NewCacheClient(connection)), connection.Close())
			}
			if err != nil {
				ws.Log.Warn("a worker's cache did not answer", "address", w.Address(), "cause", err)
			}
		})
	}
	asking.Wait()
}

// retain frees all other tables. A worker that does not hear of it does so the next time, or when it needs the room.
func (ws Workers) retain(ids []uint64, last uint64) {
	ws.each(func(store *cache.Store) { store.Retain(ids, last) }, func(ctx context.Context, _ string, client rpc.CacheClient) error {
		_, err := client.Retain(ctx, &rpc.RetainRequest{Ids: ids, Last: last})
		return err
	})
}

// holding is what one worker has of a table.
type holding struct {
	name, worker string
	*rpc.CachedTable
}

// holdings lists what the workers have of the entries. One that none has is listed without a worker.
func (r *Registry) holdings(entries Entries) (all []holding) {
	var mu sync.Mutex
	byID := map[uint64][]holding{}
	add := func(worker string, table *rpc.CachedTable) {
		mu.Lock()
		defer mu.Unlock()
		byID[table.Id] = append(byID[table.Id], holding{worker: worker, CachedTable: table})
	}
	r.workers.each(func(store *cache.Store) {
		for _, table := range store.Contents() {
			add("embedded", table)
		}
	}, func(ctx context.Context, address string, client rpc.CacheClient) error {
		tables, err := rpc.ReceiveAll(client.Contents(ctx, &rpc.ContentsRequest{}))
		for _, table := range tables {
			add(address, table)
		}
		return err
	})
	for _, e := range entries.Sorted() {
		held := byID[e.ID]
		if held == nil {
			held = []holding{{CachedTable: &rpc.CachedTable{}}}
		}
		slices.SortFunc(held, func(x, y holding) int { return cmp.Compare(x.worker, y.worker) })
		for _, h := range held {
			h.name = e.Name
			all = append(all, h)
		}
	}
	return all
}

// RowsHeld returns how many rows of an entry the workers have.
func (r *Registry) RowsHeld(e *Entry) (rows int64) {
	for _, h := range r.holdings(Entries{"": e}) {
		rows += h.Rows
	}
	return rows
}

// TablesTable returns system.cache.
func (r *Registry) TablesTable() system.Table {
	type row = holding
	total := func(size func(*rpc.CachedChunks) int64) func(row) int64 {
		return func(r row) (bytes int64) {
			for _, chunks := range r.Chunks {
				bytes += size(chunks)
			}
			return bytes
		}
	}
	return system.NewTable(func(context.Context) ([]row, error) { return r.holdings(r.Entries()), nil },
		system.Text("name", func(r row) string { return r.name }),
		system.Text("worker", func(r row) string { return r.worker }).NullIfZero(),
		system.Integer("parts", row.GetParts),
		system.Integer("rows", row.GetRows),
		system.Integer("used_bytes", row.GetBytes),
		system.Integer("encoded_bytes", total((*rpc.CachedChunks).GetBytes)),
		system.Integer("plain_bytes", total((*rpc.CachedChunks).GetPlainBytes)),
		system.Integer("hits", row.GetHits),
		system.Integer("misses", row.GetMisses),
		system.Integer("evictions", row.GetEvictions),
	)
}

// ColumnsTable returns system.cache_columns.
func (r *Registry) ColumnsTable() system.Table {
	type row struct {
		name, worker string
		*rpc.CachedChunks
	}
	list := func(context.Context) (rows []row, err error) {
		for _, h := range r.holdings(r.Entries()) {
			for _, chunks := range h.Chunks {
				rows = append(rows, row{h.name, h.worker, chunks})
			}
		}
		return rows, nil
	}
	return system.NewTable(list,
		system.Text("name", func(r row) string { return r.name }),
		system.Text("worker", func(r row) string { return r.worker }),
		system.Text("column_name", row.GetColumn),
		system.Text("encoding", row.GetEncoding),
		system.Integer("chunks", row.GetCount),
		system.Integer("rows", row.GetRows),
		system.Integer("encoded_bytes", row.GetBytes),
		system.Integer("plain_bytes", row.GetPlainBytes),
	)
}
