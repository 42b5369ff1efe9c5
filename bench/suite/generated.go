package suite

import (
	"embed"
	"fmt"
	"strings"

	"github.com/spillway-sql/spillway/bench/engine"
)

// Generated is a suite whose tables DuckDB makes from NAME_data.sql, and whose queries lie in the folder NAME, a file for each topic.
type Generated struct{ Name, Summary string }

var (
	// Mixed is what the engine is tuned on, beside TPC's queries.
	Mixed = Generated{"mixed", "everyday work unlike TPC's: logs, searches, windows, functions, files, writes and spilling"}
	// Rides, Games and Parcels were written after the tuning, to test how far that carries.
	Rides   = Generated{"rides", "twenty questions about a taxi service"}
	Games   = Generated{"games", "twenty questions about an online game"}
	Parcels = Generated{"parcels", "twenty questions about a parcel carrier"}

	//go:embed mixed rides games parcels macros.sql *_data.sql
	generatedFiles embed.FS
	// sizes gives how many rows the largest tables have.
	sizes = map[string]int{"small": 100_000, "large": 5_000_000}
)

// Queries returns the suite's queries. Row order counts if a line starts with ORDER BY.
func (g Generated) Queries() ([]Query, error) {
	files, err := generatedFiles.ReadDir(g.Name)
	if err != nil {
		return nil, err
	}
	var all []Query
	for _, file := range files {
		content, err := generatedFiles.ReadFile(g.Name + "/" + file.Name())
		if err != nil {
			return nil, err
		}
		queries, err := parse(string(content))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		for _, query := range queries {
			query.Topic, query.Ordered = strings.TrimSuffix(file.Name(), ".sql"), strings.Contains(query.SQL, "\nORDER BY")
			all = append(all, query)
		}
	}
	return all, nil
}

// Data returns the folder under root with the suite's tables, and generates it if it is missing.
func (g Generated) Data(root, size string, limits engine.Limits) (string, error) {
	rows, ok := sizes[size]
	if !ok {
		return "", fmt.Errorf("the size must be small or large, not %q", size)
	}
	statements := []string{fmt.Sprintf("SET VARIABLE n = %d::BIGINT", rows)}
	for _, name := range []string{"macros.sql", g.Name + "_data.sql"} {
		content, err := generatedFiles.ReadFile(name)
		if err != nil {
			return "", err
		}
		statements = append(statements, string(content))
	}
	return generate(root, g.Name+"-"+size, limits, statements...)
}
