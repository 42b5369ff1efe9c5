package spillway_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"go.uber.org/goleak"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator/clustertest"
)

// endless runs for days, and gives its first rows at once.
const endless = "SELECT id FROM range(1000000000000000)"

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func closeAtEnd(t *testing.T, engine *spillway.Engine) *spillway.Engine {
	t.Cleanup(func() {
		if err := engine.Close(); err != nil {
			t.Error(err)
		}
	})
	return engine
}

func open(t *testing.T, data string, threads int) *spillway.Engine {
	config := spillway.Config{Data: data, Home: t.TempDir(), Memory: 256 << 20, Threads: threads, Log: slog.New(slog.DiscardHandler)}
	return closeAtEnd(t, must(spillway.Open(config))(t))
}

func connect(t *testing.T, cluster *clustertest.Cluster) *spillway.Engine {
	return closeAtEnd(t, must(spillway.Connect(cluster.Address))(t))
}

func newSession(t *testing.T, engine *spillway.Engine) *spillway.Session {
	return must(engine.NewSession(t.Context()))(t)
}

// onBoth runs test embedded and on a cluster, with one thread a worker.
func onBoth(t *testing.T, test func(t *testing.T, engine *spillway.Engine)) {
	t.Run("embedded", func(t *testing.T) { test(t, open(t, "", 1)) })
	t.Run("cluster", func(t *testing.T) {
		test(t, connect(t, clustertest.Start(t, clustertest.Config{Workers: 2, Threads: 1})))
	})
}

// lines returns a statement's rows, their cells separated by bars.
func lines(ctx context.Context, session *spillway.Session, text string, args ...any) (rows []string, err error) {
	result, err := session.Run(ctx, spillway.Statement{SQL: text, Args: args, Encoding: spillway.Text})
	if err != nil {
		return nil, err
	}
	for row := range result.TextRows() {
		cells := make([]string, len(row))
		for c, cell := range row {
			if cells[c] = cell.String; !cell.Valid {
				cells[c] = "NULL"
			}
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows, result.Err()
}

// expect checks a statement's rows, separated by semicolons, or its error's condition.
func expect(t *testing.T, session *spillway.Session, text, want string, args ...any) {
	t.Helper()
	rows, err := lines(t.Context(), session, text, args...)
	got := strings.Join(rows, ";")
	if err != nil {
		got = condition(err)
	}
	if got != want {
		t.Errorf("%s\n gives %q (%v)\n  want %q", text, got, err, want)
	}
}

func condition(err error) string {
	if failure, ok := errors.AsType[*spillway.Error](err); ok {
		return failure.Condition
	}
	return fmt.Sprint(err)
}

func TestArrowOut(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		result := must(newSession(t, engine).Query(t.Context(), "SELECT id AS n, 1.50 AS d FROM range(300000) ORDER BY n DESC"))(t)
		if got := fmt.Sprint(result.Columns()); got != "[{n bigint} {d decimal(3,2)}]" {
			t.Errorf("the columns are %s", got)
		}
		next := int64(299999)
		for result.Next() {
			if !result.RecordBatch().Schema().Equal(result.Schema()) {
				t.Fatal("the rows do not have the advertised schema")
			}
			for _, n := range result.RecordBatch().Column(0).(*array.Int64).Int64Values() {
				if next--; n != next+1 {
					t.Fatalf("got %d, want %d", n, next+1)
				}
			}
		}
		if result.Err() != nil || next != -1 {
			t.Errorf("stopped before %d: %v", next, result.Err())
		}
	})
}

