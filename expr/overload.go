package expr

// Overload lets one family give a meaning, for its own types, to a name that
// another declares: + on dates, a cast to TIMESTAMP, concat on arrays.
type Overload struct {
	// Applies reports whether the overload takes the arguments. For a cast, b.Target is set.
	Applies func(b Binder, args []*Expr) bool
	// Bind replaces the function's own. It returns calls of the family's internal functions.
	Bind func(b Binder, args []*Expr) (*Expr, error)
}

var overloads = map[string][]Overload{}

// RegisterOverload adds an overload to the function whose Name is name.
func RegisterOverload(name string, overload Overload) {
	overloads[name] = append(overloads[name], overload)
}

func (b Binder) bind(args []*Expr) (*Expr, error) {
	for _, overload := range overloads[b.Function.Name] {
		if overload.Applies(b, args) {
			return overload.Bind(b, args)
		}
	}
	return b.Function.Bind(b, args)
}
