package spill_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/spill/spilltest"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

type fataler interface{ Fatal(...any) }

func must(t fataler, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func TestSpoolKeepsEachPartitionInOrder(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		a, budget, store := vectortest.Arena(t), vectortest.Budget(t, 4<<20), spilltest.Store(t)
		if rapid.Bool().Draw(t, "spill") {
			budget.AlwaysSpill()
		}
		columns := []types.Type{vectortest.Type(t, 2), vectortest.Type(t, 1)}
		want := make([][]vector.Value, rapid.SampledFrom([]int{1, 3, 40}).Draw(t, "partitions"))
		spool, copied := spill.NewSpool(store, budget, columns, len(want), nil), spill.NewSpool(store, budget, columns, len(want), nil)
		defer spool.Close()
		defer copied.Close()
		w := spool.NewWriter()
		for range rapid.IntRange(0, 4).Draw(t, "batches") {
			b := &vector.Batch{Len: 30, Columns: []*vector.Vector{vectortest.Vector(t, a, columns[0], 30), vectortest.Vector(t, a, columns[1], 30)}}
			rows := vector.Sequence(a, 0, rapid.SampledFrom([]int{0, 5, 900}).Draw(t, "rows"))
			partitionOf := make([]uint32, len(rows))
			for i := range rows {
				rows[i], partitionOf[i] = uint32(i%30), uint32(i*i%len(want))
				want[partitionOf[i]] = append(want[partitionOf[i]], b.Columns[0].Value(i%30), b.Columns[1].Value(i%30))
			}
			must(t, w.Write(a, b.Select(a, rows), partitionOf))
		}
		must(t, w.Close(a))

		w = copied.NewWriter()
		for partition := range want {
			for _, r := range spool.Split(partition) {
				for {
					blocks, err := r.NextBlocks()
					if must(t, err); blocks == nil {
						break
					}
					must(t, w.WriteBlocks(a, blocks, partition))
				}
			}
		}
		must(t, w.Close(a))

		for _, s := range []*spill.Spool{spool, copied} {
			for partition := range want {
				var got []vector.Value
				must(t, s.Read(a, partition, func(b *vector.Batch) error {
					for i := range b.Len {
						got = append(got, b.Columns[0].Value(i), b.Columns[1].Value(i))
					}
					return nil
				}))
				if !slices.EqualFunc(got, want[partition], vector.Value.Identical) || int(s.Rows(partition)) != len(got)/2 {
					t.Fatalf("partition %d: got %v, want %v", partition, got, want[partition])
				}
				s.Drop(partition)
			}
		}
		if budget.Used() != 0 {
			t.Fatalf("%d bytes are still held", budget.Used())
		}
	})
}

// numbers returns BatchRows rows of width columns, the first of which counts up from from.
func numbers(a *vector.Arena, from, width int) *vector.Batch {
	b := &vector.Batch{Len: vector.BatchRows}
	for c := range width {
		v := vector.New(a, types.BigInt, b.Len)
		for i := range b.Len {
			if vector.Values[uint64](v)[i] = uint64(from + i); c > 0 {
				vector.Values[uint64](v)[i] = keys.Mix(uint64(from+i+c)) >> (16 * (c - 1))
			}
		}
		b.Columns = append(b.Columns, v)
	}
	return b
}

// fill writes the numbers below batches*BatchRows to a spool of two columns.
func fill(spool *spill.Spool, a *vector.Arena, first, batches int) error {
	w := spool.NewWriter()
	for i := first; i < first+batches; i++ {
		mark := a.Mark()
		b := numbers(a, i*vector.BatchRows, 2)
		if err := w.Write(a, b, keys.Partition(a, vector.Values[uint64](b.Columns[0]), spool.Partitions(), 0)); err != nil {
			return err
		}
		a.Rewind(mark)
	}
	return w.Close(a)
}

func sum(spool *spill.Spool, a *vector.Arena, each func()) (total int64, err error) {
	for partition := 0; partition < spool.Partitions() && err == nil; partition++ {
		err = spool.Read(a, partition, func(b *vector.Batch) error {
			each()
			for _, x := range vector.Values[int64](b.Columns[0]) {
				total += x
			}
			return nil
		})
	}
	return total, err
}

var pair = []types.Type{types.BigInt, types.BigInt}

func sumBelow(batches int64) int64 {
	return batches * vector.BatchRows * (batches*vector.BatchRows - 1) / 2
}

