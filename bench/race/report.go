package race

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// worstShown is how many of the highest ratios the summary repeats.
const worstShown = 10

// report prints a line for each query as it ends, since a suite can take many minutes.
type report struct {
	out   io.Writer
	timed bool

	// raced holds the queries that both engines finished.
	raced  []outcome
	failed []string
	count  int
	err    error
}

func (r *report) printf(format string, args ...any) {
	_, err := fmt.Fprintf(r.out, format, args...)
	r.err = cmp.Or(r.err, err)
}

func (r *report) line(name, spillway, duckdb, ratio, remark string) {
	if !r.timed {
		duckdb, ratio = "", ""
	}
	r.printf("%s\n", strings.TrimRight(fmt.Sprintf("%-12s %12s %12s %6s  %s", name, spillway, duckdb, ratio, remark), " "))
}

func (r *report) begin() { r.line("query", "Spillway", "DuckDB", "ratio", "answer") }

func (r *report) add(o outcome) {
	r.count++
	if o.failure != nil {
		r.failed = append(r.failed, o.name)
		r.times(o, "FAILED: "+o.failure.Error())
		return
	}
	if o.duckdb > 0 {
		r.raced = append(r.raced, o)
	}
	r.times(o, cmp.Or(o.remark, "ok"))
}

func (r *report) times(o outcome, remark string) {
	ratio := "-"
	if o.duckdb > 0 {
		ratio = fmt.Sprintf("%.2f", o.ratio())
	}
	r.line(o.name, milliseconds(o.spillway), milliseconds(o.duckdb), ratio, remark)
}

func (r *report) end(spillwayPeak, duckdbPeak uint64) error {
	if len(r.raced) > 0 {
		total := outcome{name: "total"}
		for _, o := range r.raced {
			total.spillway += o.spillway
			total.duckdb += o.duckdb
		}
		r.times(total, fmt.Sprintf("%d of %d queries", len(r.raced), r.count))
	}
	r.line("peak memory", humanize.IBytes(spillwayPeak), humanize.IBytes(duckdbPeak), "", "")
	if len(r.raced) > 1 {
		slices.SortFunc(r.raced, func(a, b outcome) int { return cmp.Compare(b.ratio(), a.ratio()) })
		r.printf("\nworst ratios:")
		for _, o := range r.raced[:min(worstShown, len(r.raced))] {
			r.printf("  %s %.2f", o.name, o.ratio())
		}
		r.printf("\n")
	}
	if len(r.failed) > 0 {
		return errors.Join(r.err, fmt.Errorf("%d of %d queries failed: %s", len(r.failed), r.count, strings.Join(r.failed, ",")))
	}
	return r.err
}

func (o outcome) ratio() float64 { return o.spillway / o.duckdb }

func milliseconds(seconds float64) string {
	if seconds == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f ms", seconds*1000)
}
