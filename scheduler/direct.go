package scheduler

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/spillway-sql/spillway/plan"
)

// Direct returns a crew of one worker in this process. It runs a plan that is
// not cut into stages in the caller's goroutine, and no scheduler hears of it.
func Direct(w Worker) Crew { return Crew{members: []*member{{Worker: w}}} }

func (c Crew) runDirectly(ctx context.Context, whole *plan.Fragment, deliver Deliver) (Profiles, error) {
	task := &Task{Query: cmp.Or(c.Query, QueryID(rand.Uint64())), Briefing: &Briefing{Fragment: whole}}
	defer c.members[0].Release(task.Query)
	outcome, err := c.members[0].Run(ctx, task, deliver)
	return outcome.Profiles, err
}
