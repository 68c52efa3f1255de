package admission

import (
	"context"
	"fmt"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// shared is a Controller's link to a cluster. A data request that the Controller's own limits allow
// must also get a slot from the node.
type shared struct {
	node   cluster.Node // nil outside a cluster
	client cluster.Client
	// waiting says that the Controller is in the node's queue, and waitUntil is its cluster.Wait.Until.
	waiting   bool
	waitUntil time.Time
}

// Join makes all later data requests count against the limits that a node shares. It has no effect
// while an earlier node is running.
func (c *Controller) Join(node cluster.Node, address func() string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := &c.shared; s.node == nil || s.node != node && s.node.Stopped() {
		*s = shared{node: node, client: cluster.Client{
			Address: address(), Limits: cluster.Limits{MaxConcurrent: c.cfg.MaxConcurrent, Interval: c.pacer.interval},
			Wake: func() {
				c.mu.Lock()
				c.dispatchAndUnlock(context.Background())
			},
		}}
	}
}

// reserve reports whether a data request may be sent now. If so, admit must follow.
func (c *Controller) reserve(t *Ticket, now clock.Instant) bool {
	s := &c.shared
	for c.maySend(now) {
		if s.node == nil {
			return true
		}
		var wait cluster.Wait
		t.Slot, wait = s.node.Take(&s.client, min(max(c.queue.Len(), 1), c.limiter.limit-c.active))
		if s.waiting, s.waitUntil = t.Slot == nil, wait.Until; wait.Pause.Until.IsZero() {
			return t.Slot != nil
		}
		c.pause(c.clock.InstantOf(wait.Pause.Until)-now, now)
		c.pacer.requestedUntil = max(c.pacer.requestedUntil, c.clock.InstantOf(wait.Pause.Requested))
	}
	return false
}

// leaveNodeQueue gives up the Controller's place once it has no request that it could send.
func (c *Controller) leaveNodeQueue() {
	if s := &c.shared; s.waiting && (c.queue.Len() == 0 || !c.maySend(c.clock.Now())) {
		s.waiting = false
		s.node.Leave(&s.client)
	}
}

// sharePause tells the cluster of a pause or an exhausted quota, if it is not over yet.
func (c *Controller) sharePause(until, requested, now clock.Instant) {
	if s := &c.shared; s.node != nil && until > now {
		s.node.Pause(&s.client, cluster.Pause{Until: c.clock.TimeOf(until), Requested: c.clock.TimeOf(requested)})
	}
}

// awaitSharedSlot sets the alarm for the shared rate, or refuses the requests that have waited for
// a slot for too long.
func (c *Controller) awaitSharedSlot(now clock.Instant) {
	if until := c.shared.waitUntil; !until.IsZero() {
		c.alarm.FireBy(c.clock.InstantOf(until), now)
		return
	}
	for first := c.queue.Front(); first != nil; first = c.queue.Front() {
		if at := max(first.Value.(*waiter).since, c.lastRelease) + c.cfg.StallTimeout; at > now {
			c.alarm.FireBy(at, now)
			return
		}
		err := fmt.Errorf("%w: no slot was released for %v (QueueStallTimeoutMs)", ErrQueueStalled, c.cfg.StallTimeout)
		c.refuseWaiter(&c.queue, first, &Refusal{Err: c.explainSharedWait(err)})
	}
}

// explainSharedWait adds to the error that ends a wait, if the cluster was the cause of the wait.
func (c *Controller) explainSharedWait(err error) error {
	if s := &c.shared; s.waiting {
		return fmt.Errorf("%w, while %s", err, s.node.Explain(&s.client))
	}
	return err
}

// SharedWait says why the cluster holds the queue up, or returns "" if it does not.
func (c *Controller) SharedWait() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := &c.shared; s.waiting {
		return s.node.Explain(&s.client)
	}
	return ""
}

func (t *Ticket) releaseSlot() {
	if t.Slot != nil {
		t.Slot.Release()
	}
}
