// Package consensus replicates state machines among coordinators with
// hashicorp/raft, and tells each coordinator whether it leads.
package consensus

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"google.golang.org/grpc"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
)

// DefaultElectionTimeout has a dead leader noticed within three times as long, which leaves a second of three to resume work.
const DefaultElectionTimeout = 650 * time.Millisecond

const (
	snapshotEntries = 4096
	networkTimeout  = 10 * time.Second
	cachedEntries   = 64
)

var (
	// ErrNotLeader says that nothing was done, because this coordinator does not lead.
	ErrNotLeader = sqlerr.New(rpc.LeaderLost, "This coordinator no longer leads the cluster.")
	// ErrUncertain says that a command may or may not take effect.
	ErrUncertain = sqlerr.New(rpc.LeaderLost, "The leader was lost while it committed a change, which may or may not take effect.")
)

// Config describes one member.
type Config struct {
	// Folder holds the log and the snapshots.
	Folder string
	// Address is where the others reach this member.
	Address string
	// Peers are the members of a new cluster, this one among them; by default it is alone.
	// A Folder that has state ignores them.
	Peers []string
	// Join makes an empty member wait to be added, instead of starting a cluster.
	Join bool
	// ElectionTimeout is the silence after which a leader is deposed.
	ElectionTimeout time.Duration
	// Machines are the states to replicate, by names that are stored.
	Machines map[string]Machine
	// Opening, if not nil, gives a command that the member, under its lasting name, has applied before each term that it leads.
	Opening     func(member string) (machine string, command []byte)
	Connections *rpc.Pool
	Log         *slog.Logger
}

// Node is one member. It is safe for concurrent use.
type Node struct {
	config   Config
	id       raft.ServerID
	raft     *raft.Raft
	disk     *disk
	tunnels  *tunnels
	machines *machines
	view     atomic.Pointer[View]

	lifetime context.Context
	end      context.CancelCauseFunc
	followed chan struct{}
	// asking is held shared for each future, since Raft abandons those that are queued when it shuts down.
	asking sync.RWMutex
}

// View is who leads, as one member sees it.
type View struct {
	// Context ends when the view is outdated.
	Context context.Context
	Term    uint64
	// Leader is an address, or empty during an election.
	Leader string
	// Leading says that this member is the leader, and has applied every earlier term's commands.
	Leading bool
	Since   time.Time

	end context.CancelCauseFunc
}

// Open starts a member. It can be reached once it is registered with a server.
func Open(config Config) (_ *Node, err error) {
	if err := checkPeers(config); err != nil {
		return nil, err
	}
	n := &Node{config: config, machines: newMachines(config.Machines), followed: make(chan struct{})}
	n.lifetime, n.end = context.WithCancelCause(context.Background())
	n.publish(View{})
	if n.disk, err = openDisk(config.Folder, n.end); err != nil {
		return nil, err
	}
	n.tunnels = newTunnels(n.lifetime, config.Address, config.Connections)
	if err := n.start(); err != nil {
		close(n.followed)
		return nil, errors.Join(err, n.Close())
	}
	wake := make(chan raft.Observation, 1)
	n.raft.RegisterObserver(raft.NewObserver(wake, false, nil))
	go n.follow(wake)
	return n, nil
}

func (n *Node) start() error {
	timeout, logger := cmp.Or(n.config.ElectionTimeout, DefaultElectionTimeout), newLogger(n.config.Log)
	id, err := n.disk.identity(n.config.Address)
	if err != nil {
		return err
	}
	n.id = id
	options := raft.DefaultConfig()
	options.LocalID, options.Logger, options.ShutdownOnRemove, options.BatchApplyCh = id, logger, false, true
	options.HeartbeatTimeout, options.ElectionTimeout, options.LeaderLeaseTimeout = timeout+1, timeout+1, timeout
	options.SnapshotThreshold, options.TrailingLogs, options.SnapshotInterval = snapshotEntries, snapshotEntries, 5*time.Second
	snapshots, err := raft.NewFileSnapshotStoreWithLogger(n.config.Folder, 2, logger)
	if err != nil {
		return err
	}
	entries, err := raft.NewLogCache(cachedEntries, n.disk)
	if err != nil {
		return err
	}
	transport := newTransport(n.tunnels, logger)
	if n.raft, err = raft.NewRaft(options, n.machines, entries, n.disk, snapshots, transport); err != nil {
		return errors.Join(fmt.Errorf("reading the state in %s: %w", n.config.Folder, err), transport.Close())
	}
	if err := n.takePlace(id); err != nil {
		return err
	}
	if len(n.Members()) == 1 {
		// Any shorter timeout makes Raft look for a leader at once, and a lone member has none to wait for.
		shorter := n.raft.ReloadableConfig()
		shorter.HeartbeatTimeout = timeout
		return n.raft.ReloadConfig(shorter)
	}
	return nil
}

// Register offers the services Raft and Election.
func (n *Node) Register(server *grpc.Server) {
	rpc.RegisterRaftServer(server, n.tunnels)
	rpc.RegisterElectionServer(server, election{node: n})
}

