package vector

// BatchRows is the usual number of rows in a batch: enough to spread the cost
// of a call, and few enough for a pipeline's vectors to stay in cache.
// Consumers accept any number.
const BatchRows = 2048

// Batch is Len rows of any number of columns, perhaps none.
type Batch struct {
	Columns []*Vector
	Len     int
}

// BatchOf returns a batch whose one column is v.
func BatchOf(v *Vector) *Batch { return &Batch{Columns: []*Vector{v}, Len: v.Len} }

// Select returns the given rows of b without copying values. It keeps rows.
func (b *Batch) Select(a *Arena, rows []uint32) *Batch {
	selected := &Batch{Columns: make([]*Vector, len(b.Columns)), Len: len(rows)}
	// Neighbouring columns from one filter or join share their codes.
	var codes, composed []uint32
	for i, v := range b.Columns {
		if v.Form != Dictionary || len(rows) == 0 {
			selected.Columns[i] = Select(a, v, rows)
			continue
		}
		if codes == nil || &codes[0] != &v.Codes[0] {
			codes, composed = v.Codes, Pick(a, v.Codes, rows)
		}
		selected.Columns[i] = Select(a, v.Base, composed)
	}
	return selected
}

// Filter is Select for ascending rows without repeats.
func (b *Batch) Filter(a *Arena, rows []uint32) *Batch {
	if len(rows) == b.Len {
		return b
	}
	return b.Select(a, rows)
}

// Slice returns n rows of b, starting at from.
func (b *Batch) Slice(a *Arena, from, n int) *Batch {
	part := &Batch{Columns: make([]*Vector, len(b.Columns)), Len: n}
	for i, v := range b.Columns {
		part.Columns[i] = Slice(a, v, from, n)
	}
	return part
}

// Project returns the columns of b at the given positions.
func (b *Batch) Project(positions []int) *Batch {
	projected := &Batch{Columns: make([]*Vector, len(positions)), Len: b.Len}
	for i, position := range positions {
		projected.Columns[i] = b.Columns[position]
	}
	return projected
}

// Split passes b to emit in parts of at most size rows, rewinding a after each.
func (b *Batch) Split(a *Arena, size int, emit func(*Batch) error) error {
	for from := 0; from < b.Len; from += size {
		mark := a.Mark()
		if err := emit(b.Slice(a, from, min(size, b.Len-from))); err != nil {
			return err
		}
		a.Rewind(mark)
	}
	return nil
}
