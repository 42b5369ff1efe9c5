package parquet

import "github.com/spillway-sql/spillway/vector"

var null = vector.Value{Null: true}
