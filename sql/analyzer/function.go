package analyzer

import (
	"maps"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/user"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector/types"
)

// Functions finds the users' functions that outlast a session.
type Functions interface {
	// Stored returns a function of the catalog, or nil.
	Stored(database, name string) (*catalog.Function, error)
	// Registered returns a function that a worker has in Go, or nil.
	Registered(name string) (*catalog.Function, error)
	// Overload returns what a Hive function gives for arguments of some types.
	Overload(callee expr.External, args []types.Type) (result types.Type, volatile bool, err error)
}

// functionMark ends a function's name where it stands among those of views.
const functionMark = "()"

// FindFunction returns the user's function that a name means, or nil.
func FindFunction(parts []string, env Env) (_ *catalog.Function, err error) {
	defer sqlerr.Catch(&err)
	return newAnalyzer(env).findFunction(ast.Place{}, parts), nil
}

// IsBuiltIn reports whether a name in lower case is taken by one of the engine's own functions.
func IsBuiltIn(name string) bool {
	return lookupFunction(name) != nil || slices.Contains([]string{"struct", "grouping", "grouping_id", "range"}, name)
}

// findFunction tries the temporary functions, the stored ones and those in Go, in that order.
func (a analyzer) findFunction(at ast.Node, parts []string) *catalog.Function {
	last := len(parts) - 1
	name := strings.ToLower(parts[last])
	if f := a.env.Temporary[name]; f != nil && last == 0 && a.view.sees(name+functionMark) {
		return f
	}
	database, ok := databaseOf(parts[:last], a.env.Expr.Settings.Database)
	if !ok || a.env.Functions == nil {
		return nil
	}
	key := Name{database, name, last == 0}
	if a.functions[key] == nil {
		f, err := a.env.Functions.Stored(database, name)
		if f == nil && err == nil && last == 0 {
			f, err = a.env.Functions.Registered(name)
		}
		check(at, err)
		a.functions[key] = f
	}
	return a.functions[key]
}

// userCall binds a call of a function that is not built in.
func (s scope) userCall(c *ast.Call) *expr.Expr {
	parts := s.parts(c, c.Name)
	f := s.findFunction(c, parts)
	if f == nil {
		candidates := slices.AppendSeq(expr.FunctionNames(), maps.Keys(s.env.Temporary))
		condition := "UNRESOLVED_ROUTINE"
		if s.view != nil && s.view.defining && s.view.definition == nil {
			condition = "ROUTINE_NOT_FOUND" // as Spark has it in CREATE FUNCTION
		}
		fail(c, condition, "There is no function %s.%s", quoted(s.functionName(c)), sqlerr.Suggest(s.functionName(c), candidates))
	} else if f.Table {
		fail(c, "UNRESOLVED_ROUTINE", "%s gives a table, so it must stand in FROM.", quoted(parts...))
	}
	rejectModifiers(c, f.Name, expr.Scalar)
	args := s.userArguments(c, f)
	if f.Body != nil {
		return s.inlineOnce(c, f, args)
	}
	callee, result := expr.External{Name: f.Name, Volatile: f.Volatile}, f.Returns.Type
	if f.Java != nil {
		var err error
		callee.Class, callee.JARs = f.Java.Name, f.Java.JARs
		result, callee.Volatile, err = s.env.Functions.Overload(callee, expr.Types(args))
		check(c, err)
	}
	call := user.Call(callee, result, args)
	call.Pos = c.Pos()
	return call
}

// userArguments binds a call's arguments, in the order and the types of f's parameters.
func (s scope) userArguments(c *ast.Call, f *catalog.Function) (args []*expr.Expr) {
	required := slices.IndexFunc(f.Parameters, func(p catalog.Column) bool { return p.Default != "" })
	if required < 0 {
		required = len(f.Parameters)
	}
	spelt := *c
	if spelt.Name = (ast.Identifier{Parts: []string{f.FullName()}}); f.Java == nil {
		spelt.Args = slices.Clone(arrange(c, f.Name, rel.Map(f.Parameters, func(p catalog.Column) string { return p.Name }), required))
	}
	s.userCalls[c] = &spelt
	args = s.arguments(&spelt, &expr.Function{Name: f.FullName() + functionMark})
	if f.Java != nil {
		return args
	}
	if len(args) < required || len(args) > len(f.Parameters) {
		fail(c, "WRONG_NUM_ARGS", "%s cannot take %d arguments. Usage: %s.", quoted(f.Name), len(args), Usage(f))
	}
	args = append(args, make([]*expr.Expr, len(f.Parameters)-len(args))...)
	for i, p := range f.Parameters {
		if args[i] == nil {
			written := s.parsed(c, p.Default)
			args[i] = s.enter(c, f).parameterDefault(written)
			// As in Spark, a label shows the defaults only of a call that names arguments.
			if slices.ContainsFunc(c.Args, isNamed) {
				spelt.Args = append(spelt.Args, make([]ast.Expr, max(i+1-len(spelt.Args), 0))...)
				spelt.Args[i] = written
			}
		}
		args[i] = s.cast(c, args[i], p.Type.Type)
	}
	return args
}

