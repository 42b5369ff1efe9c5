package rpc

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// LeaderLost is the condition of a statement whose coordinator stopped leading. It is safe to run it again.
const LeaderLost = "LEADER_LOST"

const (
	// Patience is how long Router.Do goes on without a leader that works.
	Patience = 30 * time.Second
	// LeaderLosses is how often a statement starts again under a new leader. It may be what kills them.
	LeaderLosses = 10
	// steadyCall is the length of a call which shows that there was such a leader.
	steadyCall = 5 * time.Second
	retryPause = 25 * time.Millisecond
)

// ErrLeaderChanged ends the calls that went to a leader who is leader no more.
var ErrLeaderChanged = status.Error(codes.Unavailable, "the leader was lost")

// Router finds a cluster's leader. It listens to all the coordinators that it
// knows, and so hears of a new leader even if the old one hangs. It is safe for concurrent use.
type Router struct {
	credentials *Credentials
	direct      bool
	lifetime    context.Context
	end         context.CancelFunc
	watching    sync.WaitGroup

	mu    sync.Mutex
	peers []*peer
	// reached says that some coordinator has answered.
	reached bool
	// changed is closed, and replaced, at each report.
	changed chan struct{}
}

type peer struct {
	address    string
	connection *grpc.ClientConn
	// route is nil unless the peer knows a leader, and failure unless it cannot be reached.
	route   *Route
	failure error
}

// Route leads to the leader of one term.
type Route struct {
	*grpc.ClientConn
	leadership *Leadership
	lifetime   context.Context
	end        context.CancelFunc
}

// NewRouter returns a client's router. It uses only addresses, and goes through a follower if none is the leader's.
func (c *Credentials) NewRouter(addresses ...string) (*Router, error) {
	return c.newRouter(addresses, false)
}

// NewDirectRouter returns a worker's router, which goes to the leader's advertised address if it must.
func (c *Credentials) NewDirectRouter(addresses ...string) (*Router, error) {
	return c.newRouter(addresses, true)
}

func (c *Credentials) newRouter(addresses []string, direct bool) (*Router, error) {
	if len(addresses) == 0 {
		return nil, errors.New("no coordinator's address is given")
	}
	r := &Router{credentials: c, direct: direct, changed: make(chan struct{})}
	r.lifetime, r.end = context.WithCancel(context.Background())
	var err error
	r.mu.Lock()
	for _, address := range addresses {
		err = cmp.Or(err, r.add(address))
	}
	r.mu.Unlock()
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close ends the router's connections and their calls.
func (r *Router) Close() (err error) {
	r.end()
	r.watching.Wait()
	for _, p := range r.peers {
		err = errors.Join(err, p.connection.Close())
	}
	return err
}

func (r *Router) add(address string) error {
	if slices.ContainsFunc(r.peers, func(p *peer) bool { return p.address == address }) {
		return nil
	}
	connection, err := r.credentials.Dial(address)
	if err != nil {
		return err
	}
	p := &peer{address: address, connection: connection}
	r.peers = append(r.peers, p)
	r.watching.Go(func() {
		for r.lifetime.Err() == nil {
			stream, err := NewElectionClient(connection).Watch(r.lifetime, &WatchElectionRequest{})
			for err == nil {
				var leadership *Leadership
				if leadership, err = stream.Recv(); err == nil {
					r.report(p, leadership, nil)
				}
			}
			r.report(p, nil, err)
			Pause(r.lifetime, 4*retryPause)
		}
	})
	return nil
}

func (r *Router) report(from *peer, leadership *Leadership, failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if from.route != nil {
		from.route.end()
	}
	from.route, from.failure, r.reached = nil, failure, r.reached || failure == nil
	if leadership.GetLeader() != "" {
		from.route = &Route{ClientConn: from.connection, leadership: leadership}
		from.route.lifetime, from.route.end = context.WithCancel(r.lifetime)
		if r.direct && !leadership.Leading {
			_ = r.add(leadership.Leader) // Coordinators check what they advertise.
		}
	}
	var latest uint64
	for _, p := range r.peers {
		if p.route != nil {
			latest = max(latest, p.route.leadership.Term)
		}
	}
	for _, p := range r.peers {
		if p.route != nil && p.route.leadership.Term < latest {
			p.route.end()
			p.route = nil
		}
	}
	close(r.changed)
	r.changed = make(chan struct{})
}

// best returns the shortest route there is. Without one, it returns why if every coordinator fails.
func (r *Router) best() (route *Route, changed <-chan struct{}, failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	failed := 0
	for _, p := range r.peers {
		if p.route != nil && (p.route.leadership.Leading || route == nil && !r.direct) {
			route = p.route
		}
		if p.failure != nil {
			if failed++; failure == nil || status.Code(failure) == codes.Unavailable {
				failure = p.failure
			}
		}
	}
	if failed < len(r.peers) {
		failure = nil
	}
	return route, r.changed, failure
}

// Try waits up to patience for a leader, and makes one call, whose context ends if that leader is lost.
func (r *Router) Try(ctx context.Context, patience time.Duration, call func(context.Context, *Route) error) error {
	route, changed, failure := r.best()
	for deadline := time.Now().Add(patience); route == nil; route, changed, failure = r.best() {
		if failure != nil {
			return failure
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Until(deadline)):
			return status.Error(codes.Unavailable, "there is no leader; more than half of the coordinators must be up and reach one another")
		}
	}
	bound, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(route.lifetime, cancel)()
	err := call(bound, route)
	if status.Code(err) == codes.Canceled && ctx.Err() == nil && route.lifetime.Err() != nil {
		return ErrLeaderChanged
	}
	return err
}

// Do repeats a call for as long as it ends with UNAVAILABLE, up to Patience.
// If no coordinator has ever answered, it fails as soon as all have refused.
func (r *Router) Do(ctx context.Context, call func(context.Context, *Route) error) error {
	deadline := time.Now().Add(Patience)
	for {
		err := r.Try(ctx, time.Until(deadline), func(ctx context.Context, route *Route) error {
			started := time.Now()
			defer func() {
				if time.Since(started) > steadyCall {
					deadline = time.Now().Add(Patience)
				}
			}()
			return call(ctx, route)
		})
		if status.Code(err) != codes.Unavailable || !r.hasReached() || time.Now().After(deadline) {
			return err
		}
		if Pause(ctx, retryPause); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

func (r *Router) hasReached() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reached
}

// Pause waits so long, or until ctx ends.
func Pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
