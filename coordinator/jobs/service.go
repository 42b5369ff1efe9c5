package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/sql/parser"
)

const (
	idBytes     = 10
	defaultList = 100
	// progressPeriod is how often Watch looks for news that is not in the log.
	progressPeriod = 200 * time.Millisecond
)

// refusal returns err as a call's error.
func refusal(err error) error {
	if err == nil {
		return nil
	}
	code, known := map[string]codes.Code{
		QueueFull: codes.ResourceExhausted, NotFound: codes.NotFound, ResultLost: codes.DataLoss, sqlerr.Internal: codes.Internal,
	}[sqlerr.From(err).Condition]
	if !known {
		code = codes.InvalidArgument
	}
	return rpc.Status(code, err)
}

// Submit implements rpc.JobsServer.
func (s *Service) Submit(ctx context.Context, request *rpc.SubmitRequest) (*rpc.Job, error) {
	view, session := s.Node.View(), s.Coordinator.NewSession()
	job, err := newRecord(request, session)
	if err != nil {
		return nil, refusal(err)
	}
	job.Progress.Term = view.Term
	// A refusal or a repeat needs no entry in the log.
	known, err := s.Jobs.check(job, s.Limits)
	if err == nil && !known {
		if err = session.CheckWorkload(ctx); err == nil {
			err = s.propose(view, command{Submit: job})
		}
	}
	if err != nil {
		return nil, refusal(err)
	}
	s.notify()
	logged, _ := s.Jobs.get(job.ID)
	return s.describe(cmp.Or(logged, job)), nil
}

// newRecord checks a request, and gives session its settings.
func newRecord(request *rpc.SubmitRequest, session *coordinator.Session) (*record, error) {
	if size := proto.Size(request); size > MaxScriptBytes {
		return nil, sqlerr.New(Invalid, "The job has %d bytes; the limit is %s.", size, humanize.IBytes(MaxScriptBytes))
	}
	pieces := parser.Split(request.Sql)
	if len(pieces) == 0 || len(pieces) > maxStatements {
		return nil, sqlerr.New(Invalid, "The job has %d statements, and must have from 1 to %d.", len(pieces), maxStatements)
	}
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%q %q %q", request.Sql, request.Workload, request.Settings)
	for _, key := range slices.Sorted(maps.Keys(request.Settings)) {
		if err := session.Set(key, request.Settings[key]); err != nil {
			return nil, err
		}
	}
	if request.Workload != "" {
		if err := session.Set(settings.WorkloadKey, request.Workload); err != nil {
			return nil, err
		}
	}
	id := sha256.Sum256([]byte(cmp.Or(request.RequestId, rand.Text())))
	return &record{
		ID: hex.EncodeToString(id[:idBytes]), Digest: string(digest.Sum(nil)), Submitted: time.Now(),
		Summary:  strings.Join(strings.Fields(shorten(request.Sql[pieces[0].End-len(pieces[0].Text):], summaryRunes)), " "),
		Workload: session.Settings().Workload, Statements: len(pieces), Script: request.Sql,
		Progress: progress{Session: session.State().Encoded},
	}, nil
}

func (s *Service) describe(job *record) *rpc.Job {
	state := job.Progress
	described := &rpc.Job{
		Id: job.ID, State: rpc.JobState_JOB_STATE_QUEUED, Summary: job.Summary, Workload: job.Workload, Statements: int32(job.Statements),
		StatementsDone: int32(state.Done), Rows: state.Rows, Submitted: timestamppb.New(job.Submitted),
	}
	if job.finished() {
		described.State, described.Finished = state.Outcome, timestamppb.New(state.Finished)
		described.Expires = timestamppb.New(state.Finished.Add(s.Limits.Retention))
		if state.Failure != nil {
			described.Failure = rpc.NewFailure(state.Failure)
		}
	} else if a := s.attemptAt(job.ID); a != nil {
		described.State, described.Rows = rpc.JobState_JOB_STATE_RUNNING, a.rows.Load()
	}
	return described
}

