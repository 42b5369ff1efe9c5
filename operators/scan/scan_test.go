package scan_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/expr"
	_ "github.com/spillway-sql/spillway/expr/functions"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/operatortest"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/parquet/parquettest"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

type row = operatortest.Row

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scanOf returns a scan of the named columns at path, or of all.
func scanOf(t rapid.TB, path string, names ...string) *plan.Scan {
	table, err := storage.NewDirectory("").Path("parquet", path)
	must(t, err)
	node := &plan.Scan{Table: table}
	for i, field := range table.Columns {
		if names == nil || slices.Contains(names, field.Name) {
			node.Output = append(node.Output, expr.Column{ID: expr.ColumnID(i + 1), Name: field.Name, Type: field.Type})
			node.Ordinals = append(node.Ordinals, i)
		}
	}
	return node
}

func test(name string, args ...*expr.Expr) *expr.Expr {
	return expr.NewCall(name, types.Boolean, args...)
}

// ids returns the first column of node's rows, sorted.
func ids(t rapid.TB, task *operators.Task, node plan.Node) (ids []int64) {
	rows, err := operatortest.Collect(task, node)
	must(t, err)
	for _, r := range rows {
		ids = append(ids, r[0].Int)
	}
	slices.Sort(ids)
	return ids
}

func newTask(t vectortest.Cleaner) *operators.Task { return operatortest.NewTask(t, 64<<20) }

func publish(t vectortest.Cleaner, task *operators.Task, node *plan.Scan, column expr.Column, values []vector.Value) {
	a := vectortest.Arena(t)
	set := keys.NewSet(vectortest.Budget(t, 64<<20), a, vector.FromValues(a, column.Type, values))
	node.KeyFilters = append(node.KeyFilters, plan.KeyFilter{ID: len(node.KeyFilters) + 1, Column: column.ID})
	task.KeyFilters.Set(len(node.KeyFilters), set)
}

// randomCondition tests columns against values that rows have.
func randomCondition(random *rand.Rand, columns []expr.Column, rows []row, depth int) *expr.Expr {
	c := random.IntN(len(columns))
	column := columns[c].Ref()
	literal := func() *expr.Expr { return expr.Literal(column.Type, rows[random.IntN(len(rows))][c]) }
	deeper := func() *expr.Expr { return randomCondition(random, columns, rows, depth-1) }
	comparison := []string{expr.Eq, expr.NotEq, expr.Less, expr.LessEq, expr.Greater, expr.GreaterEq, expr.NullSafeEq}[random.IntN(7)]
	switch shape := random.IntN(7 + 3*min(depth, 1)); shape {
	case 0:
		return test([]string{expr.IsNull, expr.IsNotNull}[random.IntN(2)], column)
	case 1:
		return test(expr.In, column, literal(), literal(), literal())
	case 2:
		return test(comparison, literal(), column)
	case 7:
		return test(expr.Not, deeper())
	case 8, 9:
		return test([]string{expr.And, expr.Or}[shape-8], deeper(), deeper())
	}
	return test(comparison, column, literal())
}

// clusteredRows numbers its rows in the first column. The others change at paces of their own.
func clusteredRows(t *rapid.T, random *rand.Rand, fields []types.Field) []row {
	rows, a := make([]row, 1+random.IntN(1500)), vectortest.Arena(t)
	for i := range rows {
		rows[i] = row{{Int: int64(i)}}
	}
	for _, field := range fields[1:] {
		pool := make([]vector.Value, 12)
		for i := range pool {
			pool[i] = vector.FromValues(a, field.Type, []vector.Value{vectortest.Value(t, field.Type)}).Value(0)
		}
		value, stay := pool[0], 1<<(3*random.IntN(4))
		for i := range rows {
			if random.IntN(stay) == 0 {
				value = pool[random.IntN(len(pool))]
			}
			rows[i] = append(rows[i], value)
		}
	}
	return rows
}

func TestFiltersAsTheFilterOperatorDoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	vectortest.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		fields := []types.Field{{Name: "id", Type: types.BigInt}, {Name: "key", Type: types.Int}}
		blooms := []pq.BloomFilterColumn{pq.SplitBlockFilter(10, "key")}
		for i := range 3 {
			fields = append(fields, types.Field{Name: fmt.Sprint("c", i), Type: vectortest.Type(t, i/2)})
		}
		rows := clusteredRows(t, random, fields)
		must(t, parquettest.WriteFile(path, fields, rows, pq.PageBufferSize(64<<random.IntN(8)), pq.MaxRowsPerRowGroup(100<<random.IntN(5)),
			pq.DictionaryMaxBytes(16<<random.IntN(12)), pq.BloomFilters(append(blooms, pq.SplitBlockFilter(10, "c0"))...)))
		for range 4 {
			checkRandomScan(t, random, scanOf(t, path), rows)
		}
	})
}

func checkRandomScan(t *rapid.T, random *rand.Rand, node *plan.Scan, rows []row) {
	var terms []*expr.Expr
	for range random.IntN(4) {
		terms = append(terms, randomCondition(random, node.Output, rows, 2))
	}
	node.Filter = expr.Conjunction(terms...)
	task := newTask(t)
	want := ids(t, task, &plan.Filter{Unary: plan.Over(operatortest.Values(node.Output, rows)), Condition: cmp.Or(node.Filter, expr.Bool(true))})
	joined := func(row) bool { return true }
	if random.IntN(2) == 0 {
		values := []vector.Value{rows[0][1], rows[len(rows)/2][1]}[random.IntN(2):]
		publish(t, task, node, node.Output[1], values)
		joined = func(r row) bool { return !r[1].Null && slices.ContainsFunc(values, r[1].Identical) }
	}
	if random.IntN(2) == 0 {
		node.Drop = []expr.ColumnID{node.Output[4].ID}
	}

	task.Query.Settings.BatchRows, task.Partitions, task.Threads = 1<<random.IntN(12), 1+random.IntN(3), 1
	var got []int64
	for task.Query.Partition = 0; task.Query.Partition < task.Partitions; task.Query.Partition++ {
		must(t, task.Execute(node, func(_ *operators.Driver, b *vector.Batch) error {
			if b.Len > task.Query.Settings.BatchRows || len(b.Columns) != len(node.Columns()) {
				return fmt.Errorf("a batch has %d rows and %d columns", b.Len, len(b.Columns))
			}
			for i := range b.Len {
				id := b.Columns[0].Value(i).Int
				for c, column := range b.Columns {
					if !column.Value(i).Identical(rows[id][c]) {
						return fmt.Errorf("row %d has %v in column %d, want %v", id, column.Value(i), c, rows[id][c])
					}
				}
				if _, passes := slices.BinarySearch(want, id); !passes || joined(rows[id]) {
					got = append(got, id)
				}
			}
			return nil
		}))
	}
	want = slices.DeleteFunc(want, func(id int64) bool { return !joined(rows[id]) })
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Fatalf("%v: got rows %v, want %v", node.Filter, got, want)
	}
}

func numbered(values ...vector.Value) (rows []row) {
	for i, value := range values {
		rows = append(rows, row{{Int: int64(i)}, value})
	}
	return rows
}

func idAnd(name string, t types.Type) []types.Field {
	return []types.Field{{Name: "id", Type: types.BigInt}, {Name: name, Type: t}}
}

func expectIDs(t *testing.T, node *plan.Scan, filter *expr.Expr, want ...int64) {
	t.Helper()
	node.Filter = filter
	if got := ids(t, newTask(t), node); !slices.Equal(got, want) {
		t.Errorf("%v: got rows %v, want %v", filter, got, want)
	}
}

