package random

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"slices"
	"sync"

	"github.com/spillway-sql/spillway/bench/random/sqlgen"
)

const (
	// progressEvery is how many queries pass between two lines of progress.
	progressEvery = 10_000
	// seedsShown is how many seeds the summary gives for each kind of verdict.
	seedsShown = 8
)

// findings tallies the verdicts of all jobs.
type findings struct {
	examples int

	mu                 sync.Mutex
	out                io.Writer
	err                error
	seeds              map[string][]uint64
	total, differences int
}

func newFindings(out io.Writer, examples int) *findings {
	return &findings{out: out, examples: examples, seeds: map[string][]uint64{}}
}

// count tallies a verdict, and reports whether it should be shown.
func (f *findings) count(seed uint64, v verdict) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seeds[v.kind] = append(f.seeds[v.kind], seed)
	f.total++
	if v.isDifference() {
		f.differences++
	}
	if f.total%progressEvery == 0 {
		log.Printf("%d queries, %d differences", f.total, f.differences)
	}
	return v.isDifference() && len(f.seeds[v.kind]) <= f.examples
}

func (f *findings) show(seed uint64, query sqlgen.Query, v verdict) {
	f.mu.Lock()
	defer f.mu.Unlock()
	spark, duck := query.SQL(sqlgen.Spark), query.SQL(sqlgen.DuckDB)
	f.printf("seed %d: %v\n  Spillway: %s\n", seed, v.detail, spark)
	if duck != spark {
		f.printf("  DuckDB:   %s\n", duck)
	}
	f.printf("\n")
}

func (f *findings) summarize() error {
	for _, kind := range slices.SortedFunc(maps.Keys(f.seeds), func(a, b string) int {
		return cmp.Or(len(f.seeds[b])-len(f.seeds[a]), cmp.Compare(a, b))
	}) {
		seeds := f.seeds[kind]
		f.printf("%8d  %s", len(seeds), kind)
		if kind != agreed {
			f.printf(", such as seeds %v", seeds[:min(seedsShown, len(seeds))])
		}
		f.printf("\n")
	}
	switch {
	case f.differences > 0:
		return errors.Join(f.err, fmt.Errorf("%d of %d queries differ", f.differences, f.total))
	case len(f.seeds[unanswered]) > f.total/2:
		return errors.Join(f.err, errors.New("DuckDB answered too few queries to compare"))
	}
	return f.err
}

func (f *findings) printf(format string, args ...any) {
	_, err := fmt.Fprintf(f.out, format, args...)
	f.err = cmp.Or(f.err, err)
}
