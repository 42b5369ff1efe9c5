package sqlerr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

const maxSuggestions = 3

// Suggest returns a sentence to append to a message, such as " Did you mean
// `id` or `idx`?", or nothing if no candidate is near name.
func Suggest(name string, candidates []string) string {
	lower := strings.ToLower(name)
	distances := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		if _, seen := distances[candidate]; seen {
			continue
		}
		distances[candidate] = levenshtein.Distance(lower, strings.ToLower(candidate), nil)
		if distances[candidate] <= max(2, len(name)/3) {
			near = append(near, candidate)
		}
	}
	if len(near) == 0 {
		return ""
	}
	slices.SortFunc(near, func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	return " Did you mean `" + strings.Join(near[:min(len(near), maxSuggestions)], "` or `") + "`?"
}
