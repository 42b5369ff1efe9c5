package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/rpc"
)

const (
	module       = "github.com/spillway-sql/spillway"
	anyPort      = "127.0.0.1:0"
	coordinators = 3
	workers      = 2
)

type cluster struct {
	folder    string
	addresses []string
	servers   []server
}

type server struct {
	*exec.Cmd
	name string
}

// start builds and starts the servers, and returns once they can run a query.
func (c *cluster) start(ctx context.Context) (err error) {
	if c.folder, err = os.MkdirTemp("", "spillway-load-"); err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-o", c.folder+"/", module+"/cmd/coordinator", module+"/cmd/worker")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the servers: %w\n%s", err, output)
	}
	if c.addresses, err = freeAddresses(coordinators); err != nil {
		return err
	}
	peers := strings.Join(c.addresses, ",")
	for _, address := range c.addresses {
		err = errors.Join(err, c.add("coordinator", "--listen", address, "--peers", peers, "--warehouse", filepath.Join(c.folder, "warehouse")))
	}
	for range workers {
		err = errors.Join(err, c.add("worker", "--coordinator", peers, "--memory=256MiB"))
	}
	if err != nil {
		return err
	}
	return c.awaitWorkers(ctx)
}

func freeAddresses(count int) (addresses []string, err error) {
	for range count {
		listener, err := rpc.Listen(anyPort)
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

func (c *cluster) add(program string, args ...string) error {
	name := program + strconv.Itoa(len(c.servers))
	command := exec.Command(filepath.Join(c.folder, program), append(args, "--http", anyPort, "--home", filepath.Join(c.folder, name), "--log-level=error")...)
	command.Stderr = os.Stderr
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SPILLWAY_") })
	if err := command.Start(); err != nil {
		return err
	}
	c.servers = append(c.servers, server{command, name})
	return nil
}

func (c *cluster) awaitWorkers(ctx context.Context) error {
	engine, err := spillway.Connect(c.addresses...)
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	for deadline := time.Now().Add(time.Minute); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		var status *spillway.ClusterStatus
		if status, err = engine.Cluster().Status(ctx); status.GetWorkers() == workers {
			return nil
		}
	}
	return errors.Join(errors.New("the cluster did not come up"), err)
}

func (c *cluster) stop() error {
	for _, s := range c.servers {
		_ = s.Process.Kill()
		_ = s.Wait()
	}
	return os.RemoveAll(c.folder)
}

func (s server) residentMiB() (int, error) {
	output, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(s.Process.Pid)).Output()
	kib, _ := strconv.Atoi(strings.TrimSpace(string(output)))
	if kib == 0 {
		return 0, errors.Join(fmt.Errorf("%s has died, or ps cannot be run", s.name), err)
	}
	return kib >> 10, nil
}
