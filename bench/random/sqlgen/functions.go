package sqlgen

import "cmp"

// count is the pseudo-kind of an argument that is a small positive constant.
const count kind = -1

// function is a scalar function that means the same in both engines.
type function struct {
	// spark and duckdb are formats for the arguments. An empty duckdb is the same as spark.
	spark, duckdb string
	arguments     []kind
	// extent derives a numeric result's extent from the first argument's, or returns zero
	// if that argument is too large. Without it, the result is small.
	extent func(extent) extent
}

func (f function) duck() string { return cmp.Or(f.duckdb, f.spark) }

func of(arguments ...kind) []kind { return arguments }

func same(e extent) extent { return e }

func rounded(e extent) extent {
	e.bound++
	e.digits++
	return e
}

// cast returns the extent function of a cast to the type that target describes.
func cast(target extent) func(extent) extent {
	return func(e extent) extent {
		if e.bound > target.bound {
			return extent{}
		}
		return extent{e.bound + 1, target.room, target.scale, target.digits}
	}
}

var functions = map[kind][]function{
	integer: {
		{"abs(%s)", "", of(integer), same},
		{"(- %s)", "", of(integer), same},
		{"(%s %% %s)", "", of(integer, count), same},
		{"(%s %% nullif(%s, 0))", "", of(integer, integer), same},
		{"(%s div nullif(%s, 0))", "(%s // nullif(%s, 0))", of(integer, integer), same},
		{"(%s & 6)", "", of(integer), nil},
		{"CAST(%s AS BIGINT)", "CAST(trunc(%s) AS BIGINT)", of(decimal), cast(extent{bound: 1e18, room: bigintRoom})},
		{"CAST(%s AS INT)", "", of(boolean), nil},
		{"length(%s)", "", of(text), nil},
		{"instr(%s, %s)", "", of(text, text), nil},
		{"year(%s)", "", of(date), nil},
		{"month(%s)", "", of(date), nil},
		{"quarter(%s)", "", of(date), nil},
		{"dayofweek(%s)", "(dayofweek(%s) + 1)", of(date), nil},
		{"extract(DAY FROM %s)", "", of(timestamp), func(extent) extent { return extent{bound: 31, room: 127} }},
		{"hour(%s)", "", of(timestamp), nil},
		{"datediff(%s, %s)", "(%s - %s)", of(date, date), func(extent) extent { return extent{bound: 1e5, room: intRoom} }},
		{"size(%s)", "len(%s)", of(array), nil},
		{"try_element_at(%s, %s)", "list_extract(%s, %s)", of(array, count), nil},
	},
	decimal: {
		{"abs(%s)", "", of(decimal), same},
		{"(- %s)", "", of(decimal), same},
		{"round(%s, 1)", "", of(decimal), rounded},
		{"floor(%s)", "", of(decimal), rounded},
		{"ceil(%s)", "", of(decimal), rounded},
		{"CAST(%s AS DECIMAL(15,1))", "", of(decimal), cast(extent{bound: 1e13, scale: 1, digits: 14})},
		{"CAST(%s AS DECIMAL(22,2))", "", of(integer), cast(extent{bound: 1e19, scale: 2, digits: 20})},
	},
	double: {
		{"abs(%s)", "", of(double), same},
		{"(- %s)", "", of(double), same},
		{"CAST(%s AS DOUBLE)", "", of(integer), cast(extent{bound: 1e12, room: doubleRoom})},
	},
	text: {
		{"lower(%s)", "", of(text), nil},
		{"upper(%s)", "upper(replace(%s, 'ß', 'SS'))", of(text), nil},
		{"trim(%s)", "", of(text), nil},
		{"reverse(%s)", "", of(text), nil},
		{"(%s || %s)", "", of(text, text), nil},
		{"concat_ws('-', %s, %s)", "", of(text, text), nil},
		{"substring(%s, %s)", "", of(text, count), nil},
		{"substring(%s, %s, %s)", "", of(text, count, count), nil},
		{"left(%s, %s)", "", of(text, count), nil},
		{"right(%s, %s)", "", of(text, count), nil},
		{"lpad(%s, %s, '*')", "", of(text, count), nil},
		{"replace(%s, 'a', %s)", "", of(text, text), nil},
		{"regexp_replace(%s, '[ab]+', 'z')", "regexp_replace(%s, '[ab]+', 'z', 'g')", of(text), nil},
		{"CAST(%s AS STRING)", "", of(integer), nil},
		{"CAST(%s AS STRING)", "", of(date), nil},
		{"CAST(%s AS STRING)", "", of(boolean), nil},
	},
	boolean: {
		{"startswith(%s, %s)", "starts_with(%s, %s)", of(text, text), nil},
		{"endswith(%s, %s)", "ends_with(%s, %s)", of(text, text), nil},
		{"contains(%s, %s)", "", of(text, text), nil},
		{"(%s LIKE 'a%%')", "", of(text), nil},
		{"(%s LIKE '%%a_e%%')", "", of(text), nil},
		{"(%s NOT LIKE '%%b')", "", of(text), nil},
		{"(%s LIKE 's%%l%%1')", "", of(text), nil},
		{"(%s ILIKE '%%A%%')", "", of(text), nil},
		{"(%s RLIKE '^[a-s].*[0-9b]$')", "regexp_matches(%s, '^[a-s].*[0-9b]$')", of(text), nil},
		{"isnan(%s)", "coalesce(isnan(%s), false)", of(double), nil},
		{"array_contains(%s, %s)", "", of(array, count), nil},
	},
	date: {
		{"date_add(%s, %s)", "(%s + %s)", of(date, count), nil},
		{"(%s - %s)", "", of(date, count), nil},
		{"add_months(%s, %s)", "CAST(%s + to_months(%s) AS DATE)", of(date, count), nil},
		{"last_day(%s)", "", of(date), nil},
		{"trunc(%s, 'month')", "CAST(date_trunc('month', %s) AS DATE)", of(date), nil},
		{"CAST(%s AS DATE)", "", of(timestamp), nil},
	},
	timestamp: {
		{"(%s + INTERVAL %s HOUR)", "", of(timestamp, count), nil},
		{"(%s - INTERVAL %s MONTH)", "", of(timestamp, count), nil},
		{"CAST(%s AS TIMESTAMP_NTZ)", "CAST(%s AS TIMESTAMP)", of(date), nil},
	},
	array: {
		{"sort_array(%s)", "list_sort(%s)", of(array), nil},
		{"reverse(%s)", "list_reverse(%s)", of(array), nil},
		{"slice(%s, 1, %s)", "list_slice(%s, 1, %s)", of(array, count), nil},
	},
}
