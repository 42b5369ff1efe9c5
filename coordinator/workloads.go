package coordinator

import (
	"context"
	"strings"

	"github.com/spillway-sql/spillway/coordinator/workload"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/ast"
)

func (s *statement) workloadCommand(ctx context.Context, n *ast.Workload) (_ *answer, err error) {
	c, name := s.session.coordinator, strings.ToLower(n.Name)
	edit := func(w *workload.Workload) error {
		for _, property := range n.Properties {
			if err := w.Set(property.Key, property.Value); err != nil {
				return sqlerr.Locate(err, property.Pos())
			}
		}
		return nil
	}
	switch n.Verb {
	case ast.ShowWorkloads:
		return c.showWorkloads(ctx, n.Name)
	case ast.DropWorkload:
		return newAnswer(), workload.Drop(ctx, c.entries, name, n.Conditional)
	case ast.AlterWorkload:
		err = workload.Alter(ctx, c.entries, name, edit)
	case ast.CreateWorkload:
		created := workload.New(name)
		if err = edit(&created); err == nil {
			err = workload.Create(ctx, c.entries, created, n.Replace, n.Conditional)
		}
	}
	if err != nil {
		return nil, err
	}
	if changed, err := workload.Get(ctx, c.entries, name); err == nil {
		c.gates.Adjust(changed)
	}
	return newAnswer(), nil
}

// checkWorkloadChoice fails if n chooses a workload that does not exist.
func (s *statement) checkWorkloadChoice(ctx context.Context, n *ast.Set) error {
	if !strings.EqualFold(n.Key, settings.WorkloadKey) {
		return nil
	}
	var chosen settings.Settings
	_, err := chosen.Set(n.Key, n.Value)
	if err == nil {
		_, err = workload.Get(ctx, s.session.coordinator.entries, chosen.Workload)
	}
	return err
}

func (c *Coordinator) showWorkloads(ctx context.Context, pattern string) (*answer, error) {
	columns := []string{"workload"}
	for _, property := range new(workload.Workload).Properties() {
		columns = append(columns, property.Name)
	}
	listing, matches := newAnswer(columns...), namePattern(pattern)
	all, err := workload.List(ctx, c.entries)
	for _, w := range all {
		cells := []string{w.Name}
		for _, property := range w.Properties() {
			cells = append(cells, property.Value)
		}
		if matches(w.Name) {
			listing.add(cells...)
		}
	}
	return listing, err
}
