//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/spillway-sql/spillway/rpc"
)

const (
	coordinatorCount, workerCount = 3, 3
	// firstPort is below those that the system hands out, so that no stranger takes a dead node's.
	firstPort  = 17450
	pollPeriod = 50 * time.Millisecond
)

// cluster is real processes, with TLS and tokens, on a loopback address of their own.
type cluster struct {
	folder                string
	coordinators, workers []*node
	router                *rpc.Router
	// term is that of the leader last found.
	term uint64
	// claim keeps other clusters off the address.
	claim net.Listener
}

// newCluster prepares servers that keep their state and logs in folder. The caller must close it.
func newCluster(program, folder, data string, workerFlags ...string) (c *cluster, err error) {
	c = &cluster{folder: folder}
	var host string
	for range 10 {
		host = fmt.Sprintf("127.%d.%d.%d", 64+rand.IntN(128), rand.IntN(256), 1+rand.IntN(254))
		if c.claim, err = rpc.Listen(fmt.Sprintf("%s:%d", host, firstPort)); err == nil {
			break
		}
	}
	if err := errors.Join(err, rpc.IssueCredentials(folder)); err != nil {
		return c, err
	}
	port := firstPort
	nextAddress := func() string {
		port++
		return fmt.Sprintf("%s:%d", host, port)
	}
	proxies := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	for i := range coordinatorCount + workerCount {
		role, group := "coordinator", &c.coordinators
		if i >= coordinatorCount {
			role, group = "worker", &c.workers
		}
		n := &node{name: fmt.Sprint(role, len(*group)+1), role: role, program: program, http: nextAddress()}
		n.home, n.link = filepath.Join(folder, n.name), toxiproxy.NewProxy(proxies, n.name, nextAddress(), nextAddress())
		n.args = []string{
			"--listen", n.link.Upstream, "--advertise", n.address(), "--http", n.http, "--home", n.home,
			"--credentials", filepath.Join(folder, rpc.NodeFolder),
		}
		if n.log, err = os.Create(n.home + ".log"); err != nil {
			return c, err
		}
		*group = append(*group, n)
		if err := n.link.Start(); err != nil {
			return c, err
		}
	}
	peers := strings.Join(c.addresses(), ",")
	for _, n := range c.coordinators {
		n.args = append(n.args, "--peers", peers, "--data", data, "--warehouse", c.warehouse())
	}
	for _, n := range c.workers {
		n.args = slices.Concat(n.args, []string{"--coordinator", peers}, workerFlags)
	}
	credentials, err := rpc.ClientCredentials(c.credentials())
	if err == nil {
		c.router, err = credentials.NewRouter(c.addresses()...)
	}
	return c, err
}

func (c *cluster) nodes() []*node      { return slices.Concat(c.workers, c.coordinators) }
func (c *cluster) warehouse() string   { return filepath.Join(c.folder, "warehouse") }
func (c *cluster) credentials() string { return filepath.Join(c.folder, rpc.ClientFolder) }

func (c *cluster) addresses() (addresses []string) {
	for _, n := range c.coordinators {
		addresses = append(addresses, n.address())
	}
	return addresses
}

// revive starts the nodes that are down, and returns the leader once the cluster is whole.
func (c *cluster) revive(ctx context.Context) (leader *node, err error) {
	for _, n := range c.nodes() {
		if n.process == nil {
			if err := n.start(); err != nil {
				return nil, err
			}
		}
	}
	return c.leader(ctx, func(followers, workers int) bool {
		return followers == len(c.coordinators)-1 && workers == len(c.workers)
	})
}

// leader waits for a leader that has enough followers and workers.
func (c *cluster) leader(ctx context.Context, enough func(followers, workers int) bool) (leader *node, err error) {
	err = poll(ctx, func() error {
		return c.router.Try(ctx, time.Second, func(ctx context.Context, route *rpc.Route) error {
			now, err := rpc.NewMembersClient(route).Describe(ctx, &rpc.DescribeClusterRequest{})
			if err != nil {
				return err
			}
			followers := 0
			c.term = now.Term
			for _, member := range now.Coordinators {
				switch member.Role {
				case "leader":
					leader = c.coordinators[slices.Index(c.addresses(), member.Address)]
				case "follower":
					followers++
				}
			}
			if leader == nil || !enough(followers, int(now.Workers)) {
				return fmt.Errorf("the cluster is not whole: %v", now)
			}
			return nil
		})
	})
	return leader, err
}

// close kills what still runs, and returns the CPU time that all the processes took.
func (c *cluster) close() (spent time.Duration, err error) {
	if c.router != nil {
		err = c.router.Close()
	}
	for _, n := range c.nodes() {
		err = errors.Join(err, n.kill(), n.log.Close())
		n.link.Stop()
		spent += n.spent
	}
	if c.claim != nil {
		err = errors.Join(err, c.claim.Close())
	}
	return spent, err
}

// poll repeats try until it succeeds, and otherwise returns its last error from before ctx ended.
func poll(ctx context.Context, try func() error) (last error) {
	for wait := pollPeriod; ; wait = min(wait*5/4, 10*pollPeriod) {
		if err := try(); err == nil {
			return nil
		} else if last == nil || ctx.Err() == nil {
			last = err
		}
		if !sleep(ctx, wait) {
			return last
		}
	}
}

// sleep reports whether length passed before ctx ended.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
