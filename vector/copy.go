package vector

import "github.com/spillway-sql/spillway/vector/types"

// DeepCopy returns v as a flat vector with all its memory, strings too, from a.
func DeepCopy(a *Arena, v *Vector) *Vector {
	v = Concat(a, v.Type, v)
	copyStrings(a, v)
	return v
}

func copyStrings(a *Arena, v *Vector) {
	if v.Physical == types.Views {
		views := Values[View](v)
		for i := range views {
			views[i] = NewView(a, views[i].Bytes())
		}
	}
	for _, child := range v.Children {
		copyStrings(a, child)
	}
}
