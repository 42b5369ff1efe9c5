package codec_test

import (
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/codec"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

// drawBlocks encodes a few random batches end to end.
func drawBlocks(t *rapid.T, a *vector.Arena) (columns []types.Type, blocks []byte, want [][]vector.Value) {
	for range rapid.IntRange(0, 3).Draw(t, "columns") {
		columns = append(columns, vectortest.Type(t, 2))
	}
	if rapid.Bool().Draw(t, "map") {
		columns = append(columns, types.Map(types.String, vectortest.Type(t, 1)), types.CalendarInterval)
	}
	for range rapid.IntRange(1, 3).Draw(t, "blocks") {
		b := &vector.Batch{Len: rapid.IntRange(0, 70).Draw(t, "rows")}
		for _, typ := range columns {
			b.Columns = append(b.Columns, vectortest.Vector(t, a, typ, b.Len))
		}
		for i := range b.Len {
			var row []vector.Value
			for _, v := range b.Columns {
				row = append(row, v.Value(i))
			}
			want = append(want, row)
		}
		blocks = append(blocks, codec.Encode(a, b)...)
	}
	offHeap := a.Alloc(len(blocks))
	copy(offHeap, blocks)
	return columns, offHeap, want
}

func TestRoundTrip(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		a := vectortest.Arena(t)
		columns, blocks, want := drawBlocks(t, a)
		got, err := codec.Decode(a, columns, blocks)
		if err != nil || got.Len != len(want) {
			t.Fatalf("got %v, %v; want %d rows", got, err, len(want))
		}
		for i, row := range want {
			for c, value := range row {
				if !got.Columns[c].Value(i).Identical(value) {
					t.Fatalf("row %d of %s: got %v, want %v", i, columns[c], got.Columns[c].Value(i), value)
				}
			}
		}
	})
}

func TestDamagedBlocksAreRefusedOrSafeToRead(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		a := vectortest.Arena(t)
		columns, blocks, _ := drawBlocks(t, a)
		if _, err := codec.Decode(a, columns, blocks[:len(blocks)-8]); !errors.Is(err, codec.ErrDamaged) {
			t.Fatalf("a cut block gave %v", err)
		}
		for i := rapid.IntRange(0, 12).Draw(t, "first"); i < len(blocks); i += 13 {
			mark := a.Mark()
			blocks[i] ^= 0x94
			if b, err := codec.Decode(a, columns, blocks); err == nil {
				for _, v := range b.Columns {
					for row := range v.Len {
						v.Value(row)
					}
				}
			}
			blocks[i] ^= 0x94
			a.Rewind(mark)
		}
	})
}

func TestSmallRangesArePackedAndDecimalsComeBackNarrow(t *testing.T) {
	a, typ := vectortest.Arena(t), types.Decimal(38, 2)
	values := make([]vector.Value, 1000)
	for i := range values {
		values[i].Int = -1<<40 + int64(i)
	}
	block := codec.Encode(a, &vector.Batch{Columns: []*vector.Vector{vector.FromValues(a, typ, values)}, Len: len(values)})
	b, err := codec.Decode(a, []types.Type{typ}, block)
	if err != nil {
		t.Fatal(err)
	}
	if v := b.Columns[0]; len(block) > 2100 || v.Physical != types.Int64 || !v.Value(999).Identical(values[999]) {
		t.Fatalf("%d bytes, physical type %d, last value %v", len(block), v.Physical, v.Value(999))
	}
}
