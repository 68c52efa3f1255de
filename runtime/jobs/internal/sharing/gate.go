package sharing

import (
	"fmt"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A gate hands the node's share of one source to the clients in this process, which take turns.
// It exists while the source is in use. The node's mutex guards it.
type gate struct {
	node        *Node
	address, id string
	syncs       chan struct{}

	// share is what the node may use. It is never more than its claim in the store holds.
	share share
	lease lease
	// cluster is the limits of the cluster and nodes is its size, as last read.
	cluster    cluster.Limits
	nodes      int
	storeError error

	queue    []waiter
	inFlight map[*slot]bool
	streams  int
	// used is when a client with each of these limits last used the gate.
	used map[cluster.Limits]time.Time
	// peak and earlierPeak are the highest demands since peakSince, and in the period before that.
	peak, earlierPeak int
	peakSince         time.Time

	// lastSent is when the last request started, and rateFreeAt is when it has used up its part of
	// the rate. notBefore is when the parts that came from other nodes may be used.
	lastSent, rateFreeAt, notBefore time.Time

	pause, unsavedPause cluster.Pause
	syncState
}

// A waiter is a client in the queue, with the number of requests that it is ready to send.
type waiter struct {
	client *cluster.Client
	ready  int
}

func newGate(n *Node, address string) *gate {
	return &gate{
		node: n, address: address, id: store.NewID(), syncs: make(chan struct{}, 1),
		inFlight: map[*slot]bool{}, used: map[cluster.Limits]time.Time{},
	}
}

func (g *gate) take(c *cluster.Client, ready int, now time.Time) (cluster.Slot, cluster.Wait) {
	if c.Pause != g.pause && g.pause.Until.After(now) {
		c.Pause = g.pause
		return nil, cluster.Wait{Pause: g.pause}
	}
	place := slices.IndexFunc(g.queue, func(w waiter) bool { return w.client == c })
	isNew := place < 0
	if isNew {
		place, g.queue = len(g.queue), append(g.queue, waiter{client: c})
	}
	g.queue[place].ready = ready
	g.recordUse(c, now)

	if place > 0 || !g.hasFreeSlot(now) {
		if isNew && g.claimed.Wanted <= len(g.inFlight) && (g.nodes > 1 || g.share.Slots == 0) {
			g.requestSync() // the other nodes do not know yet that this one needs more
		}
		if isNew {
			g.wakeClients(now)
		}
		return nil, cluster.Wait{}
	}
	if at := later(g.rateFreeAt, g.notBefore); at.After(now) {
		return nil, cluster.Wait{Until: at}
	}
	s := &slot{gate: g, client: c}
	g.inFlight[s] = true
	g.lastSent, g.rateFreeAt = now, now.Add(max(intervalOf(g.cluster.Interval, g.share.RateParts), g.ownLimits().Interval))
	g.dequeue(c)
	g.wakeClients(now)
	return s, cluster.Wait{}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (g *gate) dequeue(c *cluster.Client) {
	g.queue = slices.DeleteFunc(g.queue, func(w waiter) bool { return w.client == c })
}

// slots applies the limits of a new client before the store has heard of them.
func (g *gate) slots() int { return min(g.share.Slots, g.ownLimits().MaxConcurrent) }

func (g *gate) hasFreeSlot(now time.Time) bool {
	return len(g.inFlight) < g.slots() && (g.cluster.Interval == 0 || g.share.RateParts > 0) && g.leaseAllowsSending(now)
}

func (g *gate) blockedByStreams() bool {
	return len(g.queue) > 0 && g.streams > 0 && g.streams >= g.slots()
}

// wakeClients wakes the client that may send next, or those that must read their streams ahead.
func (g *gate) wakeClients(now time.Time) {
	if len(g.queue) > 0 && g.hasFreeSlot(now) {
		go g.queue[0].client.Wake()
	} else if g.blockedByStreams() {
		for s := range g.inFlight {
			go s.client.Wake()
		}
	}
}

// extendPause reports whether the pause became longer.
func (g *gate) extendPause(p cluster.Pause) bool {
	if !p.Until.After(g.pause.Until) {
		return false
	}
	g.pause = cluster.Pause{Until: p.Until, Requested: later(g.pause.Requested, p.Requested)}
	g.wakeQueue()
	return true
}

func (g *gate) wakeQueue() {
	for _, w := range g.queue {
		go w.client.Wake()
	}
}

func (g *gate) recordUse(c *cluster.Client, now time.Time) {
	g.used[c.Limits], g.peak = now, max(g.peak, g.demand())
}

// ownLimits returns the lowest limits of the clients that use the gate.
func (g *gate) ownLimits() (l cluster.Limits) {
	for limits := range g.used {
		l = lowest(l, limits)
	}
	return l
}

// forgetIdleClients leaves g.used empty if the node has no more use for its claim.
func (g *gate) forgetIdleClients(now time.Time) {
	for _, w := range g.queue {
		g.used[w.client.Limits] = now
	}
	for s := range g.inFlight {
		g.used[s.client.Limits] = now
	}
	for limits, at := range g.used {
		if now.Sub(at) > g.node.idle+limits.Interval {
			delete(g.used, limits)
		}
	}
}

func (g *gate) demand() int {
	demand := len(g.inFlight)
	for _, w := range g.queue {
		demand += w.ready
	}
	return demand
}

// wanted returns the highest recent demand, so that a share does not move between two calls of a job.
func (g *gate) wanted(now time.Time) int {
	if now.Sub(g.peakSince) >= g.node.poll {
		g.earlierPeak, g.peak, g.peakSince = g.peak, g.demand(), now
	}
	wanted := max(g.peak, g.earlierPeak)
	if g.cluster.Interval > 0 && now.Before(g.lastSent.Add(g.cluster.Interval+g.node.poll)) {
		wanted = max(wanted, g.streams+1) // a client's own rate limit keeps its next request from the queue
	}
	return wanted
}

func (g *gate) explain(now time.Time) string {
	switch {
	case g.leaseAllowsSending(now) && g.nodes > 1:
		return fmt.Sprintf("%d nodes share %s", g.nodes, g.describeLimit())
	case g.leaseAllowsSending(now):
		return "the clients of this node share " + g.describeLimit()
	case g.storeError != nil:
		return "the job store failed: " + g.storeError.Error()
	}
	return "the job store has not responded"
}

func (g *gate) describeLimit() string {
	limits := lowest(g.cluster, g.ownLimits())
	if limits.Interval > 0 && len(g.inFlight) < g.slots() {
		return fmt.Sprintf("%.4g requests a second (RequestsPerSecond)", 1/limits.Interval.Seconds())
	}
	return fmt.Sprintf("a cap of %d (MaxConcurrentRequests)", limits.MaxConcurrent)
}
