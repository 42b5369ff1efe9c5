// Package sqlgen writes seeded random queries in Spark's and DuckDB's dialects, and the tables that they read.
//
// Every query has exactly one right answer, the same in both engines. It cannot
// overflow or divide by zero, it takes a LIMIT or a row's position only under a
// total order, and it feeds no rounded number into a comparison.
package sqlgen

import (
	"math/rand/v2"
	"slices"
)

// Query is a random query.
type Query struct {
	text, order *fragment
}

// New returns the query of a seed.
func New(seed uint64) Query {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0))}
	return g.statement()
}

// SQL returns the query's text.
func (q Query) SQL(dialect Dialect) string { return q.text.render(dialect) }

// Ordered reports whether the order of the rows is part of the answer.
func (q Query) Ordered() bool { return !q.order.removed() }

// Shrink simplifies the query in place for as long as stillFails says that it fails.
// Some of the attempts are not valid SQL.
func (q Query) Shrink(stillFails func() bool) {
	for q.text.shrink(stillFails) {
	}
}

// generator holds the state of one query's making.
type generator struct {
	random *rand.Rand
	names  int
	// ctes are the common table expressions in scope.
	ctes []relation
}

// name returns an identifier that is new to the query, so that none hides another.
func (g *generator) name(prefix string) *fragment {
	g.names++
	return word("%s%d", prefix, g.names)
}

func (g *generator) percent(chance int) bool { return g.random.IntN(100) < chance }

func (g *generator) between(low, high int) int { return low + g.random.IntN(high-low+1) }

func (g *generator) number(low, high int) *fragment { return word("%d", g.between(low, high)) }

func (g *generator) oneOf(words ...string) *fragment { return sql(pick(g, words...)) }

// sometimes returns f, as an optional fragment, with the given chance.
func (g *generator) sometimes(chance int, f *fragment) *fragment {
	if g.percent(chance) {
		return optional(f)
	}
	return nothing
}

func pick[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

// sample returns up to n different choices.
func sample[T any](g *generator, n int, choices []T) []T {
	shuffled := slices.Clone(choices)
	g.random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return shuffled[:min(n, len(shuffled))]
}
