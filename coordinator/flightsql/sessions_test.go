package flightsql_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/codes"

	"github.com/spillway-sql/spillway/coordinator/clustertest"
)

const zoneKey = "spark.sql.session.timeZone"

func TestSessionOptions(t *testing.T) {
	cluster, other := start(t)
	cookies := flight.CreateClientMiddleware(flight.NewCookieMiddleware())
	c := dial(t, cluster.Address, cookies)
	c.update("CREATE DATABASE d")
	options, err := flight.NewSessionOptionValues(map[string]any{
		"catalog": "spark_catalog", "schema": "d", zoneKey: "Asia/Tokyo", "spark.sql.ansi.enabled": false,
		"spillway.nonsense": "1", "spark.sql.shuffle.partitions": "many",
	})
	check(t, err)
	set, err := c.SetSessionOptions(c.ctx, &flight.SetSessionOptionsRequest{SessionOptions: options})
	check(t, err)
	equal(t, len(set.Errors), 2)
	equal(t, set.Errors["spillway.nonsense"].GetValue(), flight.SetSessionOptionsResultErrorInvalidName)
	equal(t, set.Errors["spark.sql.shuffle.partitions"].GetValue(), flight.SetSessionOptionsResultErrorInvalidValue)
	got, err := c.GetSessionOptions(c.ctx, &flight.GetSessionOptionsRequest{})
	check(t, err)
	equal(t, got.SessionOptions[zoneKey].GetStringValue(), "Asia/Tokyo")

	const state = "SELECT current_timezone(), current_database()"
	equal(t, dial(t, cluster.Address, cookies).query(state), "Asia/Tokyo d")
	equal(t, other.query(state), "UTC default")

	// A query sees the session as it was when the query was sent.
	info, err := c.Execute(c.ctx, state)
	c.update("SET TIME ZONE 'Europe/Oslo'")
	equal(t, c.text(info, err), "Asia/Tokyo d")

	_, err = c.CloseSession(c.ctx, &flight.CloseSessionRequest{})
	check(t, err)
	equal(t, c.query(state), "UTC default")
}

func TestThroughAFollower(t *testing.T) {
	cluster := clustertest.Start(t, clustertest.Config{Coordinators: 3, Workers: 1})
	leader, address := cluster.Leader(t), followerOf(t, cluster)
	plain, baking, stateless := dial(t, address), dial(t, address, flight.NewClientCookieMiddleware()), dial(t, address)
	for i, c := range []client{plain, baking} {
		c.update(fmt.Sprint("CREATE TEMP VIEW v AS SELECT ", i))
		equal(t, c.query("SELECT * FROM v"), fmt.Sprint(i))
	}
	_, err := stateless.Execute(t.Context(), "SELECT * FROM v")
	refused(t, err, codes.NotFound, "TABLE_OR_VIEW_NOT_FOUND")
	_, err = plain.ingest(creating, record(t, `[{"i":4}]`, field("i", bigint)))
	check(t, err)
	statement := plain.prepare("SELECT sum(i) + ? FROM t")
	statement.SetParameters(record(t, `[{"i":1}]`, field("i", bigint)))
	equal(t, plain.text(statement.Execute(t.Context())), "9")

	leader.Stop()
	eventually(t, func() bool {
		text, _ := stateless.fetch(stateless.Execute(t.Context(), "SELECT 1"))
		return text == "1"
	})
	for _, c := range []client{plain, baking} {
		_, err = c.Execute(c.ctx, "SELECT 1")
		refused(t, err, codes.FailedPrecondition, "temporary views are gone")
		equal(t, c.query("SELECT 1"), "1")
	}
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain")
		}
	}
}

