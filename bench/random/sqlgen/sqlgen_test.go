package sqlgen

import (
	"strings"
	"testing"
)

func TestSeedFixesQuery(t *testing.T) {
	distinct := map[string]bool{}
	for seed := range uint64(500) {
		text := New(seed).SQL(Spark)
		if again := New(seed).SQL(Spark); again != text {
			t.Fatalf("seed %d gave\n%s\nand then\n%s", seed, text, again)
		}
		if both := text + New(seed).SQL(DuckDB); strings.Contains(both, "%!") {
			t.Fatalf("seed %d has a format that does not fit its parts: %s", seed, both)
		}
		distinct[text] = true
	}
	if len(distinct) < 490 {
		t.Errorf("500 seeds gave only %d queries", len(distinct))
	}
}

func TestShrinkKeepsOnlyTheCause(t *testing.T) {
	before, after := 0, 0
	for seed := range uint64(300) {
		query := New(seed)
		fails := func() bool { return strings.Contains(query.SQL(Spark), "FULL JOIN") }
		if !fails() {
			continue
		}
		before += len(query.SQL(Spark))
		query.Shrink(fails)
		after += len(query.SQL(Spark))
		if !fails() {
			t.Fatalf("seed %d lost its cause: %s", seed, query.SQL(Spark))
		}
	}
	if before == 0 || after > before/4 {
		t.Errorf("shrinking went from %d to %d bytes", before, after)
	}
}
