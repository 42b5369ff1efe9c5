package temporal_test

import (
	"math"
	"testing"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

import _ "github.com/spillway-sql/spillway/expr/functions"

// Spark wraps or saturates most of these, so the SQL suite cannot hold them.
func TestResultsOutOfRangeAreNeverWrapped(t *testing.T) {
	huge, lastDate := expr.Integer(types.BigInt, math.MaxInt64), expr.Integer(types.Date, math.MaxInt32)
	lastTimestamp, one := expr.Integer(types.Timestamp, math.MaxInt64), expr.Integer(types.Int, 1)
	day := expr.Integer(types.Interval(types.Day, types.Day), calendar.Day)
	for _, c := range []struct {
		name, condition string
		args            []*expr.Expr
	}{
		{"from_unixtime", "DATETIME_OVERFLOW", []*expr.Expr{huge}},
		{"timestamp_seconds", "DATETIME_OVERFLOW", []*expr.Expr{huge}},
		{"timestamp_seconds", "DATETIME_OVERFLOW", []*expr.Expr{expr.Literal(types.Double, vector.Value{Float: 1e18})}},
		{"timestamp_millis", "DATETIME_OVERFLOW", []*expr.Expr{huge}},
		{"timestamp", "CAST_OVERFLOW", []*expr.Expr{huge}},
		{"timestamp", "CAST_OVERFLOW", []*expr.Expr{lastDate}},
		{"unix_timestamp", "CAST_OVERFLOW", []*expr.Expr{lastDate}},
		{"to_timestamp", "DATETIME_OVERFLOW", []*expr.Expr{expr.Text("300000"), expr.Text("y")}},
		{"date_add", "DATETIME_OVERFLOW", []*expr.Expr{lastDate, one}},
		{"add_months", "DATETIME_OVERFLOW", []*expr.Expr{lastDate, one}},
		{"datediff", "DATETIME_OVERFLOW", []*expr.Expr{lastDate, expr.Integer(types.Date, -1)}},
		{"from_utc_timestamp", "DATETIME_OVERFLOW", []*expr.Expr{lastTimestamp, expr.Text("+01:00")}},
		{expr.Add, "DATETIME_OVERFLOW", []*expr.Expr{lastDate, day}},
		{expr.Add, "DATETIME_OVERFLOW", []*expr.Expr{lastTimestamp, day}},
		{expr.Subtract, "DATETIME_OVERFLOW", []*expr.Expr{lastTimestamp, expr.Integer(types.Timestamp, -1)}},
	} {
		for _, ansi := range []bool{true, false} {
			env := &expr.Env{Settings: settings.Default(), Budget: vectortest.Budget(t, 64<<20)}
			env.Settings.ANSI = ansi
			got, err := expr.NewBinder(env).Call(c.name, c.args...)
			if err == nil {
				got, err = expr.Fold(env, got)
			}
			if ansi && (err == nil || sqlerr.From(err).Condition != c.condition) || !ansi && (err != nil || !got.Value.Null) {
				t.Errorf("%s of %v with ANSI %v gives %v, %v", c.name, expr.Types(c.args), ansi, got, err)
			}
		}
	}
}