func TestAClientThatStallsOrLeavesFreesItsMemory(t *testing.T) {
	cluster := clustertest.Start(t, clustertest.Config{Workers: 1, Memory: 64 << 20})
	other, budget := dial(t, cluster.Address), cluster.Workers[0].Budget()
	const sorted = "SELECT id, repeat('x', 50) FROM range(600000) ORDER BY -id"
	_, err := other.Execute(t.Context(), sorted)
	check(t, err)
	equal(t, budget.Used(), 0)
	for _, ending := range []string{"cancel", "context", "disconnect"} {
		c := dial(t, cluster.Address)
		ctx, cancel := context.WithCancel(c.ctx)
		info, err := c.Execute(ctx, sorted)
		check(t, err)
		reader, err := c.DoGet(ctx, info.Endpoint[0].Ticket)
		check(t, err)
		equal(t, reader.Next(), true)
		equal(t, other.query("SELECT count(DISTINCT id) FROM range(500000)"), "500000")
		switch ending {
		case "cancel":
			result, err := other.CancelFlightInfo(ctx, &flight.CancelFlightInfoRequest{Info: info})
			check(t, err)
			equal(t, result.Status, flight.CancelStatusCancelling)
		case "context":
			cancel()
		case "disconnect":
			check(t, c.Close())
		}
		eventually(t, func() bool { return budget.Used() == 0 })
		for reader.Next() {
		}
		if reader.Err() == nil {
			t.Errorf("after %s, part of the result passed for the whole", ending)
		}
		cancel()
	}
}

func TestCatalog(t *testing.T) {
	_, c := start(t)
	for _, sql := range []string{
		"CREATE DATABASE shop", "CREATE TABLE shop.order_lines (price DECIMAL(9,2), tags ARRAY<STRING>)", "CREATE TABLE shop.orderxlines (i INT)",
		"CREATE VIEW v AS SELECT 1", "CREATE TEMP VIEW w AS SELECT 2",
	} {
		c.update(sql)
	}
	equal(t, c.text(c.GetCatalogs(c.ctx)), "spark_catalog")
	equal(t, c.text(c.GetTableTypes(c.ctx)), "SYSTEM TABLE; TABLE; TEMPORARY VIEW; VIEW")
	equal(t, c.text(c.GetDBSchemas(c.ctx, &flightsql.GetDBSchemasOpts{DbSchemaFilterPattern: new("s%")})), "spark_catalog shop; spark_catalog system")
	equal(t, c.text(c.GetDBSchemas(c.ctx, &flightsql.GetDBSchemasOpts{Catalog: new("other")})), "")
	equal(t, c.text(c.GetTables(c.ctx, &flightsql.GetTablesOpts{TableTypes: []string{"VIEW", "TEMPORARY VIEW"}})),
		"spark_catalog default v VIEW; spark_catalog default w TEMPORARY VIEW")
	equal(t, c.text(c.GetTables(c.ctx, &flightsql.GetTablesOpts{TableNameFilterPattern: new("querie_")})), "spark_catalog system queries SYSTEM TABLE")
	equal(t, c.text(c.GetPrimaryKeys(c.ctx, flightsql.TableRef{Table: "v"})), "")

	info, err := c.GetTables(c.ctx, &flightsql.GetTablesOpts{TableNameFilterPattern: new(`order\_lines`), IncludeSchema: true})
	check(t, err)
	reader, err := c.DoGet(c.ctx, info.Endpoint[0].Ticket)
	check(t, err)
	equal(t, reader.Next() && reader.RecordBatch().NumRows() == 1, true)
	schema, err := flight.DeserializeSchema(reader.RecordBatch().Column(4).(*array.Binary).Value(0), memory.DefaultAllocator)
	check(t, err)
	equal(t, columns(schema), "price decimal(9, 2), tags list<item: utf8, nullable>")
	name, _ := schema.Field(0).Metadata.GetValue(flightsql.TypeNameKey)
	equal(t, name, "DECIMAL")

	equal(t, c.text(c.GetSqlInfo(c.ctx, []flightsql.SqlInfo{flightsql.SqlInfoFlightSqlServerName})), `0 [0,"Spillway"]`)
	equal(t, strings.Contains(c.text(c.GetSqlInfo(c.ctx, nil)), "substring"), true)
	equal(t, c.text(c.GetXdbcTypeInfo(c.ctx, new(int32(3)))),
		`DECIMAL 3 38 (null) (null) ["precision","scale"] 1 false 2 false false false DECIMAL 0 38 3 (null) 10 (null)`)
	equal(t, strings.Count(c.text(c.GetXdbcTypeInfo(c.ctx, nil)), ";"), 18)
}

func TestAClosedSessionUncachesItsViews(t *testing.T) {
	_, c := start(t)
	const cached = "SELECT count(*) FROM system.cache"
	c.update("CACHE LAZY TABLE v AS SELECT id FROM range(10)")
	equal(t, c.query(cached), "1")
	_, err := c.CloseSession(c.ctx, &flight.CloseSessionRequest{})
	check(t, err)
	equal(t, c.query(cached), "0")
}
