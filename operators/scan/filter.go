package scan

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
)

// term is a condition or a key filter that every row must pass. All drivers share it.
type term struct {
	condition *expr.Expr
	keys      *keys.Set
	// inputs are the columns that it tests, and columns their positions in the scan.
	inputs  []expr.Column
	columns []int
	// ordered marks a condition that must see only rows that passed those written before it.
	ordered, volatile bool
	// dropsNulls marks a term on one column that no NULL passes.
	dropsNulls bool
}

// termsOf returns the node's conditions in their written order, and then its published key filters.
// Conditions on one column are joined where that is safe, and so are neighbours on the same columns.
func termsOf(op *operators.Context, node *plan.Scan) (terms []*term) {
	joined, onColumn := map[*term][]*expr.Expr{}, map[expr.ColumnID]*term{}
	for _, condition := range node.Filter.Conjuncts() {
		t := &term{inputs: expr.FreeColumns(condition), volatile: condition.IsVolatile()}
		t.ordered = t.volatile || condition.MayFail()
		single, last := !t.ordered && len(t.inputs) == 1, len(terms)-1
		switch {
		case single && onColumn[t.inputs[0].ID] != nil:
			t = onColumn[t.inputs[0].ID]
		case last >= 0 && terms[last].isLike(t):
			t = terms[last]
		default:
			if terms = append(terms, t); single {
				onColumn[t.inputs[0].ID] = t
			}
		}
		joined[t] = append(joined[t], condition)
	}
	var inputs []expr.Column
	for _, t := range terms {
		t.condition, inputs = expr.Conjunction(joined[t]...), append(inputs, t.inputs...)
	}
	positions := plan.Positions(node.Output, inputs)
	for _, t := range terms {
		t.columns, positions = positions[:len(t.inputs)], positions[len(t.inputs):]
	}
	for _, filter := range node.KeyFilters {
		column := slices.IndexFunc(node.Output, func(c expr.Column) bool { return c.ID == filter.Column })
		if set, ok := op.KeyFilters.Get(filter.ID); ok && column >= 0 {
			terms = append(terms, &term{keys: set, inputs: node.Output[column : column+1], columns: []int{column}})
		}
	}
	for _, t := range terms {
		t.dropsNulls = len(t.columns) == 1 && !t.judge(func(int) source.Summary { return source.Summary{OnlyNulls: true} }).mayPass()
	}
	return terms
}

func (t *term) isLike(u *term) bool {
	return t.ordered == u.ordered && !t.volatile && !u.volatile && slices.EqualFunc(t.inputs, u.inputs, func(c, d expr.Column) bool { return c.ID == d.ID })
}

// filter is a term as one driver applies it.
type filter struct {
	*term
	op        *operators.Context
	predicate *expr.Predicate
	batch     vector.Batch
	measures

	// The rest is about the current part. settled means that all its rows pass.
	settled, triedDictionary bool
	// dictionary, unless nil, has passing as its entries' results.
	dictionary *vector.Vector
	passing    vector.Bitmap
	// The entries that pass are count in all, from first to last.
	first, last, count int
}

// set gives f a term, and keeps its measures.
func (f *filter) set(t *term) (err error) {
	if f.term, f.batch.Columns = t, make([]*vector.Vector, len(t.columns)); t.condition != nil {
		f.predicate, err = expr.CompilePredicate(f.op.Env, t.inputs, t.condition)
	}
	return err
}

// test returns the rows of f.batch that pass.
func (f *filter) test(a *vector.Arena) ([]uint32, error) {
	if f.keys == nil {
		return f.predicate.Select(a, &f.batch)
	}
	return f.keys.Select(a, f.batch.Columns[0]), nil
}

// testDictionary tests each entry of the column's dictionary, if there are fewer
// of them than rows to come. It reports whether that rules out the whole part.
func (f *filter) testDictionary(a *vector.Arena, w *window, expectedRows float64) (hopeless bool, err error) {
	if f.triedDictionary = true; len(f.columns) != 1 || f.volatile {
		return false, nil
	}
	d, err := w.reader.Dictionary(a, f.columns[0])
	if err != nil || d.Values == nil || float64(d.Values.Len) > expectedRows {
		return false, err
	}
	defer a.Rewind(a.Mark())
	f.batch.Columns[0], f.batch.Len = d.Values, d.Values.Len
	passed, failure := f.test(a)
	if failure != nil {
		// The entry at fault may be only in rows that never get here, so rows are tested instead.
		return false, nil
	}
	f.dictionary, f.passing = d.Values, memory.Extend(f.op.Budget, f.passing[:0], vector.Words(d.Values.Len))
	for _, entry := range passed {
		f.passing.Set(int(entry))
	}
	if f.count = len(passed); f.count > 0 {
		f.first, f.last = int(passed[0]), int(passed[f.count-1])
	}
	f.settled = d.Complete && len(passed) == d.Values.Len
	return d.Complete && len(passed) == 0, nil
}

// apply drops the rows of w that do not pass.
func (f *filter) apply(a *vector.Arena, w *window) (err error) {
	f.batch.Len = w.left
	for i, column := range f.columns {
		if f.batch.Columns[i], err = w.read(a, column, f.dictionary != nil); err != nil {
			return err
		}
	}
	var passed []uint32
	if f.dictionary != nil && f.batch.Columns[0].Base == f.dictionary {
		passed = f.selectEntries(a, f.batch.Columns[0].Codes)
	} else if passed, err = f.test(a); err != nil {
		return err
	}
	if w.keep(a, passed); f.dropsNulls {
		w.columns[f.columns[0]].noNulls = true
	}
	return nil
}

// selectEntries returns the positions of the codes that pass. In a large dictionary that
// is in order, those often lie together, and comparing is quicker than looking bits up.
func (f *filter) selectEntries(a *vector.Arena, codes []uint32) []uint32 {
	const fewEntries, narrowShare = 256, 3
	span := f.last - f.first + 1
	if f.dictionary.Len <= fewEntries || f.count == 0 || span > f.count && span*narrowShare > f.dictionary.Len {
		return selectCodes(a, codes, f.passing)
	}
	flags, rows := memory.Make[int8](a, len(codes)), memory.Make[uint32](a, len(codes))
	simd.Between(flags, memory.Cast[int32](memory.Bytes(codes)), int32(f.first), int32(f.last), false)
	if rows = rows[:simd.SelectTrue(rows, flags)]; span == f.count || len(rows) == 0 {
		return rows
	}
	return vector.Pick(a, rows, selectCodes(a, vector.Pick(a, codes, rows), f.passing))
}

// selectCodes returns the positions of the codes whose bits are set.
func selectCodes(a *vector.Arena, codes []uint32, passing vector.Bitmap) []uint32 {
	rows := memory.Make[uint32](a, len(codes))
	return rows[:simd.SelectCodes(rows, codes, passing)]
}
