// Package explain writes plans as the text of EXPLAIN and EXPLAIN ANALYZE.
package explain

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/spillway-sql/spillway/plan"
)

// Plan returns root as an indented tree, a node on each line, with the
// planner's estimates. A join's build side is its second input. With profiles,
// which may be nil, each line also tells what running the node took.
func Plan(root plan.Node, profiles map[int]plan.Profile) string {
	w := writer{profiles: profiles}
	w.node(root, "", "")
	return w.String()
}

type writer struct {
	strings.Builder
	profiles map[int]plan.Profile
}

// node writes n after the prefix first, and the lines below it after rest.
func (w *writer) node(n plan.Node, first, rest string) {
	w.WriteString(first + Line(n))
	if figures := w.figures(n.Info()); len(figures) > 0 {
		w.WriteString("  (" + strings.Join(figures, ", ") + ")")
	}
	w.WriteByte('\n')
	inputs := n.Inputs()
	for i, input := range inputs {
		if i < len(inputs)-1 {
			w.node(*input, rest+"├─ ", rest+"│  ")
		} else {
			w.node(*input, rest+"└─ ", rest+"   ")
		}
	}
}

func (w *writer) figures(node *plan.Common) (figures []string) {
	if node.Rows > 0 {
		figures = append(figures, "estimate "+humanize.Commaf(math.Round(node.Rows)))
	}
	if w.profiles == nil {
		return figures
	}
	profile, ran := w.profiles[node.ID]
	if !ran {
		return append(figures, "never ran")
	}
	figures = append(figures,
		"rows "+humanize.Comma(profile.Rows),
		fmt.Sprintf("time %.2f ms", float64(profile.Time)/float64(time.Millisecond)),
		"peak "+humanize.IBytes(uint64(profile.PeakBytes)))
	if profile.SpilledBytes > 0 {
		figures = append(figures, "spilled "+humanize.IBytes(uint64(profile.SpilledBytes)))
	}
	return append(figures, profile.Notes...)
}
