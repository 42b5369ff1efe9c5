package coordinator

import (
	"context"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/user"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/scheduler"
	"github.com/spillway-sql/spillway/storage/keyed"
)

// Keyed is what a coordinator needs to have keyed tables.
type Keyed struct {
	Store *keyed.Store
	Log   keyed.Log
	// Fetcher is a worker in this process that reads Store. It runs the queries that only look documents up.
	Fetcher scheduler.Worker
}

var errNoKeyed = sqlerr.New("UNSUPPORTED_FEATURE", "This coordinator has no home, and so no keyed tables.")

// planningCrew returns the workers for which q is planned. A query of keyed tables alone waits for none, since it may need none.
func (s *statement) planningCrew(ctx context.Context, q *plan.Query) (scheduler.Crew, error) {
	c := s.session.coordinator
	if only, err := s.viewDocuments(ctx, q); err != nil {
		return scheduler.Crew{}, err
	} else if only && c.Scheduler.Workers() == 0 {
		return scheduler.Direct(c.keyed.Fetcher), nil
	}
	return c.Scheduler.Crew(ctx, 1)
}

// placeDocuments decides who runs an optimized query that reads keyed tables.
func (s *statement) placeDocuments(ctx context.Context, p *planned) (err error) {
	if s.documents == nil {
		return nil
	}
	c := s.session.coordinator
	if p.fetches, err = s.cutDocuments(p.query); p.fetches {
		p.crew = scheduler.Direct(c.keyed.Fetcher)
	} else if err == nil {
		p.crew, err = c.Scheduler.Crew(ctx, 1)
	}
	return err
}

// viewDocuments gives the statement its view of the keyed tables if q reads any, and reports whether it reads only such.
func (s *statement) viewDocuments(ctx context.Context, q *plan.Query) (only bool, err error) {
	var scans []*plan.Scan
	others := false
	plan.Walk(q.Root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && scan.Table.Keyed != nil {
			scans = append(scans, scan)
		} else if ok {
			others = true
		}
	})
	if len(scans) > 0 && s.documents == nil {
		if s.session.coordinator.keyed == nil {
			return false, errNoKeyed
		}
		s.documents, err = s.session.coordinator.keyed.Store.View(ctx)
	}
	for i := 0; i < len(scans) && err == nil; i++ {
		scans[i].View, err = s.documents.ID, s.documents.Check(scans[i].Table)
	}
	return len(scans) > 0 && !others, err
}

func (s *statement) releaseDocuments() {
	if s.documents != nil {
		s.documents.Release()
	}
}

// cutDocuments says which keys each scan of a keyed table reads, and reports whether
// all of q's rows come from a few documents that are fetched by id.
func (s *statement) cutDocuments(q *plan.Query) (fetches bool, err error) {
	fetches = true
	plan.Walk(q.Root, func(n plan.Node) {
		if slices.ContainsFunc(n.Exprs(), func(e **expr.Expr) bool { return (*e).Any(user.IsExternal) }) {
			fetches = false
		}
		switch n := n.(type) {
		case *plan.Range, *plan.Recursive:
			fetches = false
		case *plan.Scan:
			few := false
			if n.ByID && err == nil {
				few, err = s.documents.HasFew(n.Table.Keyed.Collection, n.Ranges)
			}
			if fetches = fetches && few; few || err != nil || n.Table.Keyed == nil {
				return
			}
			if !n.ByID {
				n.Ranges = keyed.Everything()
			}
			n.Ranges, err = s.documents.Cut(n.Table.Keyed.Collection, n.Ranges)
		}
	})
	return fetches, err
}