func TestBoundsOmitNaN(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	must(t, parquettest.WriteFile(path, idAnd("x", types.Double), numbered(vector.Value{Float: 4}, vector.Value{Float: math.NaN()})))
	node := scanOf(t, path)
	x, number := node.Output[1].Ref(), func(f float64) *expr.Expr { return expr.Literal(types.Double, vector.Value{Float: f}) }
	expectIDs(t, node, test(expr.Greater, x, number(9)), 1)
	expectIDs(t, node, test(expr.Eq, x, number(4)), 0)
	expectIDs(t, node, test(expr.NotEq, x, number(4)), 1)
}

func TestFilesThatDiffer(t *testing.T) {
	folder := t.TempDir()
	write := func(name string, fields []types.Field, r row, options ...pq.WriterOption) {
		must(t, parquettest.WriteFile(filepath.Join(folder, name), fields, []row{r}, options...))
	}
	write("a.parquet", []types.Field{{Name: "id", Type: types.Int}}, row{{Int: 0}})
	write("b.parquet", idAnd("c", types.Decimal(3, 1)), row{{Int: 1}, {Int: 25}})
	write("c.parquet", idAnd("C", types.Decimal(5, 2)), row{{Int: 2}, {Int: 25}})
	write("d.parquet", idAnd("c", types.Decimal(5, 2)), row{{Int: 3}, {Int: 99999}}, pq.SkipPageBounds("c"), pq.SkipPageStatistics("c"))
	node := scanOf(t, folder)
	c, cents := node.Output[1].Ref(), func(n int64) *expr.Expr { return expr.Integer(types.Decimal(5, 2), n) }
	expectIDs(t, node, test(expr.IsNull, c), 0)
	expectIDs(t, node, test(expr.Eq, c, cents(250)), 1)
	expectIDs(t, node, test(expr.Eq, c, cents(25)), 2)
	expectIDs(t, node, test(expr.Greater, c, cents(250)), 3)
}

func TestFailingTermSeesOnlyRowsThatPassedBefore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	values := slices.Repeat([]vector.Value{{Text: "7"}}, 20_000)
	values[0].Text, values[19_000].Text, values[5].Text = "x", "y", "8"
	must(t, parquettest.WriteFile(path, idAnd("s", types.String), numbered(values...)))
	node := scanOf(t, path)
	id, eight := node.Output[0].Ref(), test(expr.Eq, expr.NewCall(expr.Cast, types.Int, node.Output[1].Ref()), expr.Integer(types.Int, 8))
	other := func(n int64) *expr.Expr { return test(expr.NotEq, id, expr.Integer(types.BigInt, n)) }
	expectIDs(t, node, expr.Conjunction(other(0), other(19_000), eight), 5)
	node.Filter = expr.Conjunction(other(0), eight)
	if _, err := operatortest.Collect(newTask(t), node); err == nil || !strings.Contains(err.Error(), "CAST_INVALID_INPUT") {
		t.Errorf("got %v, want the cast's error", err)
	}
}

// damage spoils the one page in which text is written.
func damage(t *testing.T, path, text string) {
	data, err := os.ReadFile(path)
	must(t, err)
	data[strings.Index(string(data), text)]++
	must(t, os.WriteFile(path, data, 0o600))
}

func TestPagesWithoutSurvivorsAreNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	values := make([]vector.Value, 5000)
	for i := range values {
		values[i].Text = fmt.Sprintf("%04d text %d", i, i)
	}
	must(t, parquettest.WriteFile(path, idAnd("s", types.String), numbered(values...), pq.PageBufferSize(4096),
		pq.Compression(&pq.Uncompressed), pq.DefaultEncodingFor(pq.ByteArray, &pq.Plain)))
	damage(t, path, "text 2500")
	node := scanOf(t, path)
	remainder := expr.NewCall("%", types.BigInt, node.Output[0].Ref(), expr.Integer(types.BigInt, 4000))
	expectIDs(t, node, test(expr.Eq, remainder, expr.Integer(types.BigInt, 7)), 7, 4007)
	// Only the page index spares the filter's own column.
	expectIDs(t, node, test(expr.Eq, node.Output[1].Ref(), expr.Text("4000 text 4000")), 4000)

	node.Filter = nil
	if _, err := operatortest.Collect(newTask(t), node); err == nil || !strings.Contains(err.Error(), "t.parquet, column `s`, row group 0") {
		t.Errorf("got %v, want an error that names the place", err)
	}
	count := &plan.Scan{Table: node.Table}
	must(t, os.Remove(path))
	if rows, err := operatortest.Collect(newTask(t), count); err != nil || len(rows) != len(values) {
		t.Errorf("counted %d rows with %v, want %d from the footer alone", len(rows), err, len(values))
	}
}