// Lifetime ends when the node is closed, or with the cause if its disk fails.
func (n *Node) Lifetime() context.Context { return n.lifetime }

// Close stops the member, and must be called only once. Its state stays on disk.
func (n *Node) Close() (err error) {
	n.end(nil)
	n.asking.Lock() // for good
	if n.raft != nil {
		err = n.raft.Shutdown().Error()
	}
	<-n.followed
	return errors.Join(err, n.disk.Close())
}

// View returns the current view.
func (n *Node) View() *View { return n.view.Load() }

// Await returns the first view that satisfies wanted.
func (n *Node) Await(ctx context.Context, wanted func(*View) bool) (*View, error) {
	for {
		view := n.View()
		if n.lifetime.Err() != nil {
			return nil, ErrNotLeader
		} else if wanted(view) {
			return view, nil
		}
		select {
		case <-view.Context.Done():
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (n *Node) publish(next View) {
	next.Since = time.Now()
	next.Context, next.end = context.WithCancelCause(n.lifetime)
	if last := n.view.Swap(&next); last != nil {
		last.end(ErrNotLeader)
	}
}

// follow keeps the view up to date.
func (n *Node) follow(wake <-chan raft.Observation) {
	defer close(n.followed)
	for {
		address, _ := n.raft.LeaderWithID()
		next, retry := View{Term: n.raft.CurrentTerm(), Leader: string(address)}, (<-chan time.Time)(nil)
		if next.Leading = n.raft.State() == raft.Leader; next.Leading {
			next.Leader = n.config.Address
		} else if next.Leader == n.config.Address {
			next.Leader = ""
		}
		if last := n.View(); next.Leader != last.Leader || next.Leader != "" && next.Term != last.Term {
			if last.Leader != "" {
				n.publish(View{Term: next.Term})
				n.config.Log.Warn("the leader was lost", "leader", last.Leader, "term", last.Term)
			}
			if next.Leading && n.takeOffice(next.Term) != nil {
				retry = time.After(10 * time.Millisecond)
			} else if next.Leader != "" {
				n.publish(next)
				n.config.Log.Info("leader elected", "leader", next.Leader, "term", next.Term, "leading", next.Leading)
			}
		}
		select {
		case <-wake:
		case <-retry:
		case <-n.lifetime.Done():
			return
		}
	}
}

// takeOffice commits a term's first command. That is a barrier, and unlike Raft's own
// it reaches the followers' machines, so that a deposed leader learns the fate of its last commands.
func (n *Node) takeOffice(term uint64) error {
	if err := n.Apply(term, office, []byte(rand.Text())); err != nil {
		return err
	}
	if n.config.Opening != nil {
		machine, command := n.config.Opening(string(n.id))
		if err := n.Apply(term, machine, command); err != nil {
			return err
		}
	}
	return n.updateAddress()
}

// Cluster returns a random name that the cluster got at its first election.
func (n *Node) Cluster() string { return n.machines.status().Cluster }

// Apply has a command applied once on every member, unless term is over, and returns
// what the machine did here. The other errors are ErrNotLeader and ErrUncertain.
func (n *Node) Apply(term uint64, machine string, command []byte) error {
	var future raft.ApplyFuture
	switch err := n.ask(func() raft.Future {
		future = n.raft.Apply(encodeCommand(term, machine, command), networkTimeout)
		return future
	}); {
	case errors.Is(err, raft.ErrNotLeader) || errors.Is(err, raft.ErrEnqueueTimeout):
		return ErrNotLeader
	case err != nil:
		return ErrUncertain
	}
	outcome, _ := future.Response().(error)
	return outcome
}

// Verify returns the view once the machines are known to hold every command acknowledged before the call.
func (n *Node) Verify() (*View, error) {
	view := n.View()
	if !view.Leading || n.ask(n.raft.VerifyLeader) != nil || n.raft.CurrentTerm() != view.Term {
		return nil, ErrNotLeader
	}
	return view, nil
}

// ask returns the error of the future that start gives. It does not wait for a disk that has hung.
func (n *Node) ask(start func() raft.Future) error {
	if n.lifetime.Err() != nil || !n.asking.TryRLock() {
		return raft.ErrNotLeader
	}
	outcome := make(chan error, 1)
	go func() {
		defer n.asking.RUnlock()
		outcome <- start().Error()
	}()
	select {
	case err := <-outcome:
		return err
	case <-n.lifetime.Done():
		return raft.ErrRaftShutdown
	}
}

type election struct {
	rpc.UnimplementedElectionServer
	node *Node
}

// Watch implements rpc.ElectionServer.
func (e election) Watch(_ *rpc.WatchElectionRequest, stream rpc.Election_WatchServer) error {
	for last := (*View)(nil); ; {
		view, err := e.node.Await(stream.Context(), func(v *View) bool { return v != last })
		if err != nil {
			return rpc.ErrLeaderChanged
		}
		if err := stream.Send(&rpc.Leadership{Term: view.Term, Leader: view.Leader, Leading: view.Leading}); err != nil {
			return err
		}
		last = view
	}
}
