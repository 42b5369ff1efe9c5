package answer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// ReadSpark reads Spark's recorded answers, one JSON line a query, by query name.
func ReadSpark(path string) (map[string]Result, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	answers := map[string]Result{}
	for line := range bytes.Lines(content) {
		var recorded struct {
			Query string
			Types []string
			Rows  []Row
		}
		if err := json.Unmarshal(line, &recorded); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(answers)+1, err)
		}
		result := Result{Rows: recorded.Rows}
		for _, name := range recorded.Types {
			result.Columns = append(result.Columns, Column{Type: name})
		}
		answers[recorded.Query] = result
	}
	return answers, nil
}
