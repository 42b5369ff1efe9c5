package scan

import (
	"errors"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/storage/cache"
	"github.com/spillway-sql/spillway/vector"
)

// runComputed runs a scan of cached rows that its Source computes.
func runComputed(op *operators.Context, node *plan.Scan, emit operators.Emit) error {
	scan, version, terms := op.Cache.Open(node.Table), node.Table.Cached.Versions[0], termsOf(op, node)
	scanners := operators.NewLocal(op, func() (*scanner, error) { return newScanner(op, node, terms) })
	drivers := op.Drivers(node.InOrder || node.Serial)
	for i, mine := range shareOf(op, node)(version, 0, node.Source.Tasks) {
		if !mine {
			continue
		}
		key := cache.Key{Version: version, Part: i}
		part, err := scan.Get(key), error(nil)
		if part == nil && !op.Visiting {
			if part, err = compute(op, node, scan, key); err != nil && !errors.Is(err, cache.ErrNoRoom) {
				return err
			}
		}
		held, err := hold(op, part, func() error {
			return op.ParallelOn(drivers, len(part.Segments), func(d *operators.Driver, segment int) error {
				s, err := scanners.Get(d)
				if err == nil {
					_, err = s.scanSegment(d, part.Segments[segment], emit)
				}
				return err
			})
		})
		if !held {
			op.Note("computed without the cache")
			err = stream(op, node, i, emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// compute returns a part once it is in the cache, or nil.
func compute(op *operators.Context, node *plan.Scan, scan *cache.Scan, key cache.Key) (*cache.Part, error) {
	builder := scan.Build(key, 1, holdable(op))
	if builder == nil {
		return nil, nil
	}
	defer builder.Abandon()
	budget := op.Budget.Child("caching", 0)
	defer budget.Close()
	writers := operators.NewLocal(op, func() (*cache.Writer, error) {
		return builder.NewWriter(budget.Child("writer", budget.Limit()/stagingShare/int64(op.Threads))), nil
	})
	err := op.RunFragment(node.Source, key.Part, func(d *operators.Driver, b *vector.Batch) error {
		w, _ := writers.Get(d) // making one cannot fail
		return staging(builder, func() error { return w.Write(d.Arena, b) })
	})
	if err != nil {
		return nil, err
	}
	filled := writers.All()
	if err := op.Parallel(len(filled), func(_ *operators.Driver, i int) error { return staging(builder, filled[i].Flush) }); err != nil {
		return nil, err
	}
	return builder.Finish(), nil
}

// stagingShare bounds the rows that wait to be encoded while their source runs, as one part in so many of the memory limit.
const stagingShare = 8

// stream emits the rows of a part that pass, as they are computed.
func stream(op *operators.Context, node *plan.Scan, part int, emit operators.Emit) error {
	outputs := plan.Positions(node.Output, node.Columns())
	filters := operators.NewLocal(op, func() (*expr.Predicate, error) { return expr.CompilePredicate(op.Env, node.Output, node.Filter) })
	return op.RunFragment(node.Source, part, func(d *operators.Driver, b *vector.Batch) error {
		if b = b.Project(node.Ordinals); node.Filter == nil {
			return emit(d, b.Project(outputs))
		}
		filter, err := filters.Get(d)
		if err != nil {
			return err
		}
		passed, err := filter.Select(d.Arena, b)
		if err != nil {
			return err
		}
		return emit(d, b.Project(outputs).Filter(d.Arena, passed))
	})
}
