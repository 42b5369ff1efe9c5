package joins

import (
	"math/bits"
	"slices"
)

// maxSteps bounds the exhaustive search, at about a millisecond.
const maxSteps = 6000

// search returns a cheap way to join all tables. While there are too many ways
// to try them all, it makes the one join that gives the fewest rows.
func (g *graph) search() *tree {
	parts := make([]*tree, len(g.tables))
	for i := range parts {
		parts[i] = g.leaf(i)
	}
	near := g.neighbours()
	tried := map[[2]*tree]*tree{}
	for len(parts) > 1 {
		links := linked(parts, near)
		if best := g.tryAll(parts, links); best != nil {
			return best
		}
		parts = g.joinSmallest(parts, links, tried)
	}
	return parts[0]
}

// linked returns, for each of parts, the positions of those that share a condition with it.
func linked(parts []*tree, near []tables) []tables {
	links := make([]tables, len(parts))
	for i, part := range parts {
		var reach tables
		for rest := part.tables; rest != 0; rest &= rest - 1 {
			reach |= near[rest.first()]
		}
		for k, other := range parts {
			if reach&other.tables != 0 {
				links[i] |= 1 << k
			}
		}
	}
	return links
}

func (g *graph) joinSmallest(parts []*tree, links []tables, tried map[[2]*tree]*tree) []*tree {
	var best *tree
	bestLinked := false
	for i, a := range parts {
		for k, b := range parts[:i] {
			p, ok := g.pair(b, a)
			isLinked := links[i].holds(1 << k)
			if !ok || bestLinked && !isLinked {
				continue
			}
			t := tried[[2]*tree{a, b}]
			if t == nil {
				t = g.join(p, nil)
				tried[[2]*tree{a, b}] = t
			}
			if best == nil || isLinked && !bestLinked || t.rows < best.rows {
				best, bestLinked = t, isLinked
			}
		}
	}
	parts[slices.Index(parts, best.probe)] = best
	return slices.DeleteFunc(parts, func(t *tree) bool { return t == best.build })
}

// tryAll finds the cheapest tree without cross products by dynamic programming.
// It returns nil if there is none, or if that would take too long.
func (g *graph) tryAll(parts []*tree, links []tables) *tree {
	all := tables(1)<<len(parts) - 1
	if reachable(links) != all || !enumerate(links, func(_, _ tables) {}) {
		return nil
	}
	best := make(map[tables]*tree)
	for i, part := range parts {
		best[1<<i] = part
	}
	enumerate(links, func(left, right tables) {
		if a, b := best[left], best[right]; a != nil && b != nil {
			if p, ok := g.pair(a, b); ok {
				best[left|right] = g.join(p, best[left|right])
			}
		}
	})
	return best[all]
}

func reachable(links []tables) (found tables) {
	for next := tables(1); next != found; {
		found = next
		next |= around(links, found)
	}
	return found
}

func around(links []tables, s tables) (near tables) {
	for ; s != 0; s &= s - 1 {
		near |= links[s.first()]
	}
	return near
}

// enumerate visits each pair of connected sets with a link between them, after
// all pairs that make up either set (Moerkotte and Neumann's DPccp). It stops
// and reports false after maxSteps.
func enumerate(links []tables, visit func(left, right tables)) bool {
	steps := 0
	// grow calls found for each connected superset of s that avoids excluded, subsets first.
	var grow func(s, excluded tables, found func(tables))
	grow = func(s, excluded tables, found func(tables)) {
		near := around(links, s) &^ excluded
		for more := near & -near; more != 0 && steps < maxSteps; more = (more - near) & near {
			found(s | more)
		}
		for more := near & -near; more != 0 && steps < maxSteps; more = (more - near) & near {
			grow(s|more, excluded|near, found)
		}
	}
	upTo := func(i int) tables { return 2<<i - 1 }
	complements := func(left tables) {
		steps++
		pair := func(right tables) {
			steps++
			visit(left, right)
		}
		excluded := left | upTo(left.first())
		near := around(links, left) &^ excluded
		for rest := near; rest != 0; {
			i := bits.Len64(uint64(rest)) - 1
			rest &^= 1 << i
			pair(1 << i)
			grow(1<<i, excluded|near&upTo(i), pair)
		}
	}
	for i := len(links) - 1; i >= 0; i-- {
		complements(1 << i)
		grow(1<<i, upTo(i), complements)
	}
	return steps < maxSteps
}
