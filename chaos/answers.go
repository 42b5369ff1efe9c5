//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage/parquet"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const orderFiles, ordersInFile, customers = 6, 1000, 300

// preamble is state that a session must keep through a failover, since the answers depend on it.
var preamble = []string{
	"SET TIME ZONE 'Asia/Tokyo'",
	"CREATE TEMPORARY VIEW large AS SELECT *, hour(timestamp_seconds(id * 60)) AS hour, repeat(string(id), 30) AS note FROM orders WHERE amount > 100",
}

// queries have one right answer each, row order included. Those that read note
// shuffle enough for workers to keep and fetch it; the coordinator carries the rest.
var queries = []string{
	"SELECT hour, count(*), sum(amount), count(DISTINCT customer) FROM large GROUP BY hour ORDER BY hour",
	"SELECT a.customer, count(b.id), sum(a.hour), max(a.note) FROM large a FULL JOIN orders b ON a.id = b.amount * 5 GROUP BY 1 ORDER BY 1",
	"SELECT id, hour, rank() OVER (PARTITION BY customer ORDER BY amount, note) FROM large ORDER BY amount, id",
	`WITH totals AS (SELECT customer, sum(amount + hour) AS total FROM large GROUP BY customer)
	 SELECT customer, total FROM totals WHERE total > (SELECT avg(total) FROM totals) ORDER BY customer`,
	// A task that runs again must send each row where it did before, or else its readers must run again too.
	`SELECT count(*), count(DISTINCT id), sum(id * id), max(note) FROM (
	   SELECT id, note, row_number() OVER (PARTITION BY salt ORDER BY id) AS n FROM (SELECT id, note, int(rand() * 50) AS salt FROM large)) WHERE n > 0`,
	"SELECT count(*), sum(hour) FROM large WHERE customer NOT IN (SELECT amount FROM orders WHERE id % 40 = 0)",
	"SELECT sum(1 / (n - n)) FROM (SELECT count(*) AS n FROM large GROUP BY customer)",
}

const (
	hungryQuery = "SELECT count(*), sum(n), max(k) FROM (SELECT id * 7919 % 900007 AS k, count(*) AS n FROM range(1000000) GROUP BY 1)"
	// endlessQuery is for cancelling. It keeps rows on the workers, and then waits for a client that reads none.
	endlessQuery = "SELECT * FROM range(1000000000000) JOIN (SELECT customer, count(*) FROM orders GROUP BY 1) ON customer = id % 300"
)

// answer is a statement's rows as text, or the condition of its error.
type answer struct {
	rows, condition string
	// message is not compared.
	message string
}

func failed(err error) answer {
	return answer{condition: sqlerr.From(err).Condition, message: err.Error()}
}

func (a answer) equals(b answer) bool { return a.rows == b.rows && a.condition == b.condition }

func (a answer) String() string {
	if a.condition != "" {
		return a.message
	}
	return fmt.Sprintf("%d rows %.120q", strings.Count(a.rows, "\n"), a.rows)
}

func ask(ctx context.Context, session *spillway.Session, sql string) answer {
	result, err := session.Run(ctx, spillway.Statement{SQL: sql, Encoding: spillway.Text})
	if err != nil {
		return failed(err)
	}
	defer result.Close()
	var rows strings.Builder
	for result.Next() {
		appendRows(&rows, result.RecordBatch())
	}
	if err := result.Err(); err != nil {
		return failed(err)
	}
	return answer{rows: rows.String()}
}

func appendRows(to *strings.Builder, record arrow.RecordBatch) {
	for row := range int(record.NumRows()) {
		for _, column := range record.Columns() {
			to.WriteString(column.ValueStr(row) + "\t")
		}
		to.WriteByte('\n')
	}
}

func openSession(ctx context.Context, engine *spillway.Engine) (*spillway.Session, error) {
	session, err := engine.NewSession(ctx)
	for i := 0; err == nil && i < len(preamble); i++ {
		err = session.Exec(ctx, preamble[i])
	}
	return session, err
}

// calmAnswers writes the table orders into data, and runs each query where nothing goes wrong.
func calmAnswers(ctx context.Context, data, home string) (_ map[string]answer, err error) {
	if err := writeOrders(filepath.Join(data, "orders")); err != nil {
		return nil, err
	}
	engine, err := spillway.Open(spillway.Config{Data: data, Home: home, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	session, err := openSession(ctx, engine)
	if err != nil {
		return nil, err
	}
	answers := map[string]answer{}
	for _, sql := range append([]string{hungryQuery}, queries...) {
		if answers[sql] = ask(ctx, session, sql); answers[sql].rows == "" && answers[sql].condition != "DIVIDE_BY_ZERO" {
			return nil, fmt.Errorf("in the calm run, %s gives %v", sql, answers[sql])
		}
	}
	return answers, nil
}

func writeOrders(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	columns := []types.Field{{Name: "id", Type: types.BigInt}, {Name: "customer", Type: types.Int}, {Name: "amount", Type: types.Int}}
	random := rand.New(rand.NewPCG(1, 0))
	for file := range orderFiles {
		err := parquet.Generate(filepath.Join(folder, fmt.Sprintf("%d.parquet", file)), columns, ordersInFile, func(i int, row []vector.Value) {
			row[0].Int, row[1].Int, row[2].Int = int64(file*ordersInFile+i), random.Int64N(customers), random.Int64N(1000)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