func TestStatements(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		session, other := newSession(t, engine), newSession(t, engine)
		for _, c := range [][2]string{
			{"CREATE TEMP VIEW v AS SELECT 1 AS a, 'x' AS b", ""},
			{"CREATE TEMP VIEW V AS SELECT 2", "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS"},
			{"CREATE OR REPLACE TEMP VIEW v AS SELECT nothing", "UNRESOLVED_COLUMN"},
			{"SELECT * FROM V", "1|x"},
			{"DESCRIBE v", "a|int|NULL;b|string|NULL"},
			{"DESCRIBE QUERY SELECT 1.5 AS d", "d|decimal(2,1)|NULL"},
			{"SHOW TABLES", "|v|true"},
			{"SHOW VIEWS LIKE 'w*'", ""},
			{"SHOW TABLES IN other", "SCHEMA_NOT_FOUND"},
			{"SHOW FUNCTIONS LIKE 'ABS|sqr*'", "abs;sqrt"},
			{"DESCRIBE FUNCTION abz", "UNRESOLVED_ROUTINE"},
			{"SET TIME ZONE 'Mars/Olympus'", "INVALID_TIMEZONE"},
			{"SET TIME ZONE '+02:00'", "spark.sql.session.timeZone|+02:00"},
			{"SELECT TIMESTAMP '2020-01-01 00:00:00Z'", "2020-01-01 02:00:00"},
			{"RESET", ""},
			{"SET spark.sql.session.timeZone", "spark.sql.session.timeZone|UTC"},
			{"SET spark.sql.ansi.enabled=false", "spark.sql.ansi.enabled|false"},
			{"SELECT 1 / id FROM range(1)", "NULL"},
		} {
			expect(t, session, c[0], c[1])
		}
		expect(t, other, "SELECT * FROM v", "TABLE_OR_VIEW_NOT_FOUND")
		expect(t, other, "SELECT 1 / id FROM range(1)", "DIVIDE_BY_ZERO")
		expect(t, session, "DROP VIEW v", "")
		expect(t, session, "DROP VIEW v", "TABLE_OR_VIEW_NOT_FOUND")
		expect(t, session, "DROP VIEW IF EXISTS v", "")
	})
}

func TestParameters(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		session, instant := newSession(t, engine), time.Date(2024, 2, 29, 1, 2, 3, 4000, time.FixedZone("", 3600))
		expect(t, session, "SELECT ?, ?, ?, ?, ?, ?, hex(?)", "NULL|true|-0.0|9223372036854775807|'; --|2024-02-29 00:02:03.000004|FF00",
			nil, true, math.Copysign(0, -1), math.MaxInt64, "'; --", instant, []byte{0xFF, 0})
		expect(t, session, "SELECT id + :n FROM range(9) ORDER BY 1 LIMIT :n", "2;3", sql.Named("n", 2))
		expect(t, session, "SELECT :missing", "UNBOUND_SQL_PARAMETER")
		expect(t, session, "SELECT ?", "spillway: a struct {} cannot be a parameter", struct{}{})
	})
}

func TestErrorsKeepTheirPlace(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		statement := spillway.Statement{SQL: "SELECT\n  sum(CAST(concat('x', id) AS INT)) FROM range(500000)", Line: 10, Column: 5}
		result := must(newSession(t, engine).Run(t.Context(), statement))(t)
		for result.Next() {
		}
		failure, ok := errors.AsType[*spillway.Error](result.Err())
		if !ok || failure.Condition != "CAST_INVALID_INPUT" || failure.Pos.Line != 11 || failure.Pos.Column != 7 {
			t.Errorf("got %v", result.Err())
		}
	})
}

func TestCancelling(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		session := newSession(t, engine)
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		if err := session.Exec(ctx, "SELECT max(id % 7) FROM range(1000000000000000)"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a deadline gives %v", err)
		}
		expect(t, session, "SELECT count(*) FROM ("+endless+" LIMIT 5)", "5")

		for _, end := range []func(){session.Close, func() { _ = engine.Close() }} {
			result := must(session.Query(t.Context(), endless))(t)
			result.Next()
			next := newSession(t, engine)
			for end(); result.Next(); {
			}
			if _, err := session.Query(t.Context(), "SELECT 1"); !errors.Is(result.Err(), spillway.ErrClosed) || !errors.Is(err, spillway.ErrClosed) {
				t.Errorf("closing gives %v, and then %v", result.Err(), err)
			}
			session = next
		}
	})
}

func TestStalledReaderHoldsUpNobody(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		session := newSession(t, engine)
		stalled := must(session.Query(t.Context(), endless))(t)
		defer stalled.Close()
		stalled.Next()
		var others sync.WaitGroup
		for range 8 {
			others.Go(func() { expect(t, session, "SELECT count(DISTINCT id % 1000) FROM range(300000)", "1000") })
		}
		others.Wait()
		if !stalled.Next() {
			t.Errorf("the stalled result ended: %v", stalled.Err())
		}
	})
}
