package suite

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestReadFileAndPick(t *testing.T) {
	path := filepath.Join(t.TempDir(), "queries.sql")
	if err := os.WriteFile(path, []byte("-- sort\nSELECT ';'\nFROM t;\n\nSELECT 2;\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	queries, err := ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Pick(queries, []string{"2", "sort"})
	want := []Query{{Name: "q2", SQL: "SELECT 2"}, {Name: "sort", SQL: "SELECT ';'\nFROM t"}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and error %v, want %v", got, err, want)
	}
	if _, err := Pick(queries, []string{"3"}); err == nil {
		t.Error("picked a query that does not exist")
	}
}