func TestPartsAreSkipped(t *testing.T) {
	values := make([]vector.Value, 4000)
	for i := range values {
		values[i].Int = int64(i % 2 * 10)
	}
	values[1500].Int = 5
	is := func(column int, n int64) func(*operators.Task, *plan.Scan) {
		return func(_ *operators.Task, s *plan.Scan) {
			s.Filter = test(expr.Eq, s.Output[column].Ref(), expr.Integer(types.BigInt, n))
		}
	}
	for name, c := range map[string]struct {
		options []pq.WriterOption
		filter  func(*operators.Task, *plan.Scan)
	}{
		"by bounds":       {nil, is(0, 1500)},
		"by dictionary":   {nil, is(1, 5)},
		"by Bloom filter": {[]pq.WriterOption{pq.DefaultEncodingFor(pq.Int64, &pq.Plain), pq.BloomFilters(pq.SplitBlockFilter(10, "x"))}, is(1, 5)},
		"by key filter": {nil, func(task *operators.Task, s *plan.Scan) {
			publish(t, task, s, s.Output[0], []vector.Value{{Int: 1500}})
		}},
	} {
		path := filepath.Join(t.TempDir(), "t.parquet")
		must(t, parquettest.WriteFile(path, idAnd("x", types.BigInt), numbered(values...), append(c.options, pq.MaxRowsPerRowGroup(1000))...))
		task, node := newTask(t), scanOf(t, path)
		c.filter(task, node)
		if got, notes := ids(t, task, node), task.Profiles()[0].Notes; !slices.Equal(got, []int64{1500}) || !slices.Contains(notes, "skipped 3 of 4 parts") {
			t.Errorf("%s: got rows %v and notes %q", name, got, notes)
		}
	}
}

func TestSelectiveScanFillsBatchesAndUselessKeyFilterRests(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	values := make([]vector.Value, 100_000)
	for i := range values {
		values[i].Int = int64(i % 10)
	}
	must(t, parquettest.WriteFile(path, idAnd("x", types.BigInt), numbered(values...)))
	run := func(keyCount int) (rows, batches int) {
		task, node := newTask(t), scanOf(t, path)
		publish(t, task, node, node.Output[1], values[:keyCount])
		must(t, task.Execute(node, func(_ *operators.Driver, b *vector.Batch) error {
			rows, batches = rows+b.Len, batches+1
			return nil
		}))
		return rows, batches
	}
	if rows, batches := run(1); rows != 10_000 || batches > 12 {
		t.Errorf("got %d rows in %d batches, want 10000 in few", rows, batches)
	}
	if rows, _ := run(9); rows < 95_000 {
		t.Errorf("got %d rows: a filter that passes nine in ten should mostly rest", rows)
	}
}

func TestManyThreadsShareASmallBudget(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	values := slices.Repeat([]vector.Value{{Text: strings.Repeat("x", 1000)}}, 16_000)
	must(t, parquettest.WriteFile(path, idAnd("s", types.String), numbered(values...),
		pq.MaxRowsPerRowGroup(1000), pq.PageBufferSize(1<<20), pq.DefaultEncodingFor(pq.ByteArray, &pq.Plain)))
	task := operatortest.NewTask(t, 8<<20)
	task.Threads = 16
	must(t, task.Execute(scanOf(t, path), func(d *operators.Driver, _ *vector.Batch) error {
		if runtime.Gosched(); d.Index >= 4 {
			return fmt.Errorf("driver %d runs, but the budget has no room for its pages", d.Index)
		}
		return nil
	}))
}
