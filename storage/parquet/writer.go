package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	writtenGroupRows = 128 << 10
	// createdBy has the form that Spark must find before it trusts statistics.
	createdBy = "spillway version 1.0.0 (build 1)"
)

var writtenCodecs = map[string]format.CompressionCodec{
	"snappy": format.Snappy, "zstd": format.Zstd, "gzip": format.Gzip, "none": format.Uncompressed, "uncompressed": format.Uncompressed,
}

// Configure implements source.Format.
func (Format) Configure(table source.Declaration) (source.Format, error) {
	for _, column := range table.Columns {
		if !storable(column.Type, maxWrittenNesting) {
			return nil, sqlerr.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "Parquet cannot hold the column `%s` of type %s.", column.Name, column.Type)
		}
	}
	return Format{table.Columns, strings.ToLower(cmp.Or(table.Options["compression"], table.Options["parquet.compression"]))}, nil
}

// Suffix implements source.Format.
func (Format) Suffix() string { return ".parquet" }

// writer collects a row group, then encodes it a column at a time.
type writer struct {
	out     *bufio.Writer
	offset  int64
	codec   format.CompressionCodec
	columns []types.Field
	group   *vector.BatchBuilder
	// room bounds held, the bytes in group.
	room, held int64
	footer     format.FileMetaData
}

// NewWriter implements source.Format.
func (f Format) NewWriter(budget *memory.Budget, room int64, out io.Writer) (source.Writer, error) {
	codec, ok := writtenCodecs[cmp.Or(f.codec, "snappy")]
	if !ok {
		return nil, sqlerr.New("CODEC_NOT_AVAILABLE", "Parquet is written with one of %q, not %q.", slices.Sorted(maps.Keys(writtenCodecs)), f.codec)
	}
	// Growing a column takes as much again, and encoding it some more.
	w := &writer{out: bufio.NewWriterSize(out, 32<<10), codec: codec, columns: f.columns, room: room / 2}
	w.footer = format.FileMetaData{Version: 1, CreatedBy: createdBy, Schema: schemaOf(f.columns)}
	for _, element := range w.footer.Schema {
		if element.Type.Valid {
			w.footer.ColumnOrders = append(w.footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
		}
	}
	columnTypes := make([]types.Type, len(f.columns))
	for i, column := range f.columns {
		columnTypes[i] = column.Type
	}
	w.group = vector.NewBatchBuilder(budget, columnTypes)
	return w, w.put([]byte(magic))
}

func (w *writer) put(data []byte) error {
	w.offset += int64(len(data))
	_, err := w.out.Write(data)
	return err
}

// Write implements source.Writer.
func (w *writer) Write(a *vector.Arena, rows *vector.Batch) error {
	return rows.SplitBytes(a, int(w.room), func(part *vector.Batch, bytes int) error {
		if w.held+int64(bytes) > w.room || w.group.Len()+part.Len > writtenGroupRows {
			if err := w.flush(a); err != nil {
				return err
			}
		}
		w.group.Append(a, part)
		w.held += int64(bytes)
		return nil
	})
}

func (w *writer) flush(a *vector.Arena) error {
	rows := w.group.Batch()
	if rows.Len == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: int64(rows.Len), FileOffset: w.offset, Ordinal: int16(len(w.footer.RowGroups))}
	for i, column := range rows.Columns {
		mark := a.Mark()
		err := shredColumn(a, w.columns[i].Name, column, func(l *leaf) error {
			meta, err := w.writeChunk(a, l)
			group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
			group.TotalByteSize += meta.TotalUncompressedSize
			return err
		})
		if a.Rewind(mark); err != nil {
			return err
		}
	}
	group.TotalCompressedSize = w.offset - group.FileOffset
	w.footer.RowGroups, w.footer.NumRows, w.held = append(w.footer.RowGroups, group), w.footer.NumRows+group.NumRows, 0
	w.group.Reset()
	return nil
}

// Finish implements source.Writer.
func (w *writer) Finish(a *vector.Arena) error {
	if err := w.flush(a); err != nil {
		return err
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	return cmp.Or(w.put(append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), magic...)), w.out.Flush())
}
