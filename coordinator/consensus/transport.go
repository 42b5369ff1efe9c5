package consensus

import (
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// newTransport returns a transport without pipelining. Raft stops reading a pipeline's
// responses at the first refusal, and a send that is under way then blocks for good,
// which stops replication to that follower and hangs Shutdown.
func newTransport(streams raft.StreamLayer, logger hclog.Logger) *raft.NetworkTransport {
	return raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: streams, MaxPool: 3, MaxRPCsInFlight: 1, Timeout: networkTimeout, Logger: logger,
	})
}
