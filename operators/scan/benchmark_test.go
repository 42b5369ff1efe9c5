package scan_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/operatortest"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
)

// BenchmarkScan reads generated benchmark tables on one thread.
func BenchmarkScan(b *testing.B) {
	data := os.Getenv("SPILLWAY_BENCH_DATA")
	if data == "" {
		b.Skip("SPILLWAY_BENCH_DATA does not name a folder with tpch-sf1 and tpcds-sf1")
	}
	between := func(s *plan.Scan, column int, lo, hi int64) {
		c := s.Output[column]
		s.Filter = expr.Conjunction(append(s.Filter.Conjuncts(),
			test(expr.GreaterEq, c.Ref(), expr.Integer(c.Type, lo)), test(expr.LessEq, c.Ref(), expr.Integer(c.Type, hi)))...)
	}
	everyNth := func(task *operators.Task, s *plan.Scan, column int, from, to, step int64) {
		var values []vector.Value
		for key := from; key < to; key += step {
			values = append(values, vector.Value{Int: key})
		}
		publish(b, task, s, s.Output[column], values)
	}
	for _, c := range []struct {
		name, table string
		columns     []string
		filter      func(*operators.Task, *plan.Scan)
	}{
		{"lineitem", "tpch-sf1/lineitem", nil, nil},
		{"orders", "tpch-sf1/orders", nil, nil},
		{"store_sales", "tpcds-sf1/store_sales", nil, nil},
		{"most rows", "tpch-sf1/lineitem", []string{"l_quantity", "l_extendedprice", "l_discount", "l_tax", "l_returnflag", "l_linestatus", "l_shipdate"},
			func(_ *operators.Task, s *plan.Scan) { between(s, 6, 0, 10470) }},
		{"three ranges", "tpch-sf1/lineitem", []string{"l_quantity", "l_extendedprice", "l_discount", "l_shipdate"},
			func(_ *operators.Task, s *plan.Scan) {
				between(s, 0, 0, 2300)
				between(s, 2, 5, 7)
				between(s, 3, 8766, 9130)
			}},
		{"plain key", "tpch-sf1/lineitem", []string{"l_orderkey", "l_partkey", "l_suppkey", "l_extendedprice", "l_discount"},
			func(task *operators.Task, s *plan.Scan) { everyNth(task, s, 1, 0, 200_000, 20) }},
		{"coded keys", "tpcds-sf1/store_sales", []string{"ss_sold_date_sk", "ss_item_sk", "ss_customer_sk", "ss_store_sk", "ss_quantity", "ss_sales_price", "ss_net_profit"},
			func(task *operators.Task, s *plan.Scan) {
				everyNth(task, s, 0, 2451545, 2451910, 1)
				everyNth(task, s, 1, 0, 18_000, 3)
			}},
	} {
		b.Run(c.name, func(b *testing.B) {
			task, node := operatortest.NewTask(b, 1<<30), scanOf(b, filepath.Join(data, c.table+".parquet"), c.columns...)
			if task.Threads = 1; c.filter != nil {
				c.filter(task, node)
			}
			b.ReportAllocs()
			for b.Loop() {
				must(b, task.Execute(node, func(*operators.Driver, *vector.Batch) error { return nil }))
			}
		})
	}
}
