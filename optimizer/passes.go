package optimizer

import (
	"slices"
	"sync"

	"github.com/spillway-sql/spillway/optimizer/aggregates"
	"github.com/spillway-sql/spillway/optimizer/decorrelate"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/optimizer/joins"
	"github.com/spillway-sql/spillway/optimizer/rewrite"
	"github.com/spillway-sql/spillway/optimizer/share"
	"github.com/spillway-sql/spillway/optimizer/simplify"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// pass is one named step of planning.
type pass struct {
	name string
	// run gets no estimator from the original planner.
	run func(c *rel.Context, e *estimate.Estimator)
	// required says that a plan cannot run without the pass.
	required bool
}

func optional(name string, run func(*rel.Context, *plan.Node)) pass {
	return pass{name: name, run: func(c *rel.Context, _ *estimate.Estimator) { run(c, &c.Root) }}
}

func required(name string, run func(*rel.Context, *plan.Node)) pass {
	p := optional(name, run)
	p.required = true
	return p
}

// byCost returns a pass that only the cost planner runs.
func byCost(name string, run func(*estimate.Estimator, *plan.Node)) pass {
	return pass{name: name, run: func(c *rel.Context, e *estimate.Estimator) {
		if e != nil {
			run(e, &c.Root)
		}
	}}
}

var (
	inlineSingleUse     = optional("inline_single_use", share.InlineSingleUse)
	simplifyExpressions = optional("simplify_expressions", simplify.Plan)
	pushFilters         = optional("push_filters", rewrite.PushFilters)
	prunePartitions     = optional("prune_partitions", rewrite.PrunePartitions)
	pruneColumns        = optional("prune_columns", rewrite.PruneColumns)
	readFields          = optional("read_fields", rewrite.ReadFields)
	mergeProjects       = optional("merge_projects", rewrite.MergeProjects)
	narrowOuterJoins    = optional("narrow_outer_joins", rewrite.NarrowOuterJoins)
	simplifyJoins       = optional("simplify_joins", rewrite.SimplifyJoins)
	removeEmpty         = optional("remove_empty", rewrite.RemoveEmpty)
	inferFilters        = optional("infer_filters", rewrite.InferFilters)
	avoidCrossProducts  = optional("avoid_cross_products", joins.AvoidCrossProducts)
)

// passes is the whole of planning, in order.
var passes = []pass{
	// Subqueries become joins. Filters go first, so that no domain is taken from a cross product.
	required("pin", func(_ *rel.Context, root *plan.Node) { rel.Pin(root) }),
	inlineSingleUse,
	pruneColumns,
	simplifyExpressions,
	pushFilters,
	prunePartitions,
	required("decorrelate", decorrelate.Plan),
	optional("remove_sorts", rewrite.RemoveSorts),
	{name: "select_by_rank", run: aggregates.SelectByRank},

	// Joins get their plainest kinds, and their conditions.
	mergeProjects,
	simplifyJoins,
	pushFilters,
	narrowOuterJoins,
	pushFilters,
	readFields,
	pruneColumns,
	mergeProjects,
	avoidCrossProducts,
	{name: "hash_tuples", run: rewrite.HashTuples},
	optional("split_disjunctions", rewrite.SplitDisjunctions),

	// What is computed once, and what for each reader.
	pushFilters,
	prunePartitions,
	{name: "share_aggregations", run: share.Aggregations},
	inlineSingleUse,
	byCost("inline_by_cost", share.InlineByCost),
	optional("filter_definitions", share.FilterDefinitions),
	pushFilters,
	inferFilters,
	pushFilters,
	simplifyExpressions,
	prunePartitions,
	removeEmpty,
	byCost("compare_extremes", aggregates.CompareExtremes),
	byCost("join_totals", aggregates.JoinTotals),
	optional("reduce_aggregations", aggregates.Reduce),
	{name: "rewrite_distinct", run: aggregates.RewriteDistinct, required: true},
	optional("cascade_grouping_sets", aggregates.CascadeGroupingSets),
	byCost("separate_grouping_sets", aggregates.SeparateGroupingSets),
	inlineSingleUse,
	readFields,
	pruneColumns,
	mergeProjects,

	// How each node runs.
	optional("push_limits", rewrite.PushLimits),
	optional("limit_ranks", rewrite.LimitRanks),
	byCost("order_joins", joins.Order),
	optional("group_before_expand", aggregates.GroupBeforeExpand),
	byCost("group_before_joins", aggregates.GroupBeforeJoins),
	byCost("share_totals", aggregates.ShareTotals),
	byCost("limit_groups", aggregates.LimitGroups),
	optional("project_after_top", rewrite.ProjectAfterTop),
	required("extract_keys", joins.ExtractKeys),
	optional("filter_scans", rewrite.FilterScans),
	optional("fetch_by_id", rewrite.FetchByID),
	byCost("build_filtered_sides", joins.BuildFilteredSides),
	byCost("estimate_rows", estimate.Annotate),
	required("choose_strategies", joins.ChooseStrategies),
	{name: "runtime_filters", run: joins.PublishFilters},
	optional("drop_columns", rewrite.DropColumns),
	optional("unpin", rewrite.Unpin),
	optional("publish_cutoffs", rewrite.PublishCutoffs),
	optional("read_extremes", rewrite.ReadExtremes),
	optional("keep_codes", rewrite.KeepCodes),
	optional("narrow_nested", rewrite.NarrowNested),
	required("order_draws", rewrite.OrderDraws),
}

// plainPasses is passes without those that can do nothing for a plain plan, whose planning is much of a short query's time.
// Of a pass that is repeated, it has the first run and the last.
var plainPasses = sync.OnceValue(func() (kept []pass) {
	idle := []string{
		"inline_single_use", "decorrelate", "remove_sorts", "select_by_rank", "simplify_joins", "narrow_outer_joins", "avoid_cross_products",
		"hash_tuples", "share_aggregations", "inline_by_cost", "filter_definitions", "compare_extremes", "join_totals", "reduce_aggregations", "rewrite_distinct", "cascade_grouping_sets",
		"separate_grouping_sets", "limit_ranks", "order_joins", "group_before_expand", "group_before_joins", "share_totals", "limit_groups", "extract_keys",
		"build_filtered_sides", "choose_strategies", "runtime_filters", "read_extremes", "keep_codes",
	}
	for i, p := range passes {
		same := func(q pass) bool { return q.name == p.name }
		if !slices.Contains(idle, p.name) && (!slices.ContainsFunc(passes[:i], same) || !slices.ContainsFunc(passes[i+1:], same)) {
			kept = append(kept, p)
		}
	}
	return kept
})

// OptionalPasses returns, sorted, the names that the setting disabled_passes takes.
func OptionalPasses() (names []string) {
	for _, p := range passes {
		if !p.required {
			names = append(names, p.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
