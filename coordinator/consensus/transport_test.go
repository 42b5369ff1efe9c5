package consensus

import (
	"errors"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/spillway-sql/spillway/rpc"
)

func TestTransportDoesNotPipeline(t *testing.T) {
	// A closed pool dials nobody.
	pool := new(rpc.Pool)
	check(t, pool.Close())
	transport := newTransport(newTunnels(t.Context(), "own", pool), hclog.NewNullLogger())
	if _, err := transport.AppendEntriesPipeline("other", "other"); !errors.Is(err, raft.ErrPipelineReplicationNotSupported) {
		t.Errorf("asking for a pipeline gives %v", err)
	}
	check(t, transport.Close())
}
