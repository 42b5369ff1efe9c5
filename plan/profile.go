package plan

import (
	"slices"
	"time"
)

// Profile is what running one node took.
type Profile struct {
	Rows int64
	// Time is spent in the node itself, summed over threads.
	Time         time.Duration
	PeakBytes    int64
	SpilledBytes int64
	// Notes tell of choices made at run time, such as a join stepping down.
	Notes []string
}

// Add folds in another run of the same node.
func (p *Profile) Add(other Profile) {
	p.Rows += other.Rows
	p.Time += other.Time
	p.PeakBytes = max(p.PeakBytes, other.PeakBytes)
	p.SpilledBytes += other.SpilledBytes
	for _, note := range other.Notes {
		if len(p.Notes) < maxNotes && !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
}

const maxNotes = 8
