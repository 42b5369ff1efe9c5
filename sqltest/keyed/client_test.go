package keyed

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator/clustertest"
)

const createDocs = `CREATE TABLE docs (doc_id STRING, n BIGINT, note STRING) USING keyed TBLPROPERTIES ('id.column' = 'doc_id')`

// client is a session that fails its test on an unexpected error.
type client struct {
	testing.TB
	engine  *spillway.Engine
	session *spillway.Session
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newClient(t testing.TB, engine *spillway.Engine, err error) client {
	check(t, err)
	t.Cleanup(func() { check(t, engine.Close()) })
	session, err := engine.NewSession(t.Context())
	check(t, err)
	return client{t, engine, session}
}

func embedded(t testing.TB, home string) client {
	engine, err := spillway.Open(spillway.Config{Home: home, Memory: 64 << 20, Threads: 2, Log: slog.New(slog.DiscardHandler)})
	return newClient(t, engine, err)
}

func connected(t testing.TB, cluster *clustertest.Cluster) client {
	engine, err := spillway.Connect(cluster.Addresses...)
	return newClient(t, engine, err)
}

// everywhere runs a test embedded and on a cluster. SQL may read the files in data.
func everywhere(t *testing.T, test func(c client, data string)) {
	t.Run("embedded", func(t *testing.T) { test(embedded(t, t.TempDir()), t.TempDir()) })
	t.Run("cluster", func(t *testing.T) {
		data := t.TempDir()
		test(connected(t, clustertest.Start(t, clustertest.Config{Workers: 2, Data: data})), data)
	})
}

// try returns the rows, sorted, with spaces between cells and semicolons between rows.
func (c client) try(sql string, args ...any) (string, error) {
	result, err := c.session.Run(c.Context(), spillway.Statement{SQL: sql, Args: args, Encoding: spillway.Text})
	if err != nil {
		return "", err
	}
	var rows []string
	for row := range result.TextRows() {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = cell.String; !cell.Valid {
				cells[i] = "NULL"
			}
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	slices.Sort(rows)
	return strings.Join(rows, "; "), result.Err()
}

func (c client) query(sql string, args ...any) string {
	c.Helper()
	rows, err := c.try(sql, args...)
	if err != nil {
		c.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func (c client) run(statements ...string) {
	c.Helper()
	for _, sql := range statements {
		c.query(sql)
	}
}

func (c client) expect(want, sql string, args ...any) {
	c.Helper()
	if got := c.query(sql, args...); got != want {
		c.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

func (c client) refuses(mention, sql string) {
	c.Helper()
	if _, err := c.try(sql); err == nil || !strings.Contains(err.Error(), mention) {
		c.Errorf("%s\n got %v\nwant an error with %q", sql, err, mention)
	}
}
