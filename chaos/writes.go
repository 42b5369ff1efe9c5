//go:build linux

package main

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const (
	// salted is every order once, sent to the writers at random. Its first value is a write's tag.
	salted = `SELECT id, %d, int(id %% 2) FROM (
	  SELECT id, row_number() OVER (PARTITION BY salt ORDER BY id) AS n FROM (SELECT id, int(rand() * 50) AS salt FROM orders)) WHERE n > 0`
	// audit shows lost and repeated rows even if there are equally many.
	audit       = "SELECT tag, count(*), count(DISTINCT id) FROM %s GROUP BY tag ORDER BY tag"
	tableSchema = "(id BIGINT, tag INT, half INT) PARTITIONED BY (half)"
)

// tables is what the tables `appended` and `replaced` must hold.
type tables struct {
	mu      sync.Mutex
	lastTag int
	// acknowledged has each table's tags.
	acknowledged map[string][]int
}

// write runs an INSERT of a new tag by means of apply.
func (t *tables) write(mode, table string, apply func(sql string) answer) error {
	t.mu.Lock()
	t.lastTag++
	tag := t.lastTag
	t.mu.Unlock()
	if got := apply(fmt.Sprintf("INSERT %s %s "+salted, mode, table, tag)); got.condition != "" {
		return fmt.Errorf("INSERT %s %s gives %v", mode, table, got)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if mode == "OVERWRITE" {
		t.acknowledged[table] = nil
	}
	t.acknowledged[table] = append(t.acknowledged[table], tag)
	return nil
}

func wholeWrite[Tag int | string](tag Tag) string {
	return fmt.Sprintf("%v\t%d\t%[2]d\t\n", tag, orderFiles*ordersInFile)
}

func (r *run) inSession(ctx context.Context, session int) func(sql string) answer {
	return func(sql string) answer { return ask(ctx, r.sessions[session], sql) }
}

func (r *run) createTables(ctx context.Context) error {
	r.tables.acknowledged = map[string][]int{"appended": nil, "replaced": nil}
	for table := range r.tables.acknowledged {
		if err := r.sessions[0].Exec(ctx, "CREATE TABLE "+table+" "+tableSchema); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) insert(ctx context.Context, _ work) {
	r.report(r.tables.write("INTO", "appended", r.inSession(ctx, 0)))
}

func (r *run) insertByJob(ctx context.Context, _ work) {
	r.report(r.tables.write("INTO", "appended", func(sql string) answer { return r.runJob(ctx, nil, sql) }))
}

// overwriteAndRead also reads the table that others are writing, which must show only whole writes.
func (r *run) overwriteAndRead(ctx context.Context, _ work) {
	r.report(r.tables.write("OVERWRITE", "replaced", r.inSession(ctx, 1)))
	got := ask(ctx, r.sessions[1], fmt.Sprintf(audit, "appended"))
	var whole strings.Builder
	for line := range strings.Lines(got.rows) {
		tag, _, _ := strings.Cut(line, "\t")
		whole.WriteString(wholeWrite(tag))
	}
	if !got.equals(answer{rows: whole.String()}) {
		r.report(fmt.Errorf("a reader does not see whole writes, but %v", got))
	}
}

// checkTables fails unless each acknowledged write is there once, and further writes clear away what killed ones left.
func (r *run) checkTables(ctx context.Context) error {
	for _, table := range slices.Sorted(maps.Keys(r.tables.acknowledged)) {
		if err := r.tables.write("INTO", table, r.inSession(ctx, 0)); err != nil {
			return err
		}
		var want answer
		for _, tag := range slices.Sorted(slices.Values(r.tables.acknowledged[table])) {
			want.rows += wholeWrite(tag)
		}
		if got := ask(ctx, r.sessions[0], fmt.Sprintf(audit, table)); !got.equals(want) {
			return fmt.Errorf("the table %s has %v, want %v", table, got, want)
		}
	}
	return nil
}

// unfinishedWrites fails if the warehouse has a folder in which a write made its files.
func (c *cluster) unfinishedWrites() error {
	return filepath.WalkDir(c.warehouse(), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasPrefix(filepath.Base(path), "_spillway-") {
			return fmt.Errorf("leak: a write leaves %s", path)
		}
		return nil
	})
}
