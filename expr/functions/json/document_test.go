package json

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/vector/vectortest"
)

import standard "encoding/json"

func TestStrictDialectAgreesWithTheStandardLibrary(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"[", "]", "{", "}", ",", ":", `"a"`, `"\u00e9\n"`, `{"k":`, "[1,", "1", "0", "-", ".5", "e2", "null", "true", " ", `"`, `\`})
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

func TestNestingIsBounded(t *testing.T) {
	var d document
	for depth, want := range map[int]bool{maxDepth: true, 1 << 20: false} {
		if got := d.parse(strings.Repeat("[", depth) + strings.Repeat("]", depth)); got != want {
			t.Errorf("at depth %d, well formed is %v", depth, got)
		}
	}
}
