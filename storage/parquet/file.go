// Package parquet reads and writes Parquet files.
//
// The library parses and encodes footers and page headers. Values are decoded
// here, straight into vectors, and only at the rows that are asked for:
//
//	file, schema   the footer, and its columns as SQL types
//	summary, indexes
//	               statistics; the page index and Bloom filters
//	reader         a source.Reader over row groups
//	pages, codec   one column chunk's pages, found, checked and decompressed
//	stream         very large pages, decompressed as they are read
//	column         a leaf column's rows as vectors; nested assembles leaves
//	hybrid, values, transcode, convert
//	               encodings to stored values, and those to a SQL type's
//	writer, shred, encode
//	               row groups, their columns as levels and values, and those as pages
//
// Nothing in a file is trusted: every length and dictionary code is checked.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// tailSize covers the footer's length and the magic after it.
	tailSize       = 8
	maxFooterBytes = 128 << 20
	maxGroupRows   = 1 << 40
)

// Format is the source.Format of Parquet.
type Format struct {
	columns []types.Field
	codec   string
}

// Extensions implements source.Format.
func (Format) Extensions() []string { return []string{".parquet", ".parq"} }

// ReadsFields implements source.Columnar.
func (Format) ReadsFields() {}

// file is a source.File.
type file struct {
	catalog.File
	fields []types.Field
	// columns has the nodes of fields, and then those inside structs, as catalog.Flatten orders them.
	columns   []*node
	groups    []rowGroup
	footprint int
	// createdBy names the writer, some of whose summaries may be known to be wrong.
	createdBy string
}

// Describe implements source.Format.
func (Format) Describe(version catalog.File) (source.File, error) {
	contents, err := source.Open(version)
	if err != nil {
		return nil, err
	}
	defer contents.Close()
	f := &file{File: version}
	if err := f.readFooter(contents); err != nil {
		return nil, source.Failed(version.Path, err)
	}
	return f, nil
}

func (f *file) readFooter(contents io.ReaderAt) error {
	var tail [tailSize]byte
	if f.Size < int64(len(magic)+tailSize) {
		return fmt.Errorf("its %d bytes are too few for a Parquet file", f.Size)
	}
	if _, err := contents.ReadAt(tail[:], f.Size-tailSize); err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) == encryptedMagic:
		return errors.New("encrypted Parquet files are not supported")
	case string(tail[4:]) != magic:
		return errors.New("it is not a Parquet file, or it is cut short")
	case length > min(f.Size-tailSize, maxFooterBytes):
		return fmt.Errorf("its footer claims %d bytes, more than the file or the limit of %d MiB", length, maxFooterBytes>>20)
	}
	data := make([]byte, length)
	if _, err := contents.ReadAt(data, f.Size-tailSize-length); err != nil {
		return err
	}
	var parsed footer
	if _, err := new(thriftDecoder).decode(data, &parsed); err != nil {
		return fmt.Errorf("its footer is damaged: %w", err)
	}
	root, leaves, err := parseSchema(parsed.Schema)
	if err != nil {
		return err
	}
	f.fields, f.columns, f.createdBy = root.typ.Fields, root.children, parsed.CreatedBy
	f.groups = slices.DeleteFunc(parsed.RowGroups, func(g rowGroup) bool { return g.Rows == 0 })
	for i, group := range f.groups {
		// Counting rows reads no page, so this is the only check on their number.
		miscounted := func(n *node) bool {
			values := group.Chunks[n.firstLeaf].Meta.Values
			return values < group.Rows || n.children == nil && values > group.Rows
		}
		if len(group.Chunks) != leaves || group.Rows < 0 || group.Rows > maxGroupRows || slices.ContainsFunc(f.columns, miscounted) {
			return fmt.Errorf("its footer is damaged: row group %d does not have the columns or the %d rows that it claims", i, group.Rows)
		}
	}
	for _, field := range catalog.Flatten(f.fields)[len(f.fields):] {
		n := f.columns[field.Parent].children[field.Index]
		n.inStruct, f.columns = true, append(f.columns, n)
	}
	f.footprint = len(data) + leaves*(int(unsafe.Sizeof(node{}))+len(f.groups)*int(unsafe.Sizeof(chunk{})))
	return nil
}

// Columns implements source.File.
func (f *file) Columns() []types.Field { return f.fields }

// Parts implements source.File.
func (f *file) Parts() int { return len(f.groups) }

// Rows implements source.File.
func (f *file) Rows(part int) int64 { return f.groups[part].Rows }

// Footprint implements source.File.
func (f *file) Footprint() int { return f.footprint }
