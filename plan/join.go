package plan

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
)

// JoinKind says which rows and columns a join gives.
type JoinKind uint8

// The kinds of join. A cross join is an inner one with no keys and no condition.
const (
	InnerJoin     JoinKind = iota
	LeftJoin               // also left rows without a match
	RightJoin              // also right rows without a match
	FullJoin               // also both
	SemiJoin               // left rows with a match, once each; no right columns
	AntiJoin               // left rows without a match; no right columns
	RightSemiJoin          // SemiJoin with the sides exchanged
	RightAntiJoin          // AntiJoin with the sides exchanged
	SingleJoin             // a LeftJoin that fails if a left row has two matches: a scalar subquery
	MarkJoin               // each left row once, with Mark: an EXISTS or IN subquery
)

// JoinStrategy is how a join is carried out. The right input is always the
// build side, which is held in memory, and the left one is streamed past it.
type JoinStrategy uint8

const (
	// AnyStrategy means that none has been chosen.
	AnyStrategy JoinStrategy = iota
	// Broadcast builds one table from all right rows. Without keys it is a nested loop.
	Broadcast
	// ShuffledHash partitions both inputs by key, and joins a partition at a time.
	ShuffledHash
	// SortMerge merges two inputs that are Sort nodes over the keys, ascending with NULLs first.
	SortMerge
)

// NullMatch says how a join key treats NULL.
type NullMatch uint8

const (
	// NullsDiffer is the = operator.
	NullsDiffer NullMatch = iota
	// NullsEqual is the <=> operator.
	NullsEqual
	// NullsUnknown is IN: with no match, Mark is NULL if there is a NULL on either side
	// and the right one has rows. It is the only key of a Broadcast MarkJoin with no Condition or Test.
	NullsUnknown
)

// JoinKey is an equality between expressions of one type, one over each input.
type JoinKey struct {
	Left, Right *expr.Expr
	Nulls       NullMatch
}

// Join pairs the rows whose Keys are equal and for which Condition is TRUE.
// The analyzer fills in only Condition; the optimizer draws the keys from it.
type Join struct {
	Common
	Left, Right Node
	Kind        JoinKind
	Keys        []JoinKey
	Condition   *expr.Expr

	// Dependent says that Right uses columns of Left, as a correlated subquery
	// or a lateral join does. The optimizer removes every such use.
	Dependent bool

	// Mark is a MarkJoin's Boolean column: the OR of Test over a left row's
	// matches, so FALSE for none and perhaps NULL. A nil Test is TRUE.
	Mark expr.Column
	Test *expr.Expr

	Strategy JoinStrategy
	// Hinted says that the user asked for Strategy, whatever the sizes.
	Hinted bool
	// Publish lists the runtime filters that are made from the right side before the left one runs.
	Publish []RuntimeFilter
	// Cutoffs lists those that a small right side sets for the scans on the left, each at the last value of its Key.
	Cutoffs []Cutoff
	// Drop lists input columns that are left out of the output.
	Drop []expr.ColumnID
}

// RuntimeFilter offers the right side's values of Keys[Key] to the scans that
// have a KeyFilter with this ID. Those drop NULLs, so it is withheld if a NULL could match.
type RuntimeFilter struct {
	ID, Key int
}

// GivesLeft reports whether the left columns are in the output.
func (k JoinKind) GivesLeft() bool { return k != RightSemiJoin && k != RightAntiJoin }

// GivesRight reports whether the right columns are in the output.
func (k JoinKind) GivesRight() bool { return k != SemiJoin && k != AntiJoin && k != MarkJoin }

// KeepsUnmatchedLeft reports whether left rows without a match are in the output.
func (k JoinKind) KeepsUnmatchedLeft() bool {
	return k == LeftJoin || k == FullJoin || k == AntiJoin || k == SingleJoin || k == MarkJoin
}

// KeepsUnmatchedRight reports whether right rows without a match are in the output.
func (k JoinKind) KeepsUnmatchedRight() bool {
	return k == RightJoin || k == FullJoin || k == RightAntiJoin
}

// TracksRight reports whether the output depends on which right rows any left
// row matched. Several tasks cannot then share one right side.
func (k JoinKind) TracksRight() bool { return k.KeepsUnmatchedRight() || k == RightSemiJoin }

// Columns implements Node.
func (j *Join) Columns() []expr.Column {
	var left, right []expr.Column
	if j.Kind.GivesLeft() {
		left = j.Left.Columns()
	}
	if j.Kind == MarkJoin {
		right = []expr.Column{j.Mark}
	} else if j.Kind.GivesRight() {
		right = j.Right.Columns()
	}
	return without(slices.Concat(left, right), j.Drop)
}

// Inputs implements Node.
func (j *Join) Inputs() []*Node { return []*Node{&j.Left, &j.Right} }

// Exprs implements Node.
func (j *Join) Exprs() []**expr.Expr {
	places := []**expr.Expr{&j.Condition, &j.Test}
	for i := range j.Keys {
		places = append(places, &j.Keys[i].Left, &j.Keys[i].Right)
	}
	return places
}
