package consensus

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/rpc"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const counters = catalog.Kind[int]("counter")

type member struct {
	Store
	config Config
	// deafen stops the member's server, and stop the member too.
	deafen, stop func()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T, address string) net.Listener {
	listener, err := rpc.Listen(address)
	check(t, err)
	return listener
}

func found(t *testing.T, count int) (members []*member) {
	var listeners []net.Listener
	var peers []string
	for range count {
		listener := listen(t, "127.0.0.1:0")
		listeners, peers = append(listeners, listener), append(peers, listener.Addr().String())
	}
	for i, listener := range listeners {
		m := &member{config: Config{
			Folder: t.TempDir(), Address: peers[i], Peers: peers, ElectionTimeout: 200 * time.Millisecond, Log: slog.New(slog.DiscardHandler),
		}}
		check(t, m.open(t))
		m.serve(listener)
		members = append(members, m)
	}
	return members
}

func (m *member) open(t *testing.T) (err error) {
	pool := new(rpc.Pool)
	m.Catalog, m.deafen = new(Catalog), func() {}
	m.config.Machines, m.config.Connections = map[string]Machine{CatalogMachine: m.Catalog}, pool
	if m.Node, err = Open(m.config); err != nil {
		return err
	}
	m.stop = sync.OnceFunc(func() {
		m.deafen()
		check(t, errors.Join(m.Node.Close(), pool.Close()))
	})
	t.Cleanup(m.stop)
	return nil
}

func (m *member) serve(listener net.Listener) {
	server := (*rpc.Credentials)(nil).NewServer(m.config.Log)
	m.Node.Register(server)
	go func() { _ = server.Serve(listener) }()
	m.deafen = func() {
		server.Stop()
		_ = listener.Close()
	}
}

