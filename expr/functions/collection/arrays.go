package collection

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/functions/internal/random"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	arrays.Function("array([element, ...])", "An array of the arguments.", bindArray, picking("e", func(c *cursor) {
		for k := range c.args {
			c.Add(c.itself(k))
		}
	}), declare.Safe, declare.SeesNulls)
	arrays.Function("array_repeat(element, count)", "An array of count copies of element.", returning(types.Array, coerce.Any, coerce.Int), picking("e-", func(c *cursor) {
		if !c.lacks(1) && allows(c.Row, uint64(max(c.integer(1), 0))) {
			vector.Fill(c.Extend(max(c.integer(1), 0)), c.itself(0))
		}
	}), declare.SeesNulls)

	withValue := func(k int, params ...coerce.Param) coerce.Bind {
		return withElement(coerce.Array, coerce.Tightest, k, coerce.ReturnsFirst(params...))
	}
	arrays.Function("array_append(array, element)", "array with element at its end.", withValue(1, coerce.Any), picking("ae", func(c *cursor) {
		if !c.lacks(0) {
			c.AddSpan(c.span(0))
			c.Add(c.itself(1))
		}
	}), declare.Safe, declare.SeesNulls)
	arrays.Function("array_prepend(array, element)", "array with element at its start.", withValue(1, coerce.Any), picking("ae", func(c *cursor) {
		if !c.lacks(0) {
			c.Add(c.itself(1))
			c.AddSpan(c.span(0))
		}
	}), declare.Safe, declare.SeesNulls)
	index := coerce.Where("INT", func(t types.Type) bool { return t.IsIntegral() && t.Kind != types.KindBigInt })
	arrays.Function("array_insert(array, index, element)", "array with element at index, counting from 1 or, if negative, from the end. NULLs fill any gap.",
		coerce.Then(withValue(2, coerce.Any, coerce.Int, coerce.Any), typed, index, coerce.Any), picking("a-e", insert), declare.SeesNulls)
	arrays.Function("array_remove(array, value)", "array without the elements that equal value.", withValue(1, coerce.Orderable),
		keeping("ae", func(c *cursor, row uint32) bool { return c.compare(row, c.itself(1)) != 0 }), declare.Safe)
	arrays.Function("array_compact(array)", "array without its NULLs.", coerce.ReturnsFirst(coerce.Array),
		keeping("a", func(c *cursor, row uint32) bool { return !c.isNull(row) }), declare.Safe)
	arrays.Function("slice(array, start, length)", "At most length elements from start, which counts from 1 or, if negative, from the end.",
		coerce.ReturnsFirst(coerce.Array, coerce.Int), picking("a-", slice))
	arrays.Function("sort_array(array[, ascending])", "array in order, with NULLs before the least element.",
		coerce.Defaults(coerce.Then(coerce.ReturnsFirst(coerce.Orderable), coerce.Array, coerce.Exactly(types.Boolean)), expr.Bool(true)), picking("a-", func(c *cursor) {
			c.addSorted(2*int(kernel.At[int8](c.args[1], c.Index)) - 1)
		}), declare.Safe)
	arrays.Function("shuffle(array[, seed])", "array in a random order.", random.Seeded(coerce.ReturnsFirst(coerce.Array, coerce.Any)), random.Drawing(shuffle), declare.Volatile, declare.Safe)
	arrays.Function("flatten(arrays)", "The elements of an array's arrays, in one; NULL if one of them is NULL.",
		returning(types.Type.Element, arrayOf("arrays", func(t types.Type) bool { return t.Kind == types.KindArray })), flatten, declare.Safe)
	arrays.Function("arrays_zip([array, ...])", "An array whose n-th struct holds each array's n-th element, or NULL past its end.", bindZip, compileZip, declare.Safe)
	arrays.Function("array_join(array, separator[, for_null])", "The elements as text with separator between them. NULLs are left out unless for_null is given.",
		coerce.Then(coerce.Returns(types.String, coerce.To(types.Array(types.String)), coerce.String), coerce.Array, coerce.Any), kernel.Rows(join), declare.Safe)

	declare.Internal("array_concat", concatenate, declare.Safe)
	declare.Internal("array_reverse", picking("a", func(c *cursor) {
		c.AddSpan(c.span(0))
		slices.Reverse(c.Open())
	}), declare.Safe)
	for name, internal := range map[string]string{"concat": "array_concat", "reverse": "array_reverse"} {
		expr.RegisterOverload(name, expr.Overload{
			Applies: func(_ expr.Binder, args []*expr.Expr) bool {
				return len(args) > 0 && args[0].Type.Kind == types.KindArray
			},
			Bind: unifyArrays(coerce.Wider, func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
				return declare.As(b, internal).Result(args[0].Type, args...), nil
			}),
		})
	}
}

var concatenate = picking("a", func(c *cursor) {
	for k := range c.args {
		c.AddSpan(c.span(k))
	}
})

func empty(t types.Type) *expr.Expr { return expr.Literal(t, vector.Value{}) }

func bindArray(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	args, t, err := coerce.Unify(b, args...)
	if len(args) == 0 {
		return empty(types.Array(t)), err
	}
	return b.Result(types.Array(t), args...), err
}

