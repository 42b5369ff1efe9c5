package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/vector/types"
)

// NarrowNested tells scans which fields inside their nested columns nothing looks at, as in most arrays of structs.
func NarrowNested(_ *rel.Context, root *plan.Node) {
	var scans []*plan.Scan
	origins := origins{}
	rel.Each(*root, func(scan *plan.Scan) {
		for _, c := range scan.Output {
			if c.Type.IsNested() && storage.ReadsFields(scan.Table) {
				origins.bind(c.ID, &usage{})
			}
		}
		scans = append(scans, scan)
	})
	if len(origins) == 0 {
		return
	}
	rel.Up(root, func(n plan.Node) plan.Node { origins.visit(n); return n })
	origins.useOutput(*root)
	for _, scan := range scans {
		scan.Narrowed = nil
		for _, c := range scan.Output {
			if u := origins[c.ID]; u != nil && !u.needs(c.Type).Equal(c.Type) {
				scan.Narrowed = append(scan.Narrowed, expr.Column{ID: c.ID, Name: c.Name, Type: u.needs(c.Type)})
			}
		}
	}
}

// usage is what is looked at of a scanned value: all of it, its shape (its NULLs and its size),
// or some parts, numbered as its type's Fields. Nil stands for any other value.
type usage struct {
	shape, whole bool
	parts        map[int]*usage
}

func (u *usage) useWhole() {
	if u != nil {
		u.whole = true
	}
}

// useShape returns u.
func (u *usage) useShape() *usage {
	if u != nil {
		u.shape = true
	}
	return u
}

func (u *usage) part(i int) *usage {
	if u == nil {
		return nil
	} else if u.parts == nil {
		u.parts = map[int]*usage{}
	}
	if u.parts[i] == nil {
		u.parts[i] = &usage{}
	}
	return u.parts[i]
}

// needs returns t without the fields of structs that are not looked at. Maps keep their keys.
func (u *usage) needs(t types.Type) types.Type {
	if u.whole || !t.IsNested() {
		return t
	}
	var fields []types.Field
	for i, field := range t.Fields {
		if t.Kind != types.KindMap || i > 0 {
			field.Type = u.part(i).needs(field.Type)
		}
		if part := u.part(i); t.Kind != types.KindStruct || part.whole || part.shape {
			fields = append(fields, field)
		}
	}
	return types.Type{Kind: t.Kind, Fields: fields}
}

// origins holds the usage of each column that is a scanned value, or a part of one.
type origins map[expr.ColumnID]*usage

func (o origins) bind(id expr.ColumnID, u *usage) {
	// A lambda's parameter may serve several arrays.
	if old := o[id]; old != nil && old != u {
		old.useWhole()
		u.useWhole()
	}
	o[id] = u
}

func (o origins) useOutput(n plan.Node) {
	for _, c := range n.Columns() {
		o[c.ID].useWhole()
	}
}

func (o origins) visit(n plan.Node) {
	switch n := n.(type) {
	case *plan.Project:
		for _, b := range n.Bindings {
			o.bind(b.Column.ID, o.follow(b.Expr))
		}
		return
	case *plan.Generate:
		if parts, fields := o.generated(n); parts != nil {
			for i, field := range fields {
				o.bind(field.ID, parts.part(i))
			}
			return
		}
	case *plan.Filter, *plan.Join, *plan.Sort, *plan.Limit, *plan.Window, *plan.Aggregate:
	default:
		// Other nodes may take columns without naming them in an expression.
		plan.EachInput(n, func(input *plan.Node) { o.useOutput(*input) })
	}
	for _, e := range n.Exprs() {
		o.follow(*e).useWhole()
	}
}

// generated returns the value whose parts are these of n's fields, if that is a scanned one.
func (o origins) generated(n *plan.Generate) (*usage, []expr.Column) {
	switch e := n.Array; {
	case e.Is("explode_rows"):
		return o.follow(e.Args[0]).useShape(), n.Fields
	case e.Is("posexplode_rows"):
		return o.follow(e.Args[0]).useShape(), n.Fields[1:]
	case e.Is("inline_rows"):
		return o.follow(e.Args[0]).useShape().part(0), n.Fields
	}
	return nil, nil
}

// follow returns the usage of the scanned value that e gives, if any, and notes what e itself looks at.
func (o origins) follow(e *expr.Expr) *usage {
	if e != nil && e.Op == expr.OpColumn {
		return o[e.Column]
	} else if e == nil || len(e.Args) == 0 {
		return nil
	}
	first, given := e.Args[0], (*usage)(nil)
	switch u := o.follow(first).useShape(); {
	case e.Is(expr.GetField) && first.Type.Kind == types.KindStruct:
		given = u.part(int(e.Args[1].Value.Int))
	case e.Is(expr.GetField):
		u.part(0).part(int(e.Args[1].Value.Int)).useWhole()
	case e.Is(expr.GetItem), e.Is("element_at"):
		given = u.part(len(first.Type.Fields) - 1)
	case slices.ContainsFunc([]string{"transform", "filter", "exists", "forall"}, e.Is) && len(e.Args[1].Args) > 1:
		if o.bind(e.Args[1].Args[0].Column, u.part(0)); e.Is("filter") {
			given = u
		}
	case !slices.ContainsFunc([]string{expr.IsNull, expr.IsNotNull, "size", "array_size"}, e.Is):
		u.useWhole()
	}
	for _, arg := range e.Args[1:] {
		if arg.Op == expr.OpLambda {
			arg = arg.Args[len(arg.Args)-1]
		}
		o.follow(arg).useWhole()
	}
	return given
}
