package sharing

import (
	"time"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
)

// A slot implements [cluster.Slot].
type slot struct {
	gate            *gate
	client          *cluster.Client
	abort           func(error)
	expired, stream bool
}

func (s *slot) Watch(abort func(error)) {
	g := s.gate
	g.node.mu.Lock()
	defer g.node.mu.Unlock()
	g.checkLease(time.Now())
	if s.abort = abort; s.expired {
		abort(cluster.ErrLeaseExpired)
	}
}

func (s *slot) KeepForStream() {
	g := s.gate
	g.node.mu.Lock()
	defer g.node.mu.Unlock()
	s.stream = true
	g.streams++
	g.wakeClients(time.Now())
}

func (s *slot) Awaited() bool {
	g := s.gate
	g.node.mu.Lock()
	defer g.node.mu.Unlock()
	return g.blockedByStreams()
}

func (s *slot) Release() {
	g, now := s.gate, time.Now()
	g.node.mu.Lock()
	defer g.node.mu.Unlock()
	g.recordUse(s.client, now)
	if delete(g.inFlight, s); s.stream {
		g.streams--
	}
	if len(g.inFlight) >= g.share.Slots {
		g.requestSync() // the slot is due to another node
	}
	g.wakeClients(now)
}

// unlimited is the slot of a node that has stopped.
type unlimited struct{}

func (unlimited) Watch(func(error)) {}
func (unlimited) KeepForStream()    {}
func (unlimited) Awaited() bool     { return false }
func (unlimited) Release()          {}