func (m *member) restart(t *testing.T) {
	m.stop()
	check(t, m.open(t))
	m.serve(listen(t, m.config.Address))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

// onLeader repeats call on each member until one has not been refused for not leading.
func onLeader(t *testing.T, members []*member, call func(*member) error) (leader *member) {
	t.Helper()
	eventually(t, "a leader", func() bool {
		for _, leader = range members {
			if err := call(leader); !errors.Is(err, ErrNotLeader) {
				check(t, err)
				return true
			}
		}
		return false
	})
	return leader
}

func increment(ctx context.Context, store catalog.Store) error {
	return catalog.Update(ctx, store, func(tx *catalog.Transaction) error {
		next := 1
		if last, _ := counters.Get(tx, "n"); last != nil {
			next += *last
		}
		return counters.Put(tx, "n", &next)
	})
}

func count(t *testing.T, members []*member) (n int, leader *member) {
	leader = onLeader(t, members, func(m *member) error {
		tx, err := catalog.Begin(t.Context(), m.Store)
		if err == nil {
			if value, _ := counters.Get(tx, "n"); value != nil {
				n = *value
			}
		}
		return err
	})
	return n, leader
}

func TestCommitsTellTheTruthWhileLeadersChange(t *testing.T) {
	members := found(t, 3)
	var acknowledged atomic.Int64
	var writers sync.WaitGroup
	writing, stop := context.WithCancel(t.Context())
	for _, m := range members {
		for range 2 {
			writers.Go(func() {
				for writing.Err() == nil {
					switch err := increment(t.Context(), m.Store); {
					case err == nil:
						acknowledged.Add(1)
					case errors.Is(err, ErrNotLeader):
						time.Sleep(time.Millisecond)
					default:
						t.Error(err)
					}
				}
			})
		}
	}
	for range 5 {
		before := acknowledged.Load()
		eventually(t, "commits", func() bool { return acknowledged.Load() > before+5 })
		_, leader := count(t, members)
		_ = leader.Node.raft.LeadershipTransfer().Error()
	}
	stop()
	writers.Wait()
	if n, _ := count(t, members); int64(n) != acknowledged.Load() {
		t.Errorf("%d commits were acknowledged, and %d took effect", acknowledged.Load(), n)
	}
}

func TestCutOffLeaderReadsNothingAndLearnsItsCommitsFate(t *testing.T) {
	members := found(t, 3)
	_, leader := count(t, members)
	for _, m := range members {
		m.deafen()
	}
	outcome := make(chan error)
	go func() {
		outcome <- leader.Commit(t.Context(), catalog.Commit{Write: map[string][]byte{"counter/n": []byte("1")}})
	}()
	if _, err := leader.Read(t.Context()); !errors.Is(err, ErrNotLeader) {
		t.Errorf("a leader without followers reads, with %v", err)
	}
	for _, m := range members {
		m.serve(listen(t, m.config.Address))
	}
	err := <-outcome
	if n, _ := count(t, members); (err != nil || n != 1) && (!errors.Is(err, ErrNotLeader) || n != 0) {
		t.Errorf("the commit gave %v, and the counter is %d", err, n)
	}
}

func TestARequestCommitsOnce(t *testing.T) {
	members := found(t, 1)
	_, m := count(t, members)
	once := func(request string, before func()) bool {
		repeated, err := m.Once(t.Context(), request, func(ctx context.Context) error {
			before()
			return increment(ctx, m.Store)
		})
		check(t, err)
		return repeated
	}
	if once("a", func() {}) || !once("a", func() { t.Error("a repeat ran") }) {
		t.Error("only the second run is a repeat")
	}
	if !once("b", func() { once("b", func() {}) }) {
		t.Error("a run that was overtaken is a repeat")
	}
	check(t, m.Node.raft.Snapshot().Error())
	m.restart(t)
	if n, _ := count(t, members); n != 2 || !once("a", func() {}) {
		t.Errorf("after a restart, two requests have made %d commits, or one is forgotten", n)
	}
}

func TestReceiptsAreBounded(t *testing.T) {
	var c Catalog
	for i := range rememberedCommits + 10 {
		c.remember(receipt{Request: fmt.Sprint(i)})
	}
	if _, oldest := c.receiptOf("10"); len(c.latest) != rememberedCommits || !oldest {
		t.Errorf("%d receipts are kept", len(c.latest))
	}
}

func TestSnapshotsBringUpAStragglerAndSurviveRestarts(t *testing.T) {
	members := found(t, 3)
	commit := func() { onLeader(t, members, func(m *member) error { return increment(t.Context(), m.Store) }) }
	commit()
	_, straggler := count(t, members)
	cluster := straggler.Node.Cluster()
	straggler.stop()
	for range 5 {
		commit()
	}
	for _, m := range members {
		if m != straggler {
			eventually(t, "the commits are applied", func() bool { return m.version() == 6 })
			compact := m.Node.raft.ReloadableConfig()
			compact.TrailingLogs = 0
			check(t, m.Node.raft.ReloadConfig(compact))
			check(t, m.Node.raft.Snapshot().Error())
		}
	}
	commit()
	straggler.restart(t)
	eventually(t, "the straggler catches up", func() bool { return straggler.version() == 7 })
	for _, m := range members {
		m.stop()
	}
	for _, m := range members {
		m.restart(t)
	}
	if n, leader := count(t, members); n != 7 || leader.Node.Cluster() != cluster {
		t.Errorf("after a restart the counter is %d, in the cluster %q, not %q", n, leader.Node.Cluster(), cluster)
	}
}

func (m *member) version() uint64 {
	m.Catalog.mu.Lock()
	defer m.Catalog.mu.Unlock()
	return m.Catalog.state.Version
}

func TestALoneMemberMayMove(t *testing.T) {
	members := found(t, 1)
	m := onLeader(t, members, func(m *member) error { return increment(t.Context(), m.Store) })
	m.stop()
	m.config.Address, m.config.Peers = "127.0.0.1:1", nil
	check(t, m.open(t))
	if n, _ := count(t, members); n != 1 || fmt.Sprint(m.Node.Members()) != "[127.0.0.1:1]" {
		t.Errorf("the counter is %d, and the members are %v", n, m.Node.Members())
	}
}

func TestRefusals(t *testing.T) {
	m := found(t, 1)[0]
	refused := func(want string, peers ...string) {
		t.Helper()
		other := &member{config: m.config}
		other.config.Peers = peers
		if err := other.open(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("its own --home")
	refused("own address", "127.0.0.1:1")
	refused("twice", m.config.Address, m.config.Address)
	refused("missing port", m.config.Address, "nowhere")
	m.stop()
	refused("cluster of one", m.config.Address, "127.0.0.1:1", "127.0.0.1:2")
	disk, err := openDisk(m.config.Folder, nil)
	check(t, err)
	check(t, errors.Join(disk.SetUint64(versionKey, formatVersion+1), disk.Close()))
	refused("format version 2")

	var later bytes.Buffer
	check(t, gob.NewEncoder(&later).Encode(snapshotHeader{Version: formatVersion + 1}))
	if err := newMachines(nil).Restore(io.NopCloser(&later)); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("a later snapshot gives %v", err)
	}
}
