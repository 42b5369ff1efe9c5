// Package race times a suite on Spillway and on DuckDB, and checks every answer.
package race

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/spillway-sql/spillway/bench/answer"
	"github.com/spillway-sql/spillway/bench/engine"
	"github.com/spillway-sql/spillway/bench/suite"
)

// Race is one run of a suite.
type Race struct {
	Spillway engine.Spillway
	Limits   engine.Limits
	// Data is the folder of Parquet files.
	Data    string
	Queries []suite.Query
	// Spark holds Spark's answers by query name. Without it, DuckDB's are the reference.
	Spark map[string]answer.Result
	// Runs is how many timed runs follow the one that warms up. Zero only checks answers.
	Runs int
}

// outcome is what became of one query. Times are in seconds, and zero if there are none.
type outcome struct {
	name             string
	spillway, duckdb float64
	// failure is Spillway's error or wrong answer, or else the lack of a reference.
	failure error
	remark  string
}

// Run prints each query's outcome as it ends, then a summary. It fails if any query did.
func (r Race) Run(out io.Writer) error {
	spillway, err := r.Spillway.Start(r.Data, r.Limits)
	if err != nil {
		return err
	}
	defer spillway.Close()
	views, err := suite.Views(r.Data)
	if err != nil {
		return err
	}
	duck, err := engine.StartDuckDB(r.Limits, views...)
	if err != nil {
		return err
	}
	defer duck.Close()

	table := report{out: out, timed: r.Runs > 0}
	table.begin()
	for _, query := range r.Queries {
		table.add(r.measure(query, spillway, duck))
	}
	return table.end(spillway.Close(), duck.Close())
}

// measure alternates the engines, so that a change in the machine's load touches both.
func (r Race) measure(query suite.Query, spillway, duck *engine.Engine) outcome {
	o := outcome{name: query.Name}
	best, duckBest := math.Inf(1), math.Inf(1)
	var reference answer.Result
	for run := 0; run <= r.Runs; run++ {
		got := spillway.Run(query.SQL)
		if got.Error != nil {
			o.failure = got.Error
			return o
		}
		if reference.Error == nil && (r.Runs > 0 || r.Spark == nil) {
			reference = duck.Run(query.SQL)
		}
		if o.remark, o.failure = r.check(query, got, reference); o.failure != nil {
			return o
		}
		if run > 0 {
			best, duckBest = min(best, got.Seconds), min(duckBest, reference.Seconds)
		}
		o.spillway = got.Seconds
	}
	if r.Runs > 0 {
		o.spillway, o.duckdb = best, duckBest
	}
	if reference.Error != nil {
		o.duckdb, o.remark = 0, cmp.Or(o.remark, reference.Error.Error())
	}
	return o
}

func (r Race) check(query suite.Query, got, duck answer.Result) (remark string, err error) {
	if r.Spark != nil {
		want, ok := r.Spark[query.Name]
		if !ok {
			return "", errors.New("no answer of Spark's is recorded")
		}
		return "", answer.Compare(got, want, answer.Rules{Ordered: query.Ordered, SameTypes: true})
	}
	if duck.Error != nil {
		return "", fmt.Errorf("no reference answer: %w", duck.Error)
	}
	err = answer.Compare(got, duck, answer.Rules{Ordered: query.Ordered})
	if err != nil && query.Caveat != "" {
		return fmt.Sprintf("unchecked, as %s: %v", query.Caveat, err), nil
	}
	return "", err
}
