package shuffle

import (
	"sync"
	"time"

	"github.com/spillway-sql/spillway/rpc"
)

const (
	pulseInterval = time.Second
	// maxPulses lets a reader give up on a worker whose disk hangs.
	maxPulses = 60
)

// sender is the serving end of a fetch. While it waits for memory or disk it
// sends empty messages, so that the reader can tell that from a hung worker.
type sender struct {
	stream rpc.Shuffle_FetchServer
	mu     sync.Mutex
	timer  *time.Timer
	// pulses counts the empty messages since the last rows.
	pulses int
}

func newSender(stream rpc.Shuffle_FetchServer) *sender {
	s := &sender{stream: stream}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(pulseInterval, s.pulse)
	return s
}

func (s *sender) pulse() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pulses++; s.pulses <= maxPulses && s.stream.SendMsg(rpc.OutgoingBlocks(nil)) == nil {
		s.timer.Reset(pulseInterval)
	}
}

func (s *sender) send(blocks []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulses = 0
	return s.stream.SendMsg(rpc.OutgoingBlocks(blocks))
}

// stop must be called before the stream's handler returns.
func (s *sender) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulses = maxPulses
	s.timer.Stop()
}
