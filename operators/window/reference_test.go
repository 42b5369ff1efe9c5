package window_test

import (
	"slices"
	"sort"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/operatortest"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

// naive computes calls by their definitions, over one sorted partition.
type naive struct {
	t       *rapid.T
	arena   *vector.Arena
	env     *expr.Env
	rows    []row
	compare func(x, y row) int
}

func reference(t *rapid.T, task *operators.Task, node *plan.Window, rows []row) (results []row) {
	a, columns := vectortest.Arena(t), node.Input.Columns()
	var byPartition []plan.SortKey
	for _, key := range node.PartitionBy {
		byPartition = append(byPartition, plan.SortKey{Expr: key})
	}
	comparePartitions := operatortest.Comparer(a, columns, byPartition)
	for rows = operatortest.Sorted(a, columns, rows, slices.Concat(byPartition, node.OrderBy)); len(rows) > 0; {
		size := sort.Search(len(rows), func(i int) bool { return comparePartitions(rows[i], rows[0]) > 0 })
		n := naive{t, a, task.Query, rows[:size], operatortest.Comparer(a, columns, node.OrderBy)}
		for i, r := range n.rows {
			for _, c := range node.Calls {
				r = append(slices.Clip(r), n.result(c, i))
			}
			results = append(results, r)
		}
		rows = rows[size:]
	}
	return results
}

func valueOf(x *expr.Expr, r row) vector.Value {
	if x.Op == expr.OpLiteral {
		return x.Value
	}
	return r[x.Column-1]
}

// search returns the first row that is not before probe or, if after is 1, that is after it.
func (n naive) search(probe row, after int) int {
	return sort.Search(len(n.rows), func(i int) bool { return n.compare(n.rows[i], probe) >= after })
}

func (n naive) edge(f plan.Frame, bound plan.Bound, i, isEnd int) int {
	switch {
	case bound.Kind == plan.Unbounded:
		return len(n.rows) * isEnd
	case !f.Range:
		return min(max(i+int(bound.Rows)+isEnd, 0), len(n.rows))
	}
	probe := slices.Clone(n.rows[i])
	if bound.Kind == plan.Offset {
		probe[order] = valueOf(bound.Value, probe)
	}
	return n.search(probe, isEnd)
}

func (n naive) result(c plan.WindowCall, i int) vector.Value {
	from, size, args := n.edge(c.Frame, c.Frame.Start, i, 0), len(n.rows), c.Call.Args
	frame := n.rows[from:max(from, n.edge(c.Frame, c.Frame.End, i, 1))]
	nth := func(rows []row, count int64, otherwise vector.Value) vector.Value {
		for _, r := range rows {
			if v := valueOf(args[0], r); !v.Null || !c.IgnoreNulls {
				if count--; count == 0 {
					return v
				}
			}
		}
		return otherwise
	}
	switch c.Call.Name {
	case "row_number":
		return vector.Value{Int: int64(i + 1)}
	case "rank":
		return vector.Value{Int: int64(n.search(n.rows[i], 0) + 1)}
	case "dense_rank":
		rank := int64(0)
		for at := 0; at <= i; at = n.search(n.rows[at], 1) {
			rank++
		}
		return vector.Value{Int: rank}
	case "percent_rank":
		return vector.Value{Float: float64(n.search(n.rows[i], 0)) / float64(max(size-1, 1))}
	case "cume_dist":
		return vector.Value{Float: float64(n.search(n.rows[i], 1)) / float64(size)}
	case "ntile":
		buckets, bucket := int(args[0].Value.Int), 0
		for ; i >= 0; bucket++ {
			i -= (size + buckets - 1 - bucket) / buckets
		}
		return vector.Value{Int: int64(bucket)}
	case "nth_value":
		return nth(frame, args[1].Value.Int, vector.Value{Null: true})
	case "lag", "lead":
		offset, rows := args[1].Value.Int, n.rows[i+1:]
		if offset == 0 {
			return valueOf(args[0], n.rows[i])
		}
		if offset > 0 == (c.Call.Name == "lag") {
			rows = slices.Clone(n.rows[:i])
			slices.Reverse(rows)
		}
		return nth(rows, max(offset, -offset), valueOf(args[2], n.rows[i]))
	}
	return n.aggregate(c.Call, frame)
}

func (n naive) aggregate(call *expr.Expr, frame []row) vector.Value {
	a, budget := n.arena, n.env.Budget.Child("reference", 0)
	defer a.Rewind(a.Mark())
	defer budget.Close()
	accumulator, err := call.Function().Accumulate(call, n.env, budget)
	if err != nil {
		n.t.Fatal(err)
	}
	accumulator.Resize(1)
	var args []*vector.Vector
	for _, arg := range call.Args {
		values := make([]vector.Value, len(frame))
		for i, r := range frame {
			values[i] = valueOf(arg, r)
		}
		args = append(args, vector.FromValues(a, arg.Type, values))
	}
	if err := accumulator.Update(a, nil, args, len(frame)); err != nil {
		n.t.Fatal(err)
	}
	result, err := accumulator.Result(a, 0, 1)
	if err != nil {
		n.t.Fatal(err)
	}
	return result.Value(0)
}
