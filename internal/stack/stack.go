// Package stack spares short-lived goroutines the cost of growing their stacks by steps.
package stack

import "runtime"

// Grow gives a new goroutine the stack that planning or a task needs, while there is nothing on it to move.
//
//go:noinline
func Grow() {
	var frame [20 << 10]byte
	runtime.KeepAlive(&frame)
}
