package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/spillway-sql/spillway/bench/race"
	"github.com/spillway-sql/spillway/bench/suite"
)

func wideCommand() *cobra.Command {
	var flags raceFlags
	var widths []int
	flags.measure = func(r race.Race, out io.Writer) error { return raceWide(r, widths, out) }
	cmd := &cobra.Command{
		Use:   "wide",
		Short: "Race queries with hundreds and thousands of columns, and show how their time grows",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			slices.Sort(widths)
			queries, err := suite.WideQueries(widths)
			if err != nil {
				return err
			}
			data, err := suite.WideData(flags.dataRoot, flags.generatorLimits())
			if err != nil {
				return err
			}
			return flags.raceOver(cmd, data, queries, nil)
		},
	}
	flags.register(cmd)
	cmd.Flags().IntSliceVar(&widths, "widths", []int{100, 500, 5000}, "the numbers of columns or terms, at most 5000")
	return cmd
}

// raceWide runs the race, and then prints a line for each shape.
func raceWide(r race.Race, widths []int, out io.Writer) error {
	return inTemporaryFolder(func(dir string) (err error) {
		r.Save = cmp.Or(r.Save, filepath.Join(dir, "figures.json"))
		if err = r.Run(out); r.Runs > 0 {
			figures, readErr := race.ReadFigures(r.Save)
			printGrowth(figures.Queries, widths, out)
			err = cmp.Or(err, readErr)
		}
		return err
	})
}

// printGrowth gives the ratio to DuckDB at each width, and how many times longer Spillway takes than at the width before.
func printGrowth(figures []race.Figure, widths []int, out io.Writer) {
	var shapes []string
	byName, header := map[string]race.Figure{}, fmt.Sprintf("\n%-12s", "shape")
	for _, f := range figures {
		byName[f.Name], shapes = f, append(shapes, f.Topic)
	}
	for _, width := range widths {
		header += fmt.Sprintf("%14s%8s", fmt.Sprint("ratio at ", width), "growth")
	}
	_, _ = fmt.Fprintln(out, header)
	for _, shape := range slices.Compact(shapes) {
		line, before := fmt.Sprintf("%-12s", shape), 0.0
		for _, width := range widths {
			f := byName[suite.WideName(shape, width)]
			line += fmt.Sprintf("%14s%8s", quotient(f.Spillway.Seconds, f.DuckDB.Seconds), quotient(f.Spillway.Seconds, before))
			before = f.Spillway.Seconds
		}
		_, _ = fmt.Fprintln(out, line)
	}
}

func quotient(x, y float64) string {
	if x == 0 || y == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f", x/y)
}
