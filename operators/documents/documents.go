// Package documents reads keyed tables: whole, or the documents with certain ids.
package documents

import (
	"slices"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/storage/keyed"
	"github.com/spillway-sql/spillway/vector"
)

// pointsPerMorsel is how many look-ups a driver takes at a time.
const pointsPerMorsel = 1024

// Scan runs a plan.Scan of a keyed table.
func Scan(op *operators.Context, node *plan.Scan, from keyed.Source, emit operators.Emit) error {
	var morsels [][]catalog.KeyRange
	for ranges, turn := node.Ranges, 0; len(ranges) > 0; turn++ {
		n := min(len(ranges), pointsPerMorsel)
		if wide := slices.IndexFunc(ranges[:n], func(r catalog.KeyRange) bool { return !r.IsPoint() }); wide >= 0 {
			n = wide + 1
		}
		if node.Whole || turn%op.Partitions == op.Env.Partition {
			morsels = append(morsels, ranges[:n])
		}
		ranges = ranges[n:]
	}
	scanners := operators.NewLocal(op, func() (*scanner, error) { return newScanner(op, node) })
	return op.Parallel(len(morsels), func(d *operators.Driver, i int) error {
		s, err := scanners.Get(d)
		if err != nil {
			return err
		}
		request := keyed.Request{View: node.View, Collection: node.Table.Keyed.Collection, Ranges: morsels[i]}
		for ; len(request.Ranges) > 0; request.Advance(&s.page) {
			if err := s.read(from, request); err != nil {
				return err
			}
			if err := s.emitPage(d, emit); err != nil {
				return err
			}
		}
		return nil
	})
}

// scanner is one driver's state.
type scanner struct {
	op      *operators.Context
	decoder *keyed.Decoder
	// filter may be nil.
	filter  *expr.Predicate
	outputs []int
	page    keyed.Page
	charged int
}

func newScanner(op *operators.Context, node *plan.Scan) (s *scanner, err error) {
	s = &scanner{op: op, outputs: plan.Positions(node.Output, node.Columns())}
	if s.decoder, err = keyed.NewDecoder(op.Env, node.Table, node.Ordinals); err == nil && node.Filter != nil {
		s.filter, err = expr.CompilePredicate(op.Env, node.Output, node.Filter)
	}
	return s, err
}

func (s *scanner) read(from keyed.Source, request keyed.Request) error {
	if err := s.op.Cancelled(); err != nil {
		return err
	}
	if err := from.Read(s.op.Ctx, request, &s.page); err != nil {
		return err
	}
	growth := cap(s.page.Documents) - s.charged
	if growth <= 0 {
		return nil
	}
	s.charged += growth
	return s.op.Budget.Charge(int64(growth))
}

func (s *scanner) emitPage(d *operators.Driver, emit operators.Emit) error {
	documents, mark := s.page.Documents, d.Arena.Mark()
	for left := s.page.Count; left > 0; d.Arena.Rewind(mark) {
		n := min(left, s.op.Env.Settings.BatchRows)
		left -= n
		rows, err := s.decoder.Decode(d.Arena, &documents, n)
		if err == nil {
			rows, err = s.passing(d.Arena, rows)
		}
		if err == nil && rows.Len > 0 {
			err = emit(d, rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) passing(a *vector.Arena, rows *vector.Batch) (*vector.Batch, error) {
	if s.filter == nil {
		return rows.Project(s.outputs), nil
	}
	passed, err := s.filter.Select(a, rows)
	if err != nil || len(passed) == 0 {
		return &vector.Batch{}, err
	}
	return rows.Project(s.outputs).Filter(a, passed), nil
}