// follow calls visit with a job as it is now, and again after each change or tick, until it has
// finished or visit returns false. It returns the job as visit last saw it.
func (s *Service) follow(ctx context.Context, id string, tick <-chan time.Time, visit func(*record) bool) (*record, error) {
	if _, err := s.Node.Verify(); err != nil {
		return nil, refusal(err)
	}
	for {
		job, changed := s.Jobs.get(id)
		if job == nil || s.expired(job) {
			return nil, refusal(sqlerr.New(NotFound, "There is no job `%s`. A job is kept for %v after it finishes, or until %d more have finished.",
				shorten(id, summaryRunes), s.Limits.Retention, s.Limits.History))
		}
		if !visit(job) || job.finished() {
			return job, nil
		}
		select {
		case <-changed:
		case <-tick:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Status implements rpc.JobsServer.
func (s *Service) Status(ctx context.Context, request *rpc.JobRequest) (*rpc.Job, error) {
	job, err := s.follow(ctx, request.Id, nil, func(*record) bool { return false })
	if err != nil {
		return nil, err
	}
	return s.describe(job), nil
}

// Watch implements rpc.JobsServer.
func (s *Service) Watch(request *rpc.JobRequest, stream rpc.Jobs_WatchServer) error {
	var sent *rpc.Job
	var sendErr error
	_, err := s.follow(stream.Context(), request.Id, time.Tick(progressPeriod), func(job *record) bool {
		if next := s.describe(job); !proto.Equal(next, sent) {
			sent, sendErr = next, stream.Send(next)
		}
		return sendErr == nil
	})
	return cmp.Or(err, sendErr)
}

// Cancel implements rpc.JobsServer.
func (s *Service) Cancel(ctx context.Context, request *rpc.JobRequest) (*rpc.Job, error) {
	view := s.Node.View()
	// The ticks catch an attempt that ends without recording anything.
	job, err := s.follow(ctx, request.Id, time.Tick(progressPeriod), func(job *record) bool {
		s.stop(view, job.ID)
		return true
	})
	if err != nil {
		return nil, err
	}
	return s.describe(job), nil
}

// List implements rpc.JobsServer.
func (s *Service) List(_ context.Context, request *rpc.ListJobsRequest) (*rpc.JobList, error) {
	if request.Limit < 0 {
		return nil, refusal(sqlerr.New(Invalid, "The limit cannot be negative."))
	}
	if _, err := s.Node.Verify(); err != nil {
		return nil, refusal(err)
	}
	jobs, list := slices.DeleteFunc(s.Jobs.list(!request.Unfinished), s.expired), &rpc.JobList{}
	slices.SortFunc(jobs, func(a, b *record) int { return cmp.Compare(b.Sequence, a.Sequence) })
	for _, job := range jobs[:min(len(jobs), cmp.Or(int(request.Limit), defaultList))] {
		list.Jobs = append(list.Jobs, s.describe(job))
	}
	return list, nil
}

// Fetch implements rpc.JobsServer.
func (s *Service) Fetch(request *rpc.FetchResultsRequest, stream rpc.Jobs_FetchServer) error {
	if _, known := rpc.Encoding_name[int32(request.Encoding)]; !known {
		return refusal(sqlerr.New(Invalid, "There is no encoding %d.", request.Encoding))
	}
	job, err := s.follow(stream.Context(), request.Id, nil, func(*record) bool { return true })
	if err != nil {
		return err
	}
	skip := request.Skip
	send := func(response *rpc.ExecuteResponse) error {
		if skip--; skip >= 0 {
			return nil
		}
		return stream.Send(response)
	}
	sink := coordinator.Narrow(coordinator.MessageSink(send), coordinator.Encoding(request.Encoding))
	for _, kept := range job.Progress.Results {
		if err := kept.read(s.folder(), func(response *rpc.ExecuteResponse) error { return coordinator.Pass(response, sink) }); err != nil {
			return refusal(err)
		}
	}
	if failure := job.Progress.Failure; failure != nil {
		return send(&rpc.ExecuteResponse{Part: &rpc.ExecuteResponse_Failure{Failure: rpc.NewFailure(failure)}})
	}
	return nil
}
