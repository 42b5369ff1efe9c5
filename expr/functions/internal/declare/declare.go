// Package declare registers scalar functions in one line each. A function's
// name and its numbers of arguments are read from its usage, so the reference
// page cannot disagree with the binder.
package declare

import (
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/kernel"
)

// Family is the heading under which functions are listed.
type Family string

// Trait changes a declaration from the usual: strict, and able to fail.
type Trait func(*expr.Function)

// Function registers the function with a usage such as "lpad(str, len[, pad])"
// or "concat([value, ...])". If compile is nil, bind returns other functions' calls.
func (family Family) Function(usage, summary string, bind coerce.Bind, compile kernel.Compiler, traits ...Trait) {
	name, params, _ := strings.Cut(strings.TrimSuffix(usage, ")"), "(")
	required, _, _ := strings.Cut(params, "[")
	f := &expr.Function{
		Name: name, Family: string(family), Usage: usage, Summary: summary,
		MinArgs: count(required), MaxArgs: count(params), Bind: bind, Compile: compile, Strict: true,
	}
	if strings.Contains(params, "...") {
		f.MaxArgs = expr.Variadic
	}
	register(f, traits)
}

// Internal registers a function that SQL cannot name. Its calls come from As.
func Internal(name string, compile kernel.Compiler, traits ...Trait) {
	register(&expr.Function{Name: name, MaxArgs: expr.Variadic, Compile: compile, Strict: true}, traits)
}

// As returns a binder whose Result is a call of the function name.
func As(b expr.Binder, name string) expr.Binder {
	b.Function = expr.Lookup(name)
	return b
}

func count(params string) int {
	if params == "" {
		return 0
	}
	return strings.Count(params, ",") + 1
}

func register(f *expr.Function, traits []Trait) {
	for _, trait := range traits {
		trait(f)
	}
	expr.Register(f)
}

// Alias gives the function further names.
func Alias(names ...string) Trait { return func(f *expr.Function) { f.Aliases = names } }

// SafeIf says that the calls that pass safe never raise an error.
func SafeIf(safe func(call *expr.Expr) bool) Trait { return func(f *expr.Function) { f.Safe = safe } }

// Safe says that the function never raises an error.
func Safe(f *expr.Function) { f.Safe = expr.AlwaysSafe }

// SafeUnlessANSI says that the function fails only through kernel.Row.Invalid.
func SafeUnlessANSI(f *expr.Function) { f.Safe = kernel.SafeUnlessANSI }

// SeesNulls says that a NULL argument need not give NULL.
func SeesNulls(f *expr.Function) { f.Strict = false }

// Encoded says that the kernel takes constant vectors as they are.
func Encoded(f *expr.Function) { f.Encoded = true }

// Volatile says that equal arguments may give different results.
func Volatile(f *expr.Function) { f.Volatile = true }

// Generator says that the function gives rows.
func Generator(f *expr.Function) { f.Kind = expr.Generator }

// Written gives the usage of an operator, or of other syntax that is not a call.
func Written(usage string) Trait { return func(f *expr.Function) { f.Usage = usage } }

// Lazy says that the function evaluates its own arguments.
func Lazy(compile func(call *expr.Expr, env *expr.Env, input []expr.Column) (expr.Kernel, error)) Trait {
	return func(f *expr.Function) { f.CompileLazy = compile }
}

// Fused sets Function.Fuse.
func Fused(fuse func(call *expr.Expr) expr.Recipe) Trait {
	return func(f *expr.Function) { f.Fuse = fuse }
}
