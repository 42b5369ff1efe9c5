package spillway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
)

const connectionFailed = "CONNECTION_FAILED"

// Cluster is the jobs and the members of the cluster that an engine is connected to. Its
// calls ride through a change of leader, and fail with an *Error. It is safe for concurrent use.
type Cluster struct {
	router   *rpc.Router
	where    string
	lifetime context.Context
}

// Job is a job's state at one moment.
type Job = rpc.Job

// ClusterStatus is a cluster's state at one moment.
type ClusterStatus = rpc.ClusterStatus

// JobRequest is a script for a cluster to run in a session of its own.
type JobRequest struct {
	// SQL is statements separated by semicolons. They run up to the first that fails.
	SQL      string
	Workload string
	// Settings are given to SET before the first statement.
	Settings map[string]string
	// RequestID, if not empty, makes a second Submit return the first one's job.
	RequestID string
}

// Cluster returns the cluster of an engine from Connect, and nil for an embedded one.
func (e *Engine) Cluster() *Cluster { return e.cluster }

// do repeats call until a leader has answered it.
func (c *Cluster) do(ctx context.Context, call func(context.Context, *rpc.Route) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.lifetime, func() { cancel(ErrClosed) })()
	err := c.router.Do(ctx, call)
	cause, fromTransport := status.FromError(err)
	switch {
	case err == nil || !fromTransport:
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return cmp.Or(rpc.FailureIn(err).Err(),
		sqlerr.New(connectionFailed, "The cluster at %s cannot be used: %s.", c.where, strings.TrimSuffix(cause.Message(), ".")))
}

// ask makes a unary call, given as a client's constructor and method.
func ask[Client, Request, Response any](ctx context.Context, c *Cluster, newClient func(grpc.ClientConnInterface) Client,
	method func(Client, context.Context, *Request, ...grpc.CallOption) (*Response, error), request *Request,
) (response *Response, err error) {
	err = c.do(ctx, func(ctx context.Context, route *rpc.Route) (err error) {
		response, err = method(newClient(route), ctx, request)
		return err
	})
	return response, err
}

// follow yields a streaming call's messages. After a change of leader it calls open again.
func follow[Message any](ctx context.Context, c *Cluster, open func(context.Context, rpc.JobsClient) (grpc.ServerStreamingClient[Message], error),
) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		err := c.do(ctx, func(ctx context.Context, route *rpc.Route) error {
			stream, err := open(ctx, rpc.NewJobsClient(route))
			for err == nil {
				var message *Message
				if message, err = stream.Recv(); errors.Is(err, io.EOF) || err == nil && !yield(message, nil) {
					return nil
				}
			}
			return err
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Submit returns once the job would survive the loss of the leader. A full queue fails at once, with JOB_QUEUE_FULL.
func (c *Cluster) Submit(ctx context.Context, job JobRequest) (*Job, error) {
	if !utf8.ValidString(job.SQL) {
		return nil, sqlerr.New("INVALID_JOB", "The job's SQL is not UTF-8.")
	}
	return ask(ctx, c, rpc.NewJobsClient, rpc.JobsClient.Submit,
		&rpc.SubmitRequest{Sql: job.SQL, Workload: job.Workload, Settings: job.Settings, RequestId: cmp.Or(job.RequestID, rand.Text())})
}

// Job returns a job as it is now.
func (c *Cluster) Job(ctx context.Context, id string) (*Job, error) {
	return ask(ctx, c, rpc.NewJobsClient, rpc.JobsClient.Status, &rpc.JobRequest{Id: id})
}

// Cancel stops a job unless it has finished, and returns it once it has.
func (c *Cluster) Cancel(ctx context.Context, id string) (*Job, error) {
	return ask(ctx, c, rpc.NewJobsClient, rpc.JobsClient.Cancel, &rpc.JobRequest{Id: id})
}

// Jobs returns the latest jobs, limit at most; or 100 for 0.
func (c *Cluster) Jobs(ctx context.Context, limit int32, onlyUnfinished bool) ([]*Job, error) {
	list, err := ask(ctx, c, rpc.NewJobsClient, rpc.JobsClient.List, &rpc.ListJobsRequest{Limit: limit, Unfinished: onlyUnfinished})
	return list.GetJobs(), err
}

// Watch yields a job now and as it changes, until it has finished.
func (c *Cluster) Watch(ctx context.Context, id string) iter.Seq2[*Job, error] {
	return follow(ctx, c, func(ctx context.Context, jobs rpc.JobsClient) (rpc.Jobs_WatchClient, error) {
		return jobs.Watch(ctx, &rpc.JobRequest{Id: id})
	})
}

// Results waits for a job to finish, and yields the result of each statement that succeeded,
// valid until the next. If the job did not succeed, its error comes last.
func (c *Cluster) Results(ctx context.Context, id string, encoding Encoding) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		var (
			received int64
			response *rpc.ExecuteResponse
			broken   error
		)
		next, stop := iter.Pull2(follow(ctx, c, func(ctx context.Context, jobs rpc.JobsClient) (rpc.Jobs_FetchClient, error) {
			return jobs.Fetch(ctx, &rpc.FetchResultsRequest{Id: id, Encoding: rpc.Encoding(encoding), Skip: received})
		}))
		defer stop()
		inResult := func() bool { return response.GetRows() != nil || response.GetLateNotices() != nil }
		// advance reports whether the next response belongs to the same result.
		advance := func() bool {
			response, broken, _ = next()
			received++
			return inResult()
		}
		for advance(); response.GetHeader() != nil; {
			result, err := startResult(ctx, func(_ context.Context, _ context.CancelCauseFunc, sink coordinator.Sink) error {
				err := coordinator.Pass(response, sink)
				for err == nil && advance() {
					err = coordinator.Pass(response, sink)
				}
				return cmp.Or(err, broken)
			})
			if err != nil {
				yield(nil, err)
				return
			}
			more := func() bool {
				defer result.Close()
				return yield(result, nil)
			}()
			if !more {
				return
			}
			for inResult() {
				advance()
			}
		}
		if err := cmp.Or(broken, response.GetFailure().Err()); err != nil {
			yield(nil, err)
		}
	}
}

// Status returns the coordinators' roles, and the numbers of workers and jobs.
func (c *Cluster) Status(ctx context.Context) (*ClusterStatus, error) {
	return ask(ctx, c, rpc.NewMembersClient, rpc.MembersClient.Describe, &rpc.DescribeClusterRequest{})
}
