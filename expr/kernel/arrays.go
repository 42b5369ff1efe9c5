package kernel

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
)

// List gathers the elements of a batch's arrays, in arena memory. T is their physical type.
type List[T any] struct {
	arena  *vector.Arena
	values []T
	nulls  []uint32
}

// Add appends an element to the row's array.
func (l *List[T]) Add(element T) {
	if len(l.values) == cap(l.values) {
		l.grow()
	}
	l.values = append(l.values, element)
}

func (l *List[T]) grow() {
	l.values = memory.Resize(l.arena, l.values, len(l.values)+1)[:len(l.values)]
}

// AddNull appends a NULL to the row's array.
func (l *List[T]) AddNull() {
	l.nulls = memory.Resize(l.arena, l.nulls, len(l.nulls)+1)
	l.nulls[len(l.nulls)-1] = uint32(len(l.values))
	l.Add(*new(T))
}

// Arrays is Rows for a function that gives an array of scalars, adding its elements to out.
func Arrays[T any](f func(r *Row, args []*vector.Vector, i int, out *List[T])) Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		var list List[T]
		spans, err := Rows(func(r *Row, args []*vector.Vector, i int) vector.Span {
			start := len(list.values)
			f(r, args, i, &list)
			return vector.Span{Offset: uint32(start), Len: uint32(len(list.values) - start)}
		})(call, env)
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			list = List[T]{arena: a, values: memory.Make[T](a, n)[:0]}
			result, err := spans(a, args, n)
			if err != nil {
				return nil, err
			}
			t := call.Type.Element()
			elements := vector.FromSlice(a, t, list.values, nil)
			for _, i := range list.nulls {
				elements.SetNull(a, int(i))
			}
			result.Children = []*vector.Vector{elements}
			return result, nil
		}, err
	}
}
