package json

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
)

// step is an object's key if it has one, and otherwise an array's index.
type step struct {
	key   string
	index int
}

const (
	everyElement = -1
	// noElement is the index of a step that matches nothing.
	noElement = -2
)

var stepShape = regexp.MustCompile(`^\s*(?:\.\*|\['\*'\]|\.\s*([^.\[]+)|\['\s*([^']+)'\]|\[(\*)\]|\[\s*(\d+)\])`)

// parsePath turns a malformed path into one that matches nothing.
func parsePath(path string) ([]step, error) {
	nothing := []step{{index: noElement}}
	rest, ok := strings.CutPrefix(path, "$")
	var steps []step
	for ok && rest != "" {
		m := stepShape.FindStringSubmatch(rest)
		if m == nil {
			return nothing, nil
		}
		s := step{key: m[1] + m[2], index: noElement}
		if index, err := strconv.Atoi(m[4]); err == nil {
			s.index = index
		} else if m[3] != "" {
			s.index = everyElement
		}
		steps, rest = append(steps, s), rest[len(m[0]):]
	}
	if !ok {
		return nothing, nil
	}
	return steps, nil
}

// style is how the values at the end of a path are written.
type style uint8

const (
	// bare writes a string without quotes.
	bare style = iota
	// inArray is for values under a wildcard.
	inArray
	// spliced writes an array's elements in place of the array.
	spliced
)

// selection collects the values at a path.
type selection struct {
	document
	out []byte
}

func getObject() kernel.Compiler {
	paths, s := kernel.Memo[[]step]{Make: parsePath}, selection{document: document{dialect: pathDialect}}
	return kernel.BinaryRow(func(r *kernel.Row, json, path string) vector.View {
		steps, _ := paths.Get(r, path)
		if s.out = r.Buffer; !s.parse(json) || !s.follow(0, steps, bare) {
			r.Null()
		}
		return r.Bytes(s.out)
	})
}

// compileObjects is getObject for several literal paths, which share one parse.
func compileObjects(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	paths, s := make([][]step, len(call.Args)-1), selection{document: document{dialect: pathDialect}}
	for k := range paths {
		paths[k], _ = parsePath(call.Args[k+1].Value.Text)
	}
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		result := vector.NewNulls(a, call.Type, n)
		result.Valid = nil
		for i := range n {
			if args[0].IsNull(i) || !s.parse(kernel.Text(args[0], i)) {
				continue
			}
			for k, path := range paths {
				if s.out = s.out[:0]; s.follow(0, path, bare) {
					record.Set(result.Children[k], i, kernel.Copy(a, s.out))
				}
			}
		}
		return result, nil
	}, nil
}

func startsWithWildcard(path []step) bool { return len(path) > 0 && path[0].index == everyElement }

// follow writes what path selects from node i, and reports whether that is anything.
func (s *selection) follow(i int, path []step, how style) bool {
	switch k := s.nodes[i].kind; {
	case len(path) == 0 && k == array && how == spliced:
		return s.followEach(i, nil, how) > 0
	case len(path) == 0 && how == bare:
		s.out = s.appendText(s.out, i)
		return true
	case len(path) == 0:
		s.out = s.appendValue(separate(s.out), i)
		return true
	case k == object && path[0].key != "":
		for child := range s.children(i) {
			if sameKey(s.nodes[child-1].text, path[0].key) && s.nodes[child].kind != null && s.follow(child, path[1:], how) {
				return true
			}
		}
	case k == array && startsWithWildcard(path):
		return s.followWildcard(i, path[1:], how)
	case k == array:
		if startsWithWildcard(path[1:]) {
			how = inArray
		}
		index := 0
		for child := range s.children(i) {
			if index++; index-1 == path[0].index {
				return s.follow(child, path[1:], how)
			}
		}
	}
	return false
}

func (s *selection) followEach(i int, path []step, how style) (found int) {
	for child := range s.children(i) {
		found += int(simd.Flag(s.follow(child, path, how)))
	}
	return found
}

// followWildcard writes an array of what each element gives. The outermost
// wildcard writes a single value without the brackets, and [*][*] flattens.
func (s *selection) followWildcard(i int, rest []step, how style) bool {
	unwraps, before := how != inArray, len(s.out)
	if startsWithWildcard(rest) {
		rest, how, unwraps = rest[1:], spliced, false
	} else if how == bare {
		how = inArray
	}
	s.out = append(separate(s.out), '[')
	bracket := len(s.out) - 1
	found := s.followEach(i, rest, how)
	switch {
	case unwraps && found == 0:
		s.out = s.out[:before]
	case unwraps && found == 1:
		s.out = slices.Delete(s.out, bracket, bracket+1)
	default:
		s.out = append(s.out, ']')
	}
	return found > 0
}
