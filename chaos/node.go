//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/Shopify/toxiproxy/v2"
)

// node is a server, through any number of restarts. Others reach it through its link.
type node struct {
	name, role, home, http string
	program                string
	args                   []string
	link                   *toxiproxy.Proxy
	log                    *os.File

	// process is nil while the node is down.
	process *os.Process
	// lifeline is the server's standard input. It stops when that closes, even if this program is killed.
	lifeline io.Closer
	exited   chan error
	// spent is the CPU time of the processes that have ended.
	spent time.Duration
}

func (n *node) address() string { return n.link.Listen }

// start runs the server, with more flags that outrank its usual ones.
func (n *node) start(more ...string) (err error) {
	command := exec.Command(n.program, append(append([]string{"demo-node", n.role}, n.args...), more...)...)
	// Through a pipe, the log is outside the limit on file sizes that stands for a full disk.
	command.Env, command.Stderr = []string{}, io.MultiWriter(n.log)
	if n.lifeline, err = command.StdinPipe(); err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	n.process, n.exited = command.Process, make(chan error, 1)
	go func() {
		err := command.Wait()
		n.spent += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		n.exited <- err
	}()
	return nil
}

// kill ends the process at once. It fails if the process had ended by itself.
func (n *node) kill() error {
	if n.process == nil {
		return nil
	}
	_ = n.process.Kill() // How it ended says more.
	err := <-n.exited
	n.process = nil
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		return fmt.Errorf("%s had stopped by itself: %w", n.name, err)
	}
	return nil
}

// stop asks the process to end, and fails unless it does so well.
func (n *node) stop(ctx context.Context) error {
	err := n.process.Signal(syscall.SIGTERM)
	select {
	case exit := <-n.exited:
		n.process, err = nil, errors.Join(err, exit)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("stopping %s: %w", n.name, err)
	}
	return nil
}

// dump ends the process with its goroutines' stacks in its log.
func (n *node) dump() {
	if n.process != nil && errors.Join(n.process.Signal(syscall.SIGQUIT), n.process.Signal(syscall.SIGCONT)) == nil {
		<-n.exited //nolint:errcheck // SIGQUIT is why it exits
		n.process = nil
	}
}

// impair adds a toxic, as Toxiproxy names and describes them, to both directions of the link.
func (n *node) impair(name, kind, attributes string) (repair func() error, err error) {
	directions := []string{"upstream", "downstream"}
	for _, direction := range directions {
		toxic := fmt.Sprintf(`{"name": %q, "type": %q, "stream": %q, "attributes": {%s}}`, name+direction, kind, direction, attributes)
		if _, err := n.link.Toxics.AddToxicJson(strings.NewReader(toxic)); err != nil {
			return nil, err
		}
	}
	return func() (err error) {
		for _, direction := range directions {
			err = errors.Join(err, n.link.Toxics.RemoveToxic(context.Background(), name+direction))
		}
		return err
	}, nil
}
