// Package storage finds tables in files, describes them and reads them,
// whatever their format.
//
// A format is a subpackage that implements source.Format, and one line in the
// formats map of this package. Nothing else names it: Directory resolves names
// to a catalog.Table, Statistics describes that to the planner, and
// operators/scan reads it through Parts and Reader.
//
// Listings are made afresh for every query. Metadata, statistics and samples
// are kept by file version, in one cache for the process of at most 16 MiB.
package storage

import (
	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage/parquet"
	"github.com/spillway-sql/spillway/storage/source"
)

// formats holds every format, by the name that catalog.Table.Format has.
var formats = map[string]source.Format{"parquet": parquet.Format{}}

func formatOf(table *catalog.Table) (source.Format, error) {
	format, ok := formats[table.Format]
	if !ok {
		return nil, sqlerr.New("DATA_SOURCE_NOT_FOUND", "Table `%s` has the unknown format %q.", table.Name, table.Format)
	}
	return format, nil
}

// describe returns the metadata of table.Files[i].
func describe(table *catalog.Table, i int) (source.File, error) {
	format, err := formatOf(table)
	if err != nil {
		return nil, err
	}
	type fileKey struct {
		format string
		file   catalog.File
	}
	return remember(fileKey{table.Format, table.Files[i]}, func() (source.File, int, error) {
		file, err := format.Describe(table.Files[i])
		if err != nil {
			return nil, 0, err
		}
		return file, file.Footprint(), nil
	})
}
