// Worker is the server that runs a cluster's tasks.
package main

import (
	"github.com/spillway-sql/spillway/cmd/internal/node"
	"github.com/spillway-sql/spillway/cmd/internal/program"
)

func main() { program.Main(node.WorkerCommand()) }
