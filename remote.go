package spillway

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
)

const (
	// heldBytes is how much of a result waits in the client, so that its statement can start again unseen.
	heldBytes = 4 << 20
	// workerLosses is how often a statement starts again because the scheduler could not recover it.
	workerLosses = 3
)

// Connect returns an engine for the cluster whose coordinators are at addresses, each
// host:port. Its sessions outlive the leader, and wait half a minute for the next.
func Connect(addresses ...string) (*Engine, error) { return ConnectWith("", addresses...) }

// ConnectWith is Connect over TLS, with the client's credentials in folder.
func ConnectWith(folder string, addresses ...string) (*Engine, error) {
	credentials, err := rpc.ClientCredentials(folder)
	if err != nil {
		return nil, err
	}
	router, err := credentials.NewRouter(addresses...)
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{router: router, where: strings.Join(addresses, ", ")}
	engine := newEngine(func(lifetime context.Context) (executor, error) {
		session := &remoteSession{cluster: cluster, lifetime: lifetime}
		return session, cluster.do(lifetime, func(ctx context.Context, route *rpc.Route) error {
			_, err := session.seatAt(ctx, route)
			return err
		})
	}, router.Close)
	engine.cluster, cluster.lifetime = cluster, engine.lifetime
	return engine, nil
}

// remoteSession keeps a copy of its state, from which any leader can go on.
type remoteSession struct {
	cluster  *Cluster
	lifetime context.Context

	mu    sync.Mutex
	state *rpc.SessionState
	seat  *seat
}

// seat is a session as one leader has it.
type seat struct {
	route *rpc.Route
	id    string
	leave context.CancelFunc
}

func (s *remoteSession) seatAt(ctx context.Context, route *rpc.Route) (*seat, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seat != nil && s.seat.route == route {
		return s.seat, nil
	}
	lifetime, leave := context.WithCancel(s.lifetime)
	defer context.AfterFunc(ctx, leave)()
	var opened *rpc.SessionOpened
	stream, err := rpc.NewSqlClient(route).OpenSession(lifetime, &rpc.OpenSessionRequest{State: s.state})
	if err == nil {
		opened, err = stream.Recv()
	}
	if err != nil {
		leave()
		return nil, err
	}
	if s.seat != nil {
		s.seat.leave()
	}
	s.seat = &seat{route, opened.Session, leave}
	return s.seat, nil
}

// abandon gives up a seat whose state may be ahead of the copy.
func (s *remoteSession) abandon(old *seat) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old.leave(); s.seat == old {
		s.seat = nil
	}
}

// adopt keeps the state that a statement has left at a seat, unless that has been abandoned meanwhile.
func (s *remoteSession) adopt(from *seat, state *rpc.SessionState) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seat != from {
		return rpc.ErrLeaderChanged
	}
	if state.Revision > s.state.GetRevision() {
		s.state = state
	}
	return nil
}

func (s *remoteSession) Execute(ctx context.Context, request coordinator.Request, sink coordinator.Sink) error {
	request.ID = rand.Text()
	message, result, losses := request.Message(), &delivery{sink: sink}, 0
	lostLeaders := map[*rpc.Route]bool{}
	return s.cluster.do(ctx, func(attempt context.Context, route *rpc.Route) error {
		seat, err := s.seatAt(attempt, route)
		if err != nil {
			return err
		}
		message.Session = seat.id
		err = result.receive(attempt, route, message, func(state *rpc.SessionState) error { return s.adopt(seat, state) })
		if err == nil {
			return nil
		}
		broken, condition := status.Code(err) == codes.Unavailable || status.Code(err) == codes.Canceled, sqlerr.From(err).Condition
		if broken || condition == rpc.LeaderLost {
			s.abandon(seat)
			lostLeaders[route] = true
		} else if losses++; condition != rpc.WorkerLost || losses > workerLosses || result.flowing {
			return cmp.Or(result.release(), err)
		}
		if result.flowing && ctx.Err() == nil {
			return sqlerr.New(connectionFailed, "The leader was lost after rows had been delivered, so the result is incomplete. "+
				"Run the statement again, or submit it as a job.")
		}
		if len(lostLeaders) > rpc.LeaderLosses {
			return sqlerr.New(connectionFailed, "The leader was lost more than %d times while it ran the statement, which may be the cause. "+
				"A change that the statement makes may have taken effect.", rpc.LeaderLosses)
		}
		return status.Error(codes.Unavailable, status.Convert(err).Message())
	})
}

// delivery gives a sink one result, from as many attempts as it takes.
type delivery struct {
	sink coordinator.Sink
	// header is the one that the sink has had.
	header *rpc.ResultHeader
	held   []*rpc.ExecuteResponse
	// adopt, if not nil, takes over the session's new state before the sink sees anything more.
	adopt func() error
	// flowing says that the sink has had rows, and so that there can be no other attempt.
	flowing bool
}

func (d *delivery) receive(ctx context.Context, route *rpc.Route, message *rpc.ExecuteRequest, adopt func(*rpc.SessionState) error) error {
	d.held, d.adopt = nil, nil
	stream, err := rpc.NewSqlClient(route).Execute(ctx, message)
	for size := 0; err == nil; {
		var response *rpc.ExecuteResponse
		if response, err = stream.Recv(); errors.Is(err, io.EOF) {
			return d.release()
		} else if err != nil || response.GetFailure() != nil {
			return cmp.Or(err, response.GetFailure().Err())
		}
		d.held, size = append(d.held, response), size+len(response.GetRows())
		header := response.GetHeader()
		if state := header.GetState(); state != nil {
			// The change counts only once the statement has ended, or a second attempt would meet it.
			d.adopt = func() error { return adopt(state) }
		} else if header != nil || size > heldBytes {
			err = d.release()
		}
	}
	return err
}

// release gives the sink what has been held.
func (d *delivery) release() error {
	held, adopt := d.held, d.adopt
	if d.held, d.adopt = nil, nil; adopt != nil {
		if err := adopt(); err != nil {
			return err
		}
	}
	for _, response := range held {
		switch header := response.GetHeader(); {
		case header == nil:
			d.flowing = true
		case d.header == nil:
			d.header = header
		case bytes.Equal(header.ArrowSchema, d.header.ArrowSchema) && slices.EqualFunc(header.Columns, d.header.Columns, sameType):
			continue
		default:
			return sqlerr.New(connectionFailed, "The statement had to start again, and its columns have changed meanwhile. Run it again.")
		}
		if err := coordinator.Pass(response, d.sink); err != nil {
			return err
		}
	}
	return nil
}

func sameType(a, b *rpc.Column) bool { return a.Type == b.Type }
