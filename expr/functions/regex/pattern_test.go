package regex

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func TestAllEnginesFindTheSameMatches(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "b", ".", "[^a]", `\w`, `\b`, "^", "$", "(", ")", "(a)", "(a|ab)", "|", "*", "+", "?", "+?", "{2}", "(?i)", "(?m)",
		"é", "[à-ê]", `\B`, "(?iu)", "k", "(b*)", "??", "{1,3}"})
	vectortest.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "pattern"), "")
		p, err := compilePattern(text)
		if err != nil {
			t.Skip()
		}
		r := &kernel.Row{Arena: vectortest.Arena(t)}
		values, want, alone := make([]vector.Value, 20), make([]bool, 20), make([]match, 20)
		for i := range values {
			s := rapid.StringOfN(rapid.SampledFrom([]rune("aaabbA éÉê\u212A\n")), 0, 8, -1).Draw(t, "text")
			got := slices.Clone(p.find(r, s, all))
			if matches := p.matches(r, s); matches != (len(got) > 0) {
				t.Fatalf("%s in %q matches: %v, but finds %v", text, s, matches, got)
			}
			values[i].Text, want[i], alone[i], p.bounds = s, len(got) > 0, got, nil
			if err := p.backtrack(r.Arena, s, all); err != nil || !slices.Equal(got, p.bounds) {
				t.Fatalf("%s in %q gives %v, and by backtracking %v, %v", text, s, got, p.bounds, err)
			}
		}
		batch := vector.Values[vector.View](vector.FromValues(r.Arena, types.String, values))
		p.expect(batch)
		for r.Index = range batch {
			if got := p.find(r, batch[r.Index].Text(), all); !slices.Equal(got, alone[r.Index]) {
				t.Fatalf("%s in row %d of %v gives %v, and alone %v", text, r.Index, values, got, alone[r.Index])
			}
		}
		got := make([]bool, len(values))
		if p.matchAll(got, batch) && !slices.Equal(got, want) {
			t.Fatalf("%s in %v matches %v, want %v", text, values, got, want)
		}
	})
}

func TestPatternWithTooManyStatesIsStillMatched(t *testing.T) {
	p, err := compilePattern(`c[ab]{14}a`)
	if err != nil {
		t.Fatal(err)
	}
	for i := range 1 << 12 {
		s := "c" + strings.NewReplacer("0", "a", "1", "b").Replace(fmt.Sprintf("%015b", i*7))
		if got, want := len(p.find(&kernel.Row{}, s, all)) > 0, i%2 == 0; got != want {
			t.Fatalf("%s matches: %v", s, got)
		}
	}
	if !p.dfa.full {
		t.Error("the automaton never filled")
	}
}

func TestRunawayMatchingEnds(t *testing.T) {
	s := strings.Repeat("a", 60) + "!"
	linear, err := compilePattern(`^(a*)*$`)
	if err != nil || len(linear.find(&kernel.Row{Arena: vectortest.Arena(t)}, s, all)) != 0 {
		t.Errorf("a pattern without references must fail to match at once: %v", err)
	}
	p, err := compilePattern(`^(a|aa)+\1$`)
	if err != nil {
		t.Fatal(err)
	}
	p.backtracker.MatchTimeout = time.Millisecond
	if err := p.backtrack(vectortest.Arena(t), s, 1); err == nil || !strings.Contains(err.Error(), "backtracks too much") {
		t.Errorf("got %v", err)
	}
}

func TestHugePatternsAreRefused(t *testing.T) {
	for _, text := range []string{strings.Repeat("(", 100_000), strings.Repeat("[", 100_000), strings.Repeat(`\pL`, 2000)} {
		if _, err := compilePattern(text); err == nil {
			t.Errorf("%.10s… was compiled", text)
		}
	}
}
