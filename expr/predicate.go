package expr

import "github.com/spillway-sql/spillway/vector"

// Predicate finds the rows for which a condition is TRUE. It belongs to one goroutine.
type Predicate struct {
	program *Program
}

// CompilePredicate returns the predicate for condition over batches with the columns input.
func CompilePredicate(env *Env, input []Column, condition *Expr) (*Predicate, error) {
	program, err := Compile(env, input, condition)
	return &Predicate{program}, err
}

// Select returns the rows of b that pass, ascending, in memory from a.
func (p *Predicate) Select(a *vector.Arena, b *vector.Batch) ([]uint32, error) {
	results, err := p.program.Eval(a, b)
	if err != nil {
		return nil, err
	}
	return vector.TrueRows(a, results[0]), nil
}
