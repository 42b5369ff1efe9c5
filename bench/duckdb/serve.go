// Package duckdb answers statements with DuckDB, in the report format of `spillway sql`.
// It runs in a child process, so that its peak memory is its own.
package duckdb

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"time"

	driver "github.com/duckdb/duckdb-go/v2"

	"github.com/spillway-sql/spillway/bench/answer"
)

const options = "?autoinstall_known_extensions=false&default_null_order=nulls_first_on_asc_last_on_desc"

// Serve reads statements as JSON strings until in ends, and writes a report line for each.
func Serve(in io.Reader, out io.Writer) (err error) {
	db, err := sql.Open("duckdb", options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	db.SetMaxOpenConns(1)
	statements, reports := json.NewDecoder(in), json.NewEncoder(out)
	for statements.More() {
		var statement string
		if err := statements.Decode(&statement); err != nil {
			return err
		}
		result, err := run(db, statement)
		if cause, ok := errors.AsType[*driver.Error](err); ok && (cause.Type == driver.ErrorTypeFatal || cause.Type == driver.ErrorTypeInternal) {
			return err // DuckDB refuses all later statements.
		} else if err != nil {
			result = answer.Result{Error: &answer.Error{Condition: "DUCKDB", Message: err.Error()}}
		}
		if err := reports.Encode(result); err != nil {
			return err
		}
	}
	return nil
}

func run(db *sql.DB, statement string) (result answer.Result, err error) {
	start := time.Now()
	rows, err := db.Query(statement)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	// The result is complete by now. What follows is the Go driver's work, which DuckDB is not charged for.
	result.Seconds = time.Since(start).Seconds()

	types, err := rows.ColumnTypes()
	if err != nil {
		return result, err
	}
	values, targets := make([]any, len(types)), make([]any, len(types))
	for i, column := range types {
		result.Columns = append(result.Columns, answer.Column{Name: column.Name(), Type: strings.ToLower(column.DatabaseTypeName())})
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return result, err
		}
		row := make(answer.Row, len(values))
		for i, value := range values {
			if value != nil {
				row[i] = new(format(value, result.Columns[i].Type))
			}
		}
		result.Rows = append(result.Rows, row)
	}
	return result, nil
}

// format writes a value as Spark would, except that numbers keep Go's spelling.
func format(value any, typeName string) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case time.Time:
		if typeName == "date" {
			return value.Format(time.DateOnly)
		}
		return value.Format("2006-01-02 15:04:05.999999")
	case driver.Decimal:
		return scaled(value)
	case []any:
		elements := make([]string, len(value))
		for i, element := range value {
			elements[i] = format(element, strings.TrimSuffix(typeName, "[]"))
		}
		return "[" + strings.Join(elements, ", ") + "]"
	}
	return fmt.Sprint(value)
}

// scaled keeps the trailing zeros that the driver's own String drops.
func scaled(d driver.Decimal) string {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.Scale)), nil)
	return new(big.Rat).SetFrac(d.Value, unit).FloatString(int(d.Scale))
}
