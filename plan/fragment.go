package plan

import "github.com/spillway-sql/spillway/internal/settings"

// Fragment is what every task of a stage runs.
type Fragment struct {
	// Root is an Exchange, unless the fragment gives the query's result.
	Root Node
	// Names are the result's column names.
	Names []string
	// Tasks is the number of tasks in the stage, and Partitions the number of parts in their output.
	Tasks, Partitions int
	// Inputs lists the stages that the fragment's Receive nodes read.
	Inputs []int

	// The rest fills in each task's expr.Env.

	Settings  settings.Settings
	Now, Seed int64
}
