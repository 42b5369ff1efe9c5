// Package spill keeps rows that do not fit in memory.
package spill

// Store is a worker's place for spilled runs.
type Store struct{}
