package expr_test

import (
	"strings"
	"testing"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func TestTextLongerThanTheBudgetIsRefusedAsItGrows(t *testing.T) {
	env := &expr.Env{Settings: settings.Default(), Budget: vectortest.Budget(t, 8<<20)}
	b := expr.NewBinder(env)
	call := func(name string, args ...*expr.Expr) *expr.Expr { return must(b.Call(name, args...))(t) }
	fold := func(e *expr.Expr) (err error) {
		defer memory.Recover(&err)
		_, err = expr.Fold(env, e)
		return err
	}
	long := expr.Text(strings.Repeat("y", 100_000))
	many := call("array_repeat", expr.Text("x"), expr.Integer(types.Int, 100_000))
	for _, e := range []*expr.Expr{call("array_join", many, long), call("concat_ws", long, many), call("regexp_replace", long, expr.Text("y"), long)} {
		if err := fold(e); err == nil || sqlerr.From(err).Condition != "UNABLE_TO_ACQUIRE_MEMORY" {
			t.Errorf("%s gives %v", e.Name, err)
		}
	}
}
