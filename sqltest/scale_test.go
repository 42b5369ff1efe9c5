package sqltest

import (
	"slices"
	"testing"
)

// Spark cannot answer this for the suite: it sorts each frame afresh, which at this size takes hours.
func TestRunningPercentilesAndModesOfALongPartition(t *testing.T) {
	got := run(t.Context(), configurations[0].newSession(t), `
		SELECT count_if(middle = id / 2), count_if(commonest = (id + 1) DIV 2 - 1) FROM (
			SELECT id, percentile(id, 0.5) OVER w middle, mode() WITHIN GROUP (ORDER BY id DIV 2 DESC) OVER w commonest
			FROM range(200000) WINDOW w AS (ORDER BY id))`)
	// The first row has no whole pair before it.
	if want := []string{"200000\t199999"}; got.Err != nil || !slices.Equal(got.Rows, want) {
		t.Errorf("got %q, %v; want %q", got.Rows, got.Err, want)
	}
}
