package sharing

import (
	"time"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
)

// A lease is this node's view of how long its claim is valid. It counts on the node's own clock from
// before the store's clock was read, so it ends early if the store is slow, and never late.
type lease struct {
	renewed time.Time // zero without a claim
	timer   *time.Timer
}

func (g *gate) leaseAllowsSending(now time.Time) bool {
	return now.Before(g.lease.renewed.Add(g.node.stopSending))
}

func (g *gate) renewLease(from time.Time) {
	g.stopLeaseTimer()
	g.lease.renewed = from
	g.lease.timer = time.AfterFunc(time.Until(from.Add(g.node.abort)), func() {
		g.node.mu.Lock()
		defer g.node.mu.Unlock()
		g.checkLease(time.Now())
	})
}

func (g *gate) stopLeaseTimer() {
	if g.lease.timer != nil {
		g.lease.timer.Stop()
	}
}

// checkLease does not rely on the timer, which may run late in a process that was frozen.
func (g *gate) checkLease(now time.Time) {
	if !now.Before(g.lease.renewed.Add(g.node.abort)) {
		g.loseLease()
	}
}

// loseLease aborts the requests in flight, whose slots other nodes may soon use.
func (g *gate) loseLease() {
	g.stopLeaseTimer()
	g.lease, g.share = lease{}, share{}
	for s := range g.inFlight {
		if s.expired = true; s.abort != nil {
			s.abort(cluster.ErrLeaseExpired)
		}
	}
}
