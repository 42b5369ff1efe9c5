package plan

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func TestWireKeepsZeros(t *testing.T) {
	negativeZero := vector.Value{Float: math.Copysign(0, -1)}
	tuple := []*expr.Expr{
		expr.Literal(types.Double, negativeZero), expr.Literal(types.Double, vector.Value{Float: math.NaN()}),
		expr.Literal(types.Array(types.Double), vector.Value{Parts: []vector.Value{{}, negativeZero, {Null: true}}}),
		expr.Null(types.Null), expr.Bool(false), expr.Text(""), expr.Text("\xff"),
		{Op: expr.OpCall, Name: "f", Pos: sqlerr.Pos{Line: 2, Column: 3}},
	}
	sent := &Fragment{Root: &Union{Arms: []Node{&Values{Tuples: [][]*expr.Expr{tuple, {}}}, &Limit{Unary: Over(&Values{})}}}}
	sent.Settings = settings.Default()
	sent.Settings.ANSI = false
	wire, err := sent.Encode()
	if err != nil {
		t.Fatal(err)
	}
	got, err := DecodeFragment(wire)
	if err != nil {
		t.Fatal(err)
	}
	arms := got.Root.(*Union).Arms
	tuples := arms[0].(*Values).Tuples
	if len(tuples) != 2 || !slices.EqualFunc(tuples[0], tuple, (*expr.Expr).Equal) || tuples[0][7].Pos != tuple[7].Pos {
		t.Errorf("the tuples came out as %v", tuples)
	}
	if !reflect.DeepEqual(arms[1], sent.Root.(*Union).Arms[1]) || !reflect.DeepEqual(got.Settings, sent.Settings) {
		t.Errorf("got %+v and %+v", arms[1], got.Settings)
	}
	for _, damaged := range [][]byte{nil, append([]byte{wireVersion + 1}, wire[1:]...), wire[:len(wire)/2]} {
		if _, err := DecodeFragment(damaged); err == nil {
			t.Errorf("%d damaged bytes were accepted", len(damaged))
		}
	}
}

func TestEveryNodeTravels(t *testing.T) {
	known := []string{"Leaf", "Unary", "Hint"} // No worker sees these.
	for _, node := range wireNodes {
		known = append(known, reflect.TypeOf(node).Elem().Name())
	}
	declaration := regexp.MustCompile(`type (\w+) struct \{\n(\t//.*\n)*\t(Common|Leaf|Unary)\n`)
	files, _ := filepath.Glob("*.go")
	declared := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			if declared++; !slices.Contains(known, match[1]) {
				t.Errorf("%s is missing from wireNodes", match[1])
			}
		}
	}
	if declared != len(known) {
		t.Errorf("found %d nodes, want %d", declared, len(known))
	}
}