func (a analyzer) parameterDefault(written ast.Expr) *expr.Expr {
	b := a.newBlock(oneRow())
	value := b.in(otherClause).bind(written)
	if len(b.pending) > 0 {
		fail(written, parser.InvalidFunction, "A parameter's default cannot hold a subquery.")
	}
	return value
}

// Usage returns a function's name and parameters.
func Usage(f *catalog.Function) string {
	return f.Name + "(" + strings.Join(rel.Map(f.Parameters, func(p catalog.Column) string {
		if p.Default != "" {
			return p.Name + " " + typeName(p.Type.Type) + " DEFAULT " + p.Default
		}
		return p.Name + " " + typeName(p.Type.Type)
	}), ", ") + ")"
}

// DefineFunction checks a definition in SQL, and fills in f, which has its names.
func DefineFunction(n *ast.CreateFunction, f *catalog.Function, env Env) (err error) {
	defer sqlerr.Catch(&err)
	a := newAnalyzer(env)
	a.view = &expansion{View: &View{Name: f.FullName() + functionMark, uses: map[string]bool{}}, defining: true}
	f.Table, f.Comment, f.Body = n.Table, n.Comment, storedText(n.SQL, env.Expr.Settings)
	for i, p := range n.Parameters {
		switch {
		case catalog.ColumnNamed(f.Parameters, p.Name) >= 0:
			fail(p, "DUPLICATE_ROUTINE_PARAMETER_NAMES", "The function has two parameters named %s.", quoted(p.Name))
		case i == maxParameters:
			fail(p, "FAILED_TO_PARSE_TOO_COMPLEX", "The function has more than %d parameters.", maxParameters)
		case p.Default != "":
			a.cast(p, a.parameterDefault(a.parsed(p, p.Default)), resolveType(p.Type))
		case i > 0 && n.Parameters[i-1].Default != "":
			fail(p, parser.InvalidFunction, "The parameter %s needs a default, since the one before it has one.", quoted(p.Name))
		}
		f.Parameters = append(f.Parameters, catalog.Column{Name: p.Name, Type: catalog.Type{Type: resolveType(p.Type)}, Default: p.Default, Comment: p.Comment})
	}
	if n.Returns != nil {
		f.Returns.Type = resolveType(n.Returns)
	}
	if body := a.bodyOf(f); f.Table {
		defineTable(n, f, body)
	} else if value := body.bind(n.Body); n.Returns == nil {
		f.Returns.Type = value.Type
	} else {
		a.cast(n.Body, value, f.Returns.Type)
	}
	if f.Uses = slices.Sorted(maps.Keys(a.view.uses)); f.Database != "" {
		a.view.requireStored(n)
	}
	return nil
}

// maxParameters bounds a function's parameters, which are searched in turn.
const maxParameters = 1000

func defineTable(n *ast.CreateFunction, f *catalog.Function, body scope) {
	r := body.rows(n.Body)
	if n.Returns == nil {
		for _, c := range r.columns {
			if strings.ContainsAny(c.Name, "()") {
				fail(n.Body, parser.InvalidFunction, "The column %s needs a name. Give it an alias, or list the columns after RETURNS TABLE.", c.Name)
			}
			f.Returns.Type = types.Type{Kind: types.KindStruct, Fields: append(f.Returns.Fields, types.Field{Name: c.Name, Type: c.Type})}
		}
	}
	seen := map[string]bool{}
	for _, field := range f.Returns.Fields {
		if seen[strings.ToLower(field.Name)] {
			fail(n, "DUPLICATE_ROUTINE_RETURNS_COLUMNS", "The function gives two columns named %s.", quoted(field.Name))
		}
		seen[strings.ToLower(field.Name)] = true
	}
	body.returned(n.Body, f, r)
}
