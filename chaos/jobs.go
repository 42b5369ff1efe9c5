//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// job is one that the cluster has acknowledged.
type job struct {
	id      string
	request *rpc.SubmitRequest
	// result is that of its last statement, as first fetched.
	result answer
}

func (c *cluster) callJobs(ctx context.Context, call func(context.Context, rpc.JobsClient) error) error {
	return c.router.Do(ctx, func(ctx context.Context, route *rpc.Route) error { return call(ctx, rpc.NewJobsClient(route)) })
}

func newJobRequest(statements ...string) *rpc.SubmitRequest {
	return &rpc.SubmitRequest{Sql: strings.Join(slices.Concat(preamble, statements), ";\n"), RequestId: rand.Text()}
}

func (c *cluster) submit(ctx context.Context, request *rpc.SubmitRequest) (id string, err error) {
	err = c.callJobs(ctx, func(ctx context.Context, jobs rpc.JobsClient) error {
		job, err := jobs.Submit(ctx, request)
		id = job.GetId()
		return err
	})
	return id, err
}

func (c *cluster) cancelJob(ctx context.Context, id string) (state rpc.JobState, err error) {
	err = c.callJobs(ctx, func(ctx context.Context, jobs rpc.JobsClient) error {
		job, err := jobs.Cancel(ctx, &rpc.JobRequest{Id: id})
		state = job.GetState()
		return err
	})
	return state, err
}

// fetch waits for a job, and returns the answer of its last statement.
func (c *cluster) fetch(ctx context.Context, id string) (last answer, err error) {
	err = c.callJobs(ctx, func(ctx context.Context, jobs rpc.JobsClient) error {
		stream, err := jobs.Fetch(ctx, &rpc.FetchResultsRequest{Id: id, Encoding: rpc.Encoding_ENCODING_TEXT})
		if err != nil {
			return err
		}
		for rows := new(strings.Builder); ; {
			response, err := stream.Recv()
			switch {
			case errors.Is(err, io.EOF):
				last = answer{rows: rows.String()}
				return nil
			case err != nil:
				return err
			case response.GetFailure() != nil:
				last = failed(response.GetFailure().Err())
				return nil
			case response.GetHeader() != nil:
				rows.Reset()
			default:
				record, err := arrowbridge.Unmarshal(response.GetRows())
				if err != nil {
					return err
				}
				appendRows(rows, record)
			}
		}
	})
	return last, err
}

// checkJobs fails unless the cluster has the acknowledged jobs, once each, with the results that it first gave.
func (c *cluster) checkJobs(ctx context.Context, acknowledged []job) error {
	for _, j := range acknowledged {
		if again, err := c.submit(ctx, j.request); err != nil || again != j.id {
			return fmt.Errorf("job %s is %q when submitted again: %w", j.id, again, err)
		}
		if result, err := c.fetch(ctx, j.id); err != nil || !result.equals(j.result) {
			return fmt.Errorf("job %s first gave %v, and now %v: %w", j.id, j.result, result, err)
		}
	}
	return c.callJobs(ctx, func(ctx context.Context, jobs rpc.JobsClient) error {
		list, err := jobs.List(ctx, &rpc.ListJobsRequest{Limit: int32(len(acknowledged) + 1)})
		if err == nil && len(list.Jobs) != len(acknowledged) {
			return fmt.Errorf("%d jobs were acknowledged, but the list is %v", len(acknowledged), list)
		}
		return err
	})
}
