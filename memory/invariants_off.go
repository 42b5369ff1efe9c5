//go:build !invariants

package memory

// Invariants is true under the invariants build tag, which turns on costly checks.
const Invariants = false