func TestConcurrentWritersAndReadersOverflowASmallBudget(t *testing.T) {
	const batches = 400
	budget := vectortest.Budget(t, 4<<20)
	var spilled atomic.Int64
	spool := spill.NewSpool(spilltest.Store(t), budget, pair, 16, &spilled)
	defer spool.Close()
	var group sync.WaitGroup
	for i := range 2 {
		group.Go(func() {
			if err := fill(spool, vector.NewArena(budget), i*batches/2, batches/2); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for range 2 {
		group.Go(func() {
			// Asking for the whole budget makes the spool give up what it still holds, in mid-read.
			total, err := sum(spool, vector.NewArena(budget), func() { budget.MayGrow(budget.Limit()) })
			if err != nil || total != sumBelow(batches) {
				t.Errorf("sum %d, error %v", total, err)
			}
		})
	}
	group.Wait()
	if rows := int64(batches * vector.BatchRows); spilled.Load() < 9*rows || spilled.Load() > 14*rows {
		t.Errorf("spilled %d bytes for %d rows", spilled.Load(), rows)
	}
}

func TestSpoolSpillsWhenEveryFreeByteIsTaken(t *testing.T) {
	budget, a := vectortest.Budget(t, 4<<20), vectortest.Arena(t)
	spool := spill.NewSpool(spilltest.Store(t), budget, pair, 1, nil)
	defer spool.Close()
	must(t, fill(spool, a, 0, 50))
	must(t, budget.Charge(budget.Limit()-budget.Used()))
	must(t, budget.Charge(512<<10))
	if total, err := sum(spool, a, func() {}); err != nil || total != sumBelow(50) {
		t.Fatalf("sum %d, error %v", total, err)
	}
}

func TestWideRowsComeBackInSmallBatchesAndSpillNearTheirSize(t *testing.T) {
	for _, length := range []int{10 << 10, 600 << 10} {
		budget := vectortest.Budget(t, 8<<20)
		budget.AlwaysSpill()
		a, rows := vector.NewArena(budget), (20<<20)/length
		var spilled atomic.Int64
		spool := spill.NewSpool(spilltest.Store(t), budget, []types.Type{types.String}, 1, &spilled)
		text, w := strings.Repeat("spillway", length/8), spool.NewWriter()
		must(t, w.Write(a, &vector.Batch{Columns: []*vector.Vector{vector.NewConstant(a, types.String, vector.Value{Text: text}, rows)}, Len: rows}, nil))
		must(t, w.Close(a))
		read := 0
		must(t, spool.Read(a, 0, func(b *vector.Batch) error {
			if read += b.Len; b.Len > 3 || b.Columns[0].Value(b.Len-1).Text != text {
				t.Fatalf("a batch of %d rows is too large, or has other text", b.Len)
			}
			return nil
		}))
		if read != rows || spilled.Load() > 21<<20 {
			t.Errorf("read %d of %d rows, spilled %d bytes", read, rows, spilled.Load())
		}
		spool.Close()
	}
}

func BenchmarkSpool(b *testing.B) {
	const width, batches = 5, 2000
	for _, limit := range []int64{32 << 20, 1 << 30} {
		for _, partitions := range []int{1, 16, 256} {
			b.Run(fmt.Sprintf("memory=%dMiB/partitions=%d", limit>>20, partitions), func(b *testing.B) {
				budget, store := vectortest.Budget(b, limit), spilltest.Store(b)
				a := vector.NewArena(budget)
				batch := numbers(a, 0, width)
				partitionOf := keys.Partition(a, vector.Values[uint64](batch.Columns[0]), partitions, 0)
				for b.Loop() {
					spoolOnce(b, store, budget, a, batch, partitionOf, partitions, batches)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*width*batches*batch.Len), "ns/value")
			})
		}
	}
}

func spoolOnce(b *testing.B, store *spill.Store, budget *memory.Budget, a *vector.Arena, batch *vector.Batch, partitionOf []uint32, partitions, batches int) {
	spool := spill.NewSpool(store, budget, slices.Repeat(pair[:1], len(batch.Columns)), partitions, nil)
	defer spool.Close()
	w := spool.NewWriter()
	for range batches {
		must(b, w.Write(a, batch, partitionOf))
	}
	must(b, w.Close(a))
	for partition := range partitions {
		must(b, spool.Read(a, partition, func(*vector.Batch) error { return nil }))
	}
}
