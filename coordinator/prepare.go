package coordinator

import (
	"context"
	"errors"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// maxGuesses bounds how often Prepare analyzes a statement.
const maxGuesses = 32

// Prepared is what is known of a statement before its parameters have values.
type Prepared struct {
	// Result is nil if the columns depend on the parameters' values.
	Result *Header
	// Parameters has each ?, which has no name, or each distinct :name. A type is
	// the one that the marker's place calls for, or else STRING.
	Parameters []types.Field
}

// Snapshot returns a session that has this one's present state, and sees none of its later changes.
func (s *Session) Snapshot() *Session {
	return &Session{coordinator: s.coordinator, state: s.current()}
}

// Describe returns the header that Execute would give. It changes nothing, and waits for no workload.
func (s *Session) Describe(ctx context.Context, request Request) (header Header, err error) {
	parsed, err := request.parse()
	if err != nil {
		return header, err
	}
	err = s.within(ctx, request, func(ctx context.Context, run *statement) error {
		run.tracked = nil
		fields, err := run.resultFields(ctx, parsed)
		header = newHeader(fields, request.Encoding)
		return err
	})
	return header, err
}

func (s *statement) resultFields(ctx context.Context, parsed ast.Statement) ([]types.Field, error) {
	switch n := parsed.(type) {
	case *ast.Query:
		q, err := s.analyze(n)
		if err != nil {
			return nil, err
		}
		return plan.ResultFields(q.Root, q.Names), nil
	case *ast.Explain:
		return newAnswer("plan").fields, nil
	case *ast.Set, *ast.SetTimeZone:
		return newAnswer("key", "value").fields, nil
	}
	if !isListing(parsed) {
		return nil, nil
	}
	listing, err := s.command(ctx, parsed)
	if err != nil {
		return nil, sqlerr.Locate(err, parsed.Pos())
	}
	return listing.fields, nil
}

// isListing reports whether a command only reads the catalog.
func isListing(parsed ast.Statement) bool {
	switch n := parsed.(type) {
	case *ast.Show, *ast.ShowDatabases, *ast.ShowTable, *ast.DescribeTable, *ast.DescribeQuery, *ast.DescribeFunction, *ast.DescribeDatabase:
		return true
	case *ast.Workload:
		return n.Verb == ast.ShowWorkloads
	}
	return false
}

// Prepare describes a statement and its parameters, without running it.
func (s *Session) Prepare(ctx context.Context, sql string) (p Prepared, err error) {
	parsed, markers, err := parser.ParseWithMarkers(sql)
	if err != nil {
		return p, err
	}
	err = s.within(ctx, Request{SQL: sql}, func(ctx context.Context, run *statement) error {
		run.tracked = nil
		guess := newGuess(markers)
		if len(markers) > 0 {
			guess.infer(ctx, run, parsed)
		}
		p.Parameters = guess.parameters
		guess.bind(run, func(i int) *expr.Expr { return expr.Null(guess.parameters[i].Type) })
		fields, err := run.resultFields(ctx, parsed)
		if err == nil {
			header := newHeader(fields, Typed)
			p.Result = &header
		} else if len(markers) > 0 && !guess.isIndependent(err) {
			return nil // the real values may cure it
		}
		return err
	})
	return p, err
}

// guess is what has been learnt of a statement's parameters.
type guess struct {
	parameters []types.Field
	// places has a marker's place for each parameter, and at the parameter for each place.
	places []sqlerr.Pos
	at     map[sqlerr.Pos]int
	// standIns are values for the parameters that cannot be NULL, such as LIMIT's.
	standIns map[int]*expr.Expr
}

func newGuess(markers []*ast.Parameter) *guess {
	g, named := &guess{at: map[sqlerr.Pos]int{}, standIns: map[int]*expr.Expr{}}, map[string]int{}
	for _, marker := range markers {
		i, seen := named[marker.Name]
		if !seen || marker.Name == "" {
			i, named[marker.Name] = len(g.parameters), len(g.parameters)
			g.parameters, g.places = append(g.parameters, types.Field{Name: marker.Name, Type: types.String}), append(g.places, marker.Pos())
		}
		g.at[marker.Pos()] = i
	}
	return g
}

// bind gives each parameter its stand-in, or else what value returns.
func (g *guess) bind(s *statement, value func(parameter int) *expr.Expr) {
	s.scope.Positional = nil
	for i, parameter := range g.parameters {
		bound := g.standIns[i]
		if bound == nil {
			bound = value(i)
		}
		s.bind(parameter.Name, bound)
	}
}

// isIndependent reports whether err is that of a missing name, which no parameter gives.
func (g *guess) isIndependent(err error) bool {
	missing := []string{tableNotFound, "SCHEMA_NOT_FOUND", "UNRESOLVED_COLUMN", "UNRESOLVED_ROUTINE"}
	return len(g.standIns) == 0 && slices.Contains(missing, sqlerr.From(err).Condition)
}

// infer analyzes the statement with an untyped NULL for each parameter, and sees to what those are cast.
func (g *guess) infer(ctx context.Context, s *statement, parsed ast.Statement) {
	if explain, ok := parsed.(*ast.Explain); ok {
		parsed = explain.Statement
	}
	candidates, tried := []*expr.Expr{expr.Integer(types.Int, 1), expr.Literal(types.Boolean, vector.Value{Int: 1})}, map[int]int{}
	for range maxGuesses {
		// A cast of a literal NULL would be folded away.
		g.bind(s, func(i int) *expr.Expr {
			return &expr.Expr{Op: expr.OpCall, Name: expr.Cast, Args: []*expr.Expr{expr.Null(types.Null)}, Value: vector.Value{Null: true}, Pos: g.places[i]}
		})
		q, err := s.rowsOf(ctx, parsed)
		if q != nil {
			g.readCasts(q.Root, map[expr.ColumnID][]int{})
		}
		failure, ok := errors.AsType[*sqlerr.Error](err)
		if !ok {
			break
		}
		i, atMarker := g.at[failure.Pos]
		if !atMarker {
			break
		} else if tried[i] == len(candidates) {
			delete(g.standIns, i)
			break
		}
		g.standIns[i] = candidates[tried[i]]
		tried[i]++
	}
	for i, standIn := range g.standIns {
		g.parameters[i].Type = standIn.Type
	}
}

// readCasts follows the parameters up a plan. held has those that each column merely passes on.
func (g *guess) readCasts(node plan.Node, held map[expr.ColumnID][]int) {
	for _, input := range node.Inputs() {
		g.readCasts(*input, held)
	}
	parametersIn := func(e *expr.Expr) []int {
		if i, atMarker := g.at[e.Pos]; atMarker && e.Op == expr.OpCall && e.Type.Kind == types.KindNull {
			return []int{i}
		} else if e.Op == expr.OpColumn {
			return held[e.Column]
		}
		return nil
	}
	for _, e := range node.Exprs() {
		(*e).Any(func(e *expr.Expr) bool {
			if e.Op == expr.OpCall && e.Name == expr.Cast && e.Type.Kind != types.KindNull {
				for _, i := range parametersIn(e.Args[0]) {
					g.parameters[i].Type = e.Type
				}
			}
			return false
		})
	}
	switch node := node.(type) {
	case *plan.Values:
		for _, tuple := range node.Tuples {
			for c, cell := range tuple {
				// The type that a column's other rows give it counts less than where the column goes.
				if len(node.Tuples) > 1 && cell.Op == expr.OpCall && cell.Name == expr.Cast && cell.Type.Kind != types.KindNull {
					cell = cell.Args[0]
				}
				held[node.Output[c].ID] = append(held[node.Output[c].ID], parametersIn(cell)...)
			}
		}
	case *plan.Project:
		for _, binding := range node.Bindings {
			held[binding.Column.ID] = parametersIn(binding.Expr)
		}
	}
}
