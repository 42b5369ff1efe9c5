package clustertest

import (
	"context"
	"net"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/spillway-sql/spillway/coordinator/server"
	"github.com/spillway-sql/spillway/rpc"
)

// Coordinator is a coordinator of a Cluster.
type Coordinator struct {
	*server.Server
	Config server.Config
	// Stop cuts the coordinator's connections, as its death would.
	Stop func()
}

// found starts coordinators that know one another.
func (c *Cluster) found(t testing.TB, count int, config server.Config) {
	var listeners []net.Listener
	for range count {
		listener := listen(t)
		listeners, c.Addresses = append(listeners, listener), append(c.Addresses, listener.Addr().String())
	}
	// One folder outlasts all the coordinators, since any of them may write to a warehouse in another's home.
	config.Peers, c.homes = c.Addresses, t.TempDir()
	for _, listener := range listeners {
		c.add(t, config, listener)
	}
	c.Address, c.StopCoordinator = c.Addresses[0], c.Coordinators[0].Stop
}

func (c *Cluster) add(t testing.TB, config server.Config, listener net.Listener) *Coordinator {
	added := &Coordinator{Config: config}
	added.Config.Home, added.Config.Address = filepath.Join(c.homes, strconv.Itoa(len(c.Coordinators))), listener.Addr().String()
	added.start(t, listener)
	c.Coordinators = append(c.Coordinators, added)
	return added
}

// Join starts a coordinator that waits to be made a member.
func (c *Cluster) Join(t testing.TB) *Coordinator {
	config := c.Coordinators[0].Config
	config.Peers, config.Join = nil, true
	return c.add(t, config, listen(t))
}

func (c *Coordinator) start(t testing.TB, listener net.Listener) {
	opened, err := server.Open(c.Config)
	check(t, err)
	c.Server, c.Stop = opened, serve(t, func(ctx context.Context) error { return opened.Serve(ctx, listener) })
}

// Restart stops the coordinator if it runs, and starts it again from its disk.
func (c *Coordinator) Restart(t testing.TB) {
	c.Stop()
	listener, err := rpc.Listen(c.Config.Address)
	check(t, err)
	c.start(t, listener)
}

// Leader waits until a coordinator leads, and returns it.
func (c *Cluster) Leader(t testing.TB) *Coordinator {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		for _, candidate := range c.Coordinators {
			if _, err := candidate.Node.Verify(); err == nil {
				return candidate
			}
		}
	}
	t.Fatal("no coordinator leads")
	return nil
}
