package plan

import "github.com/spillway-sql/spillway/expr"

// With computes Definition at most once, for the SharedScan nodes in Input, whose rows it gives.
type With struct {
	Unary
	Shared     int
	Definition Node
}

// Inputs implements Node.
func (w *With) Inputs() []*Node { return []*Node{&w.Definition, &w.Input} }

// Recursive is a recursive CTE. It gives Anchor's rows and then those of Step,
// whose SharedScan reads the round before, until a round is empty. Both match
// Output by position and type.
type Recursive struct {
	Common
	Output       []expr.Column
	Shared       int
	Anchor, Step Node
	// MaxRounds is the depth past which the query fails.
	MaxRounds int
}

// Columns implements Node.
func (r *Recursive) Columns() []expr.Column { return r.Output }

// Inputs implements Node.
func (r *Recursive) Inputs() []*Node { return []*Node{&r.Anchor, &r.Step} }

// Exprs implements Node.
func (*Recursive) Exprs() []**expr.Expr { return nil }
