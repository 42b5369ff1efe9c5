package arrowbridge

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
)

// Size returns the bytes in a record batch's buffers.
func Size(record arrow.RecordBatch) (bytes int) {
	for _, column := range record.Columns() {
		bytes += int(column.Data().SizeInBytes())
	}
	return bytes
}

// columnOverhead is about what a column, or a record batch itself, takes besides its buffers.
const columnOverhead = 256

// Footprint returns about how much of the heap a record batch takes.
func Footprint(record arrow.RecordBatch) int {
	return Size(record) + columnOverhead*int(record.NumCols()+1)
}

// Merge returns the rows of one or more record batches of one schema as one.
func Merge(records []arrow.RecordBatch) (_ arrow.RecordBatch, err error) {
	if len(records) == 1 {
		return records[0], nil
	}
	columns, parts, rows := make([]arrow.Array, records[0].NumCols()), make([]arrow.Array, len(records)), int64(0)
	for _, record := range records {
		rows += record.NumRows()
	}
	for c := range columns {
		for i, record := range records {
			parts[i] = record.Column(c)
		}
		if columns[c], err = array.Concatenate(parts, arrowmemory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(records[0].Schema(), columns, rows), nil
}
