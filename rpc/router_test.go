package rpc

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// reporter is a coordinator that says what the test tells it to, and otherwise nothing.
type reporter struct {
	UnimplementedElectionServer
	address string
	reports chan *Leadership
}

func (r reporter) Watch(_ *WatchElectionRequest, stream Election_WatchServer) error {
	for {
		select {
		case report := <-r.reports:
			_ = stream.Send(report)
		case <-stream.Context().Done():
			return nil
		}
	}
}

func startReporter(t *testing.T) reporter {
	listener, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r, server := reporter{address: listener.Addr().String(), reports: make(chan *Leadership, 1)}, (*Credentials)(nil).NewServer(slog.New(slog.DiscardHandler))
	RegisterElectionServer(server, r)
	go func() { _ = Serve(t.Context(), server, listener) }()
	return r
}

func startRouter(t *testing.T, direct bool, addresses ...string) *Router {
	router, err := (*Credentials)(nil).newRouter(addresses, direct)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = router.Close() })
	return router
}

func TestCallsLeaveAHungLeader(t *testing.T) {
	hung, next := startReporter(t), startReporter(t)
	hung.reports <- &Leadership{Term: 1, Leader: hung.address, Leading: true}
	err := startRouter(t, false, hung.address, next.address).Do(t.Context(), func(ctx context.Context, route *Route) error {
		if route.leadership.Leader == next.address {
			return nil
		}
		next.reports <- &Leadership{Term: 2, Leader: next.address, Leading: true}
		<-ctx.Done()
		return status.FromContextError(ctx.Err()).Err()
	})
	if err != nil {
		t.Error(err)
	}
}

func TestOnlyWorkersGoBeyondTheirList(t *testing.T) {
	for _, direct := range []bool{false, true} {
		follower, leader := startReporter(t), startReporter(t)
		follower.reports <- &Leadership{Term: 1, Leader: leader.address}
		leader.reports <- &Leadership{Term: 1, Leader: leader.address, Leading: true}
		router := startRouter(t, direct, follower.address)
		err := router.Do(t.Context(), func(_ context.Context, route *Route) error {
			if route.leadership.Leading != direct || !direct && len(router.peers) != 1 {
				return errors.New("the wrong route")
			}
			return nil
		})
		if err != nil {
			t.Errorf("direct %v: %v", direct, err)
		}
	}
}

func TestNoLeader(t *testing.T) {
	candidate := startReporter(t)
	candidate.reports <- &Leadership{Term: 7}
	if err := startRouter(t, false, candidate.address).Try(t.Context(), 20*time.Millisecond, nil); status.Code(err) != codes.Unavailable {
		t.Error(err)
	}
}
