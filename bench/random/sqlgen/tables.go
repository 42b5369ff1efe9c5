package sqlgen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// Table is a table that queries read.
type Table struct {
	Name string
	// Select is the DuckDB query that yields its rows.
	Select string
}

// shape is a table's size and the spread of its values.
type shape struct {
	name string
	rows int
	// nulls is the percentage of NULLs, and skew the power that crowds values toward the first.
	nulls int
	skew  float64
	// weight is how often queries read it.
	weight int
}

var shapes = []shape{
	{"empty", 0, 0, 1, 1},
	{"single", 1, 20, 1, 1},
	{"few", 6, 12, 2, 10},
	{"dense", 12, 0, 1, 14},
	{"sparse", 16, 50, 2, 6},
	{"skewed", 30, 10, 3, 10},
	{"plain", 40, 10, 1, 8},
	{"large", 2500, 5, 2, 2},
}

// column is a column that every table has, beside the unique id.
type column struct {
	name, duckType string
	kind           kind
	extent         extent
	values         []string
}

var idColumn = column{"id", "INT", integer, extent{bound: 2500, room: intRoom}, nil}

var columns = []column{
	{"k", "INT", integer, extent{bound: 7, room: intRoom}, strings.Fields("1 2 3 0 4 5 6 7")},
	{"j", "BIGINT", integer, extent{bound: 20, room: bigintRoom}, strings.Fields("2 1 0 3 5 -1 7 10 20")},
	{"tiny", "TINYINT", integer, extent{bound: 127, room: 127}, strings.Fields("0 1 2 3 -1 127 -127")},
	{"half", "SMALLINT", integer, extent{bound: 32767, room: 32767}, strings.Fields("3 1 2 4 -2 256 32767 -32767")},
	{"big", "BIGINT", integer, extent{bound: 5e11, room: bigintRoom}, strings.Fields("1 4294967297 2 -4294967295 2147483648 0 500000000000 -77")},
	{"d", "DECIMAL(9,2)", decimal, extent{bound: 1e5, scale: 2, digits: 7}, strings.Fields("1 2.5 0 -1.5 3 0.05 2 99999.99 -12.34")},
	{"wide", "DECIMAL(28,4)", decimal, extent{bound: 2e16, scale: 4, digits: 24}, strings.Fields("2.5 1 0.0001 -1.5 0 12345678901234567.8912 -9223372036854775.8085")},
	{"f", "FLOAT", double, extent{bound: 100, scale: 2}, strings.Fields("1 0.5 2 0 -0.25 99.75")},
	{"x", "DOUBLE", double, extent{bound: 1e3, room: doubleRoom, scale: 2}, strings.Fields("1 0.5 0 2.25 -1 3 1000 -0.0 2 1.5 NaN Infinity -Infinity")},
	{"s", "VARCHAR", text, extent{}, shortTexts},
	{"txt", "VARCHAR", text, extent{}, longTexts},
	{"b", "BOOLEAN", boolean, extent{}, []string{"true", "false"}},
	{"dt", "DATE", date, extent{}, dates},
	{"ts", "TIMESTAMP", timestamp, extent{}, []string{"2020-01-01 00:00:00", "2020-02-29 15:04:05", "2020-01-01 23:59:59.999999",
		"1969-12-31 23:59:59.5", "1970-01-01 00:00:00", "2021-12-31 15:04:05"}},
	{"arr", "INT[]", array, extent{}, []string{"[1]", "[1, 2]", "[]", "[0, 1]", "[2, 1]", "[1, 1, 3]"}},
}

// Tables returns the tables of a seed. Any query can run on the tables of any seed.
func Tables(seed uint64) []Table {
	random := rand.New(rand.NewPCG(seed, 1))
	var tables []Table
	for _, shape := range shapes {
		names, casts := []string{idColumn.name}, []string{idColumn.cast()}
		for _, c := range columns {
			names, casts = append(names, c.name), append(casts, c.cast())
		}
		// VALUES needs a row even for the empty table.
		rows := make([]string, max(1, shape.rows))
		for r, id := range random.Perm(len(rows)) {
			cells := []string{fmt.Sprint(id)}
			for _, c := range columns {
				cell := "'" + c.values[int(math.Pow(random.Float64(), shape.skew)*float64(len(c.values)))] + "'"
				if random.IntN(100) < shape.nulls {
					cell = "NULL"
				}
				cells = append(cells, cell)
			}
			rows[r] = "(" + strings.Join(cells, ",") + ")"
		}
		tables = append(tables, Table{shape.name, fmt.Sprintf("SELECT %s FROM (VALUES %s) v(%s) LIMIT %d",
			strings.Join(casts, ","), strings.Join(rows, ","), strings.Join(names, ","), shape.rows)})
	}
	return tables
}

func (c column) cast() string { return fmt.Sprintf("CAST(%s AS %s) AS %[1]s", c.name, c.duckType) }

func (c column) of(table *fragment) value {
	return value{sql("%s.%s", table, sql(c.name)), c.kind, c.extent}
}
