package parquet

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/parquet/parquettest"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func describePath(path string) (f source.File, columns []int, err error) {
	version, err := source.Stat(path)
	if err == nil {
		f, err = Format{}.Describe(version)
	}
	if err != nil {
		return nil, nil, err
	}
	for i := range f.Columns() {
		columns = append(columns, i)
	}
	return f, columns, nil
}

// eachWindow calls visit for each window of a file, with the number of its first row.
func eachWindow(budget *memory.Budget, path string, size func() int, visit func(a *vector.Arena, f source.File, r source.Reader, start, n int) error) error {
	f, columns, err := describePath(path)
	if err != nil {
		return err
	}
	r, a, start := Format{}.NewReader(budget), vector.NewArena(budget), 0
	defer r.Close()
	for part := range f.Parts() {
		if err := r.Start(f, part, columns); err != nil {
			return err
		}
		for {
			n, err := r.Next(size())
			if err == nil && n > 0 {
				err = visit(a, f, r, start, n)
			}
			if err != nil {
				return err
			} else if n == 0 {
				break
			}
			a.Rewind(vector.Mark{})
			start += n
		}
	}
	return nil
}

// readFile returns a file's values by column.
func readFile(t vectortest.Cleaner, path string, window int) (fields []types.Field, columns [][]vector.Value, err error) {
	err = eachWindow(vectortest.Budget(t, 64<<20), path, func() int { return window }, func(a *vector.Arena, f source.File, r source.Reader, _, n int) error {
		if fields == nil {
			fields, columns = f.Columns(), make([][]vector.Value, len(f.Columns()))
		}
		for c := range fields {
			v, err := r.Read(a, c, nil, false)
			if err != nil {
				return err
			}
			for i := range n {
				columns[c] = append(columns[c], v.Value(i))
			}
		}
		return nil
	})
	return fields, columns, err
}

var (
	codecs    = []compress.Codec{&pq.Snappy, &pq.Uncompressed, &pq.Gzip, &pq.Zstd, &pq.Lz4Raw, &pq.Brotli}
	encodings = map[pq.Kind][]encoding.Encoding{
		pq.Boolean:           {&pq.Plain, &pq.RLE},
		pq.Int32:             {&pq.RLEDictionary, &pq.Plain, &pq.DeltaBinaryPacked, &pq.ByteStreamSplit},
		pq.Int64:             {&pq.RLEDictionary, &pq.Plain, &pq.DeltaBinaryPacked, &pq.ByteStreamSplit},
		pq.Float:             {&pq.Plain, &pq.ByteStreamSplit},
		pq.Double:            {&pq.Plain, &pq.ByteStreamSplit},
		pq.ByteArray:         {&pq.RLEDictionary, &pq.Plain, &pq.DeltaLengthByteArray, &pq.DeltaByteArray},
		pq.FixedLenByteArray: {&pq.RLEDictionary, &pq.Plain, &pq.DeltaByteArray, &pq.ByteStreamSplit},
	}
)

// layout returns a random way of writing a file.
func layout(random *rand.Rand) []pq.WriterOption {
	options := []pq.WriterOption{
		pq.Compression(codecs[random.IntN(len(codecs))]), pq.DataPageVersion(1 + random.IntN(2)),
		pq.PageBufferSize(64 << random.IntN(10)), pq.MaxRowsPerRowGroup(200 << random.IntN(5)), pq.DictionaryMaxBytes(32 << random.IntN(12)),
	}
	for _, kind := range []pq.Kind{pq.Boolean, pq.Int32, pq.Int64, pq.Float, pq.Double, pq.ByteArray, pq.FixedLenByteArray} {
		options = append(options, pq.DefaultEncodingFor(kind, encodings[kind][random.IntN(len(encodings[kind]))]))
	}
	return options
}

// randomRows repeats drawn values, some of them in runs, and adds integers of every width.
func randomRows(t *rapid.T, random *rand.Rand, fields []types.Field, n int) [][]vector.Value {
	rows, a := make([][]vector.Value, n), vectortest.Arena(t)
	for _, field := range fields {
		pool := make([]vector.Value, rapid.IntRange(1, 20).Draw(t, "pool"))
		for i := range pool {
			// A pass through a vector rounds what is drawn to its type.
			pool[i] = vector.FromValues(a, field.Type, []vector.Value{vectortest.Value(t, field.Type)}).Value(0)
		}
		if field.Type.Kind == types.KindBigInt {
			for shift := random.IntN(64); len(pool) < 300; {
				pool = append(pool, vector.Value{Int: int64(random.Uint64()) >> shift}, pool[0])
			}
		}
		value, stay := pool[0], 1+random.IntN(2)*random.IntN(40)
		for i := range rows {
			if random.IntN(stay) == 0 {
				value = pool[random.IntN(len(pool))]
			}
			rows[i] = append(rows[i], value)
		}
	}
	return rows
}

func TestReadsWhatTheLibraryWrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	defer simd.SetEnabled(simd.Enabled())
	vectortest.Check(t, func(t *rapid.T) {
		simd.SetEnabled(rapid.Bool().Draw(t, "simd"))
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		fields := []types.Field{{Name: "id", Type: types.BigInt}, {Name: "m", Type: types.Map(types.String, vectortest.Type(t, 1))}}
		for i := range 5 {
			fields = append(fields, types.Field{Name: fmt.Sprint("c", i), Type: vectortest.Type(t, 2)})
		}
		rows := randomRows(t, random, fields, 1+random.IntN(1500))
		for _, row := range rows {
			for i := 0; i < len(row[1].Parts); i += 2 {
				row[1].Parts[i].Null = false
			}
		}
		must(t, parquettest.WriteFile(path, fields, rows, layout(random)...))

		read := 0
		size := func() int { return 1 + random.IntN(600) }
		must(t, eachWindow(vectortest.Budget(t, 64<<20), path, size, func(a *vector.Arena, f source.File, r source.Reader, start, n int) error {
			read += n
			for c, field := range fields {
				var picked []uint32
				oneIn := []int{1, 1, 2, 30, 500}[random.IntN(5)]
				for i := range n {
					if random.IntN(oneIn) == 0 {
						picked = append(picked, uint32(i))
					}
				}
				asked := picked
				if len(picked) == n {
					asked = nil
				} else if picked == nil {
					continue
				}
				v, err := r.Read(a, c, asked, random.IntN(2) == 0)
				must(t, err)
				if v.Len != len(picked) || !v.Type.Equal(field.Type) {
					t.Fatalf("got %d of %s, want %d of %s", v.Len, v.Type, len(picked), field.Type)
				}
				for i, row := range picked {
					if got, want := v.Value(i), rows[start+int(row)][c]; !got.Identical(want) {
						t.Fatalf("row %d of %s is %v, want %v", start+int(row), field.Type, got, want)
					}
				}
			}
			return nil
		}))
		if read != len(rows) {
			t.Fatalf("read %d rows of %d", read, len(rows))
		}
	})
}
