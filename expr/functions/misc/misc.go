// Package misc declares the functions that draw random numbers, raise errors,
// or describe the session.
package misc

import (
	"os/user"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const family declare.Family = "Miscellaneous"

func init() {
	text := func(usage, summary string, value func(args []*expr.Expr) string, aliases ...string) {
		family.Function(usage, summary, func(_ expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			return expr.Text(value(args)), nil
		}, nil, declare.Alias(aliases...))
	}
	fixed := func(s string) func([]*expr.Expr) string { return func([]*expr.Expr) string { return s } }
	text("typeof(x)", "The name of the type of x, which is not evaluated.", func(args []*expr.Expr) string { return args[0].Type.String() })
	text("version()", "The version of Spark whose dialect is spoken, then the word spillway.", fixed("4.1.2 spillway"))
	text("current_catalog()", "The name of the one catalog.", fixed("spark_catalog"))
	family.Function("current_database()", "The name of the database that USE chose.", func(b expr.Binder, _ []*expr.Expr) (*expr.Expr, error) {
		return expr.Text(b.Env.Settings.Database), nil
	}, nil, declare.Alias("current_schema"))
	// The analyzer binds it to a column of the scan, if there is one.
	text("input_file_name()", "The URI of the file that the row came from; empty if it came from none.", fixed(""))
	text("current_user()", "The name of the account under which the coordinator runs.", accountName, "user", "session_user")

	family.Function("raise_error(message)", "Fails the query with message.", coerce.Returns(types.Null, coerce.String), kernel.Of(raise), declare.SeesNulls)
	family.Function("assert_true(condition[, message])", "NULL if condition is true; otherwise it fails the query.", coerce.Then(bindAssert, coerce.Exactly(types.Boolean), coerce.String), nil)

	family.Function("spark_partition_id()", "The number of the task that computes the row.", coerce.Returns(types.Int),
		kernel.RowsWithNulls(func(r *kernel.Row, _ []*vector.Vector, _ int) int32 { return int32(r.Env.Partition) }), declare.Volatile, declare.Safe)
	family.Function("monotonically_increasing_id()", "A number that no other row gets: the task's number times 2^33, plus a count of its rows.",
		coerce.Returns(types.BigInt), compileRowIDs, declare.Volatile, declare.Safe)
}

func accountName([]*expr.Expr) string {
	account, err := user.Current()
	if err != nil {
		return "unknown"
	}
	return account.Username
}

// raise fails with its last argument as the message. The planner may put a condition's name before it.
func raise(_ *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
	condition, message := "USER_RAISED_EXCEPTION", args[len(args)-1].Value(0)
	if len(args) > 1 {
		condition = args[0].Value(0).Text
	}
	if message.Null {
		message.Text = "null"
	}
	return nil, sqlerr.New(condition, "%s", message.Text)
}

func bindAssert(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	message := args[len(args)-1]
	if len(args) == 1 {
		message = expr.Text("'" + args[0].String() + "' is not true!")
	}
	failure, err := b.Call(expr.RaiseError, message)
	if err != nil {
		return nil, err
	}
	return b.Call(expr.Case, args[0], expr.Null(types.Null), failure)
}

func compileRowIDs(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	sequence := env.Sequences.Of(call)
	return func(a *vector.Arena, _ []*vector.Vector, n int) (*vector.Vector, error) {
		sequence.Lock()
		first := int64(env.Partition)<<33 + sequence.Rows
		sequence.Rows += int64(n)
		sequence.Unlock()
		result := vector.New(a, types.BigInt, n)
		for i, ids := 0, vector.Values[int64](result); i < n; i++ {
			ids[i] = first + int64(i)
		}
		return result, nil
	}, nil
}
