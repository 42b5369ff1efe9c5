package vector

import "github.com/spillway-sql/spillway/vector/types"

// Footprint returns about how many bytes a Builder would need for the rows of v.
func Footprint(v *Vector) int {
	switch {
	case v.Type.Physical() < types.Views:
		return v.Len * v.Type.Physical().Width()
	case v.Form == Flat:
		return rangeFootprint(v, 0, v.Len)
	case v.Form == Constant:
		return v.Len * rangeFootprint(v.Base, 0, 1)
	}
	bytes := 0
	if v.Physical == types.Views {
		views := Values[View](v.Base)
		for _, code := range v.Codes {
			bytes += views[code].footprint()
		}
		return bytes
	}
	for _, code := range v.Codes {
		bytes += rangeFootprint(v.Base, int(code), 1)
	}
	return bytes
}

func (v View) footprint() int {
	outside := v.Len()
	if outside <= MaxInline {
		outside = 0
	}
	return types.Views.Width() + outside
}

func rangeFootprint(flat *Vector, from, n int) (bytes int) {
	switch flat.Physical {
	case types.Views:
		for _, view := range Values[View](flat)[from : from+n] {
			bytes += view.footprint()
		}
		return bytes
	case types.Spans:
		for _, span := range Values[Span](flat)[from : from+n] {
			for _, child := range flat.Children {
				bytes += rangeFootprint(child, int(span.Offset), int(span.Len))
			}
		}
	case types.Fields:
		for _, child := range flat.Children {
			bytes += rangeFootprint(child, from, n)
		}
	}
	return bytes + n*flat.Physical.Width()
}

// Footprint returns about how many bytes a BatchBuilder would need for the rows of b.
func (b *Batch) Footprint() (bytes int) {
	for _, v := range b.Columns {
		bytes += Footprint(v)
	}
	return bytes
}

// SplitBytes passes b to emit in parts, each with its Footprint, that are one
// row or take at most limit bytes. It rewinds a after each.
func (b *Batch) SplitBytes(a *Arena, limit int, emit func(part *Batch, bytes int) error) error {
	bytes := b.Footprint()
	if bytes <= limit || b.Len <= 1 {
		defer a.Rewind(a.Mark())
		return emit(b, bytes)
	}
	return b.Split(a, max(1, b.Len/(bytes/limit+1)), func(part *Batch) error { return part.SplitBytes(a, limit, emit) })
}
