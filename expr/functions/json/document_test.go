package json

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

import standard "encoding/json"

func TestStrictDialectAgreesWithTheStandardLibrary(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"[", "]", "{", "}", ",", ":", `"a"`, `"\u00e9\n"`, `{"k":`, "[1,", "1", "0", "-", ".5", "e2", `"a key of 17 bytes"`, `"a longer one \" with an escape"`, `{"k": 12,"l":`, "null", "true", " ", `"`, `\`})
	vectortest.Check(t, func(t *rapid.T) {
		for range 100 {
			s := strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "json"), "")
			var d document
			ok := d.parse(s) && d.peek() == 0
			if ok != standard.Valid([]byte(s)) || ok && !standard.Valid(d.appendValue(nil, 0)) {
				t.Fatalf("%s: well formed is %v", s, ok)
			}
		}
	})
}

func TestShortViewsAreQuotedLikeAnyText(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		s := rapid.StringOfN(rapid.SampledFrom([]rune("aaaaaaaaaaaaaé\"\\\x00\n")), 0, 14, -1).Draw(t, "text")
		view := vector.NewView(vectortest.Arena(t), s)
		if got, want := string(appendQuotedView([]byte("["), &view)), string(appendQuoted([]byte("["), s)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestNestingIsBounded(t *testing.T) {
	var d document
	for depth, want := range map[int]bool{maxDepth: true, 1 << 20: false} {
		if got := d.parse(strings.Repeat("[", depth) + strings.Repeat("]", depth)); got != want {
			t.Errorf("at depth %d, well formed is %v", depth, got)
		}
	}
}

func TestAssemblyGivesTheSameNodes(t *testing.T) {
	if !simd.Enabled() {
		return
	}
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var value func(depth int) string
	value = func(depth int) string {
		space, parts, isObject := pick("", "", " ", "\n\t\r"), make([]string, random.IntN(4)), random.IntN(2) == 0
		if depth > random.IntN(4) {
			return pick("null", "true", "false", "0", "-0", "12", "-0.50", "1e5", "2.5E-3", "1e+2", `""`, `"é"`,
				`"`+strings.Repeat("x", random.IntN(70))+`"`, strings.Repeat("7", 1+random.IntN(34))) + space
		}
		for i := range parts {
			if parts[i] = space + value(depth+1); isObject {
				parts[i] = space + `"` + strings.Repeat(pick("k", "k", "kk", "a longer one"), 1+random.IntN(4)) + `"` + space + ":" + parts[i]
			}
		}
		if isObject {
			return "{" + strings.Join(parts, ",") + "}"
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	var guesses [256]uint8
	for range 100_000 {
		s := value(0) + pick("", ",1")
		switch at := random.IntN(len(s)); random.IntN(4) {
		case 0:
			s = s[:at]
		case 1, 2:
			s = s[:at] + pick("", "0", "-", "+", ".", "e", ",", ":", `"`, `\`, "\x00", "\x1f", " ", "]", "}", "[", "{", "/") + s[at+random.IntN(2):]
		}
		got, want := document{rest: s, nodes: make([]node, 1, 1+random.IntN(200)), keyLengths: guesses}, document{rest: s, nodes: make([]node, 1)}
		if !got.plainContainer() {
			continue
		}
		guesses = got.keyLengths
		if taken++; !want.value(0) || !slices.Equal(got.nodes, want.nodes) || got.rest != want.rest {
			t.Fatalf("%q gives %v, want %v", s, got.nodes, want.nodes)
		}
	}
	if taken < 25_000 {
		t.Errorf("the assembly took only %d texts", taken)
	}
}
