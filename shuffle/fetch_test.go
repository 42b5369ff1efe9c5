package shuffle

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const partitions = 256

type countingListener struct {
	net.Listener
	accepted atomic.Int32
}

func (l *countingListener) Accept() (net.Conn, error) {
	connection, err := l.Listener.Accept()
	if err == nil {
		l.accepted.Add(1)
	}
	return connection, err
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// offer serves the output of task 1 of query 1, which has a row in each partition.
func offer(t *testing.T) (peers *Peers, budget *memory.Budget, listener *countingListener) {
	log := slog.New(slog.DiscardHandler)
	peers, budget = &Peers{}, memory.NewRoot(1<<30, log)
	files, err := spill.OpenStore(t.TempDir())
	check(t, err)
	output, a := spill.NewSpool(files, budget, []types.Type{types.BigInt}, partitions, nil), vector.NewArena(budget)
	writer, row := output.NewWriter(), &vector.Batch{Columns: []*vector.Vector{vector.New(a, types.BigInt, 1)}, Len: 1}
	for partition := range partitions {
		check(t, writer.WriteTo(a, row, partition))
	}
	check(t, writer.Close(a))
	store, server := &Store{}, peers.Credentials.NewServer(log)
	store.Keep(1, 1, output)
	rpc.RegisterShuffleServer(server, store)
	socket, err := rpc.Listen("127.0.0.1:0")
	check(t, err)
	listener = &countingListener{Listener: socket}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		check(t, peers.Close())
		server.Stop()
		store.Release(1)
		budget.Close()
	})
	return peers, budget, listener
}

func TestManyFetchesShareOneSocket(t *testing.T) {
	peers, root, listener := offer(t)
	budget, source := root.Child("fetches", 0), Source{Address: listener.Addr().String(), Tasks: []int32{1}}
	var fetches sync.WaitGroup
	for partition := range partitions {
		fetches.Go(func() {
			fetch := peers.Fetch(t.Context(), budget, 1, source, partition, partition+1)
			messages, err := -1, error(nil)
			for ; err == nil; messages++ {
				err = fetch.Next(&rpc.IncomingBlocks{})
			}
			if messages == 0 || !errors.Is(err, io.EOF) {
				t.Errorf("partition %d gives %d messages and %v", partition, messages, err)
			}
		})
	}
	fetches.Wait()
	if sockets := listener.accepted.Load(); sockets != 1 || budget.Peak() > maxStreams*streamBytes || budget.Used() != 0 {
		t.Errorf("%d sockets and %d streams were open, and %d bytes are held", sockets, budget.Peak()/streamBytes, budget.Used())
	}
}

// slowStore never gets to its rows.
type slowStore struct{ rpc.UnimplementedShuffleServer }

func (slowStore) Fetch(_ *rpc.FetchRequest, stream rpc.Shuffle_FetchServer) error {
	defer newSender(stream).stop()
	<-stream.Context().Done()
	return nil
}

func TestSlowPeerSendsEmptyMessages(t *testing.T) {
	log, peers := slog.New(slog.DiscardHandler), &Peers{}
	budget, server := memory.NewRoot(1<<30, log), peers.Credentials.NewServer(log)
	rpc.RegisterShuffleServer(server, slowStore{})
	listener, err := rpc.Listen("127.0.0.1:0")
	check(t, err)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	var message rpc.IncomingBlocks
	check(t, peers.Fetch(t.Context(), budget, 1, Source{Address: listener.Addr().String()}, 0, 1).Next(&message))
	if blocks, err := message.Take(vector.NewArena(budget)); len(blocks) != 0 || err != nil {
		t.Errorf("the message has %d bytes: %v", len(blocks), err)
	}
	check(t, peers.Close())
}

func TestFetchFailuresNameTheirTasks(t *testing.T) {
	peers, budget, listener := offer(t)
	blamed := func(tasks ...int32) []int32 {
		source := Source{Address: listener.Addr().String(), Tasks: tasks}
		err := peers.Fetch(t.Context(), budget, 1, source, 0, 1).Next(&rpc.IncomingBlocks{})
		unreadable, ok := errors.AsType[*Unreadable](err)
		if !ok {
			t.Fatalf("the fetch ends with %v", err)
		}
		return unreadable.Tasks
	}
	if tasks := blamed(1, 2); len(tasks) != 1 || tasks[0] != 2 {
		t.Errorf("a missing output is blamed on %v", tasks)
	}
	check(t, errors.Join(listener.Close(), peers.Close()))
	if tasks := blamed(1, 2); len(tasks) != 2 {
		t.Errorf("a missing worker is blamed on %v", tasks)
	}
}