func keeping(layout string, keep func(c *cursor, row uint32) bool) kernel.Compiler {
	return picking(layout, func(c *cursor) {
		for row := range c.rows(0) {
			if keep(c, row) {
				c.Add(row)
			}
		}
	})
}

func insert(c *cursor) {
	if c.lacks(0, 1) {
		return
	}
	span, index := c.span(0), c.integer(1)
	if index == 0 {
		indexOfZero(c.Row)
		return
	}
	size := max(int(span.Len)+1, index, -index)
	if !allows(c.Row, uint64(size)) {
		return
	}
	at, next := index-1, 0
	if index < 0 {
		at, next = size+index, size-int(span.Len)-1
	}
	rows := c.Extend(size)
	vector.Fill(rows, vector.NoRow)
	if rows[at] = c.itself(2); at < next {
		next++
	}
	for row := range c.rows(0) {
		if next == at {
			next++
		}
		rows[next] = row
		next++
	}
}

func slice(c *cursor) {
	span, start, length := c.span(0), c.integer(1), c.integer(2)
	from := start - 1
	if start < 0 {
		from = int(span.Len) + start
	}
	switch {
	case start == 0:
		c.Fail("INVALID_PARAMETER_VALUE", "The start of a slice cannot be 0: the first element is 1, and the last is -1.")
	case length < 0:
		c.Fail("INVALID_PARAMETER_VALUE", "The length of a slice cannot be %d.", length)
	case from >= 0 && from < int(span.Len):
		c.AddSpan(vector.Span{Offset: span.Offset + uint32(from), Len: uint32(min(length, int(span.Len)-from))})
	}
}

func shuffle(source *random.Source) kernel.Compiler {
	shuffler := rand.New(source)
	return picking("a-", func(c *cursor) {
		c.AddSpan(c.span(0))
		rows := c.Open()
		shuffler.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	})
}

// unwrapping compiles a function that picks from the children of an array's elements,
// with add for each element. It is NULL if one of those is.
func unwrapping(add func(c *cursor, row uint32)) kernel.Compiler {
	return pooled("a", func(c *cursor) vector.Span {
		for row := range c.rows(0) {
			if c.isNull(row) {
				c.Null()
				c.Truncate(0)
				break
			}
			add(c, row)
		}
		c.End(c.Index)
		return vector.Span{}
	}, func(c *cursor, result *vector.Vector) *vector.Vector {
		return c.Vector(result.Type, result.Valid, c.pool[0].Children...)
	})
}

var flatten = unwrapping(func(c *cursor, row uint32) { c.AddSpan(kernel.At[vector.Span](c.pool[0], int(row))) })

// nameOf returns the name of the column or field that e reads, or else otherwise.
func nameOf(e *expr.Expr, otherwise string) string {
	switch {
	case e.Op == expr.OpColumn && e.Name != "":
		return e.Name
	case e.Is(expr.GetField):
		t := e.Args[0].Type
		if t.Kind == types.KindArray {
			t = t.Element()
		}
		return t.Fields[e.Args[1].Value.Int].Name
	}
	return otherwise
}

func bindZip(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	args, err := coerce.Args(b, args, coerce.Array)
	fields := make([]types.Field, len(args))
	for k, arg := range args {
		fields[k] = types.Field{Name: nameOf(arg, strconv.Itoa(k)), Type: arg.Type.Element()}
	}
	if len(args) == 0 {
		return empty(types.Array(types.Struct())), err
	}
	return b.Result(types.Array(types.Struct(fields...)), args...), err
}

func compileZip(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		spans, fields := zip(a, args, n)
		return withChildren(a, call.Type, spans, newStruct(a, call.Type.Element(), fields[0].Len, fields...)), nil
	}, nil
}

// zip pads each row's arrays to one length. It returns their compact spans, and each argument's elements.
func zip(a *vector.Arena, args []*vector.Vector, n int) (spans *vector.Vector, elements []*vector.Vector) {
	valid, lengths := vector.AllValid(a, args...), memory.Zeroed[uint32](a, n)
	for _, v := range args {
		for i, span := range vector.Values[vector.Span](v) {
			if valid.IsValid(i) {
				lengths[i] = max(lengths[i], span.Len)
			}
		}
	}
	for _, v := range args {
		picks := kernel.NewPicks(a, n)
		for i, span := range vector.Values[vector.Span](v) {
			if valid.IsValid(i) {
				picks.AddSpan(span)
				vector.Fill(picks.Extend(int(lengths[i]-span.Len)), vector.NoRow)
			}
			picks.End(i)
		}
		spans = picks.Vector(v.Type, valid, v.Children...)
		elements = append(elements, spans.Children[0])
	}
	return spans, elements
}

func join(r *kernel.Row, args []*vector.Vector, i int) vector.View {
	span, elements, text, separator := kernel.At[vector.Span](args[0], i), args[0].Children[0], r.Buffer, ""
	for row := int(span.Offset); row < int(span.Offset+span.Len) && r.Fits(len(text)); row++ {
		switch {
		case !elements.IsNull(row):
			text = append(append(text, separator...), kernel.Text(elements, row)...)
		case len(args) > 2:
			text = append(append(text, separator...), kernel.Text(args[2], i)...)
		default:
			continue
		}
		separator = kernel.Text(args[1], i)
	}
	return r.Bytes(text)
}
