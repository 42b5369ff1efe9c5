package expr

import "github.com/spillway-sql/spillway/vector"

// Branch is an expression that is computed for chosen rows only: an argument
// of a lazy call, or a term of a predicate. It belongs to one goroutine.
type Branch struct{ program *Program }

// CompileBranches returns a branch for each of exprs, over the columns input.
func CompileBranches(env *Env, input []Column, exprs ...*Expr) (branches []Branch, err error) {
	positions := columnPositions(input)
	branches = make([]Branch, len(exprs))
	for i := range exprs {
		if branches[i].program, err = compile(env, positions, exprs[i:i+1]); err != nil {
			return nil, err
		}
	}
	return branches, nil
}

// Eval computes all n rows of columns. The result is valid as long as Program.Eval's.
func (b Branch) Eval(a *vector.Arena, columns []*vector.Vector, n int) (*vector.Vector, error) {
	return b.eval(a, columns, n, nil)
}

// EvalRows computes the given rows, which ascend without repeats, of the n in columns.
func (b Branch) EvalRows(a *vector.Arena, columns []*vector.Vector, n int, rows []uint32) (*vector.Vector, error) {
	if len(rows) == n {
		return b.eval(a, columns, n, nil)
	}
	return b.eval(a, columns, len(rows), rows)
}

func (b Branch) eval(a *vector.Arena, columns []*vector.Vector, n int, rows []uint32) (*vector.Vector, error) {
	if err := b.program.evaluate(a, columns, n, rows); err != nil {
		return nil, err
	}
	return b.program.steps[b.program.outputs[0]].value[formAny], nil
}
