package exchange

import (
	"errors"
	"sync"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
)

// keysPerBudget bounds the keys of an imported filter, should the planner have taken a large build for a small one.
const keysPerBudget = 32

var errTooManyKeys = errors.New("the build is too large to filter by")

// ImportFilter runs a plan.ImportFilter. If the keys do not fit, the scan goes without.
func ImportFilter(op *operators.Context, node *plan.ImportFilter, emit operators.Emit) error {
	set, err := summarize(op, node)
	if err == nil {
		defer op.KeyFilters.Set(node.Filter, set)()
	} else if !errors.Is(err, errTooManyKeys) {
		return err
	}
	return op.Run(node.Input, emit)
}

func summarize(op *operators.Context, node *plan.ImportFilter) (set *keys.Set, err error) {
	scratch := op.Budget.Child("keys", 0)
	defer scratch.Close()
	column, programs := vector.NewBuilder(scratch, node.Key.Type), operators.Programs(op, node.Build, node.Key)
	var appending sync.Mutex
	err = op.Run(node.Build, func(d *operators.Driver, b *vector.Batch) error {
		values, err := operators.Eval(programs, d, b)
		if err != nil {
			return err
		}
		appending.Lock()
		defer appending.Unlock()
		if !mayDouble(scratch) {
			return errTooManyKeys
		}
		column.Append(d.Arena, values[0])
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = op.Serial(func(d *operators.Driver) error {
		set = keys.NewSet(op.Budget, d.Arena, column.Vector())
		return nil
	})
	return set, err
}

func mayDouble(budget *memory.Budget) bool {
	return budget.Used() <= budget.Limit()/keysPerBudget && (budget.Used() == 0 || budget.MayGrow(2*budget.Used()))
}
