package admission

import (
	"container/list"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// A waiter is a request in one of the two queues.
type waiter struct {
	ticket          *Ticket
	since, deadline clock.Instant
	decided         chan struct{} // closed when the request is admitted or refused
	refusal         *Refusal
}

// waitAndUnlock queues a request, and returns when it is admitted or refused.
func (c *Controller) waitAndUnlock(ctx context.Context, t *Ticket, now clock.Instant) *Refusal {
	w := &waiter{ticket: t, since: now, deadline: c.deadlineOf(ctx), decided: make(chan struct{})}
	queue, sendAt := &c.checkQueue, c.pacer.nextRateSlot
	if !t.HealthCheck {
		queue, sendAt = &c.queue, max(c.earliestSend(), now)
		if !t.Priority {
			// Under a rate limit, each request ahead in the queue takes one interval.
			sendAt += time.Duration(min(float64(c.queue.Len())*float64(c.pacer.interval), float64(clock.Never)))
		}
	}
	if refusal := c.reasonNotToWait(t.HealthCheck, sendAt, w.deadline); refusal != nil {
		c.counters.Rejected++
		c.unlock(ctx)
		return refusal
	}
	element := enqueue(queue, w)
	c.dispatchAndUnlock(ctx)

	select {
	case <-w.decided:
		return w.refusal
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.dispatchAndUnlock(ctx)
	select {
	case <-w.decided:
		// If the request was admitted meanwhile, the caller sees the context and sends nothing.
		return w.refusal
	default:
		queue.Remove(element)
		if t.HealthCheck {
			return &Refusal{Err: ContextError(ctx)}
		}
		return &Refusal{Err: c.explainSharedWait(ContextError(ctx))}
	}
}

func enqueue(queue *list.List, w *waiter) *list.Element {
	for other := queue.Front(); w.ticket.Priority && other != nil; other = other.Next() {
		if !other.Value.(*waiter).ticket.Priority {
			return queue.InsertBefore(w, other)
		}
	}
	return queue.PushBack(w)
}

func (c *Controller) deadlineOf(ctx context.Context) clock.Instant {
	if deadline, ok := ctx.Deadline(); ok {
		return c.clock.InstantOf(deadline)
	}
	return math.MaxInt64
}

// earliestSend returns an instant before which no data request will be sent.
func (c *Controller) earliestSend() clock.Instant {
	if c.breaker.isOpen() {
		return max(c.pacer.earliestSend(), c.breaker.openUntil)
	}
	return c.pacer.earliestSend()
}

// CheckRetry refuses a retry that could not be sent after its delay. The context that it
// returns ends, with a *Refusal as its cause, if the wait becomes pointless later.
func (c *Controller) CheckRetry(ctx context.Context, delay time.Duration) (context.Context, *Refusal) {
	c.mu.Lock()
	defer c.unlock(ctx)
	return c.backoffs, c.reasonNotToWait(false, max(c.earliestSend(), c.clock.Now()+delay), c.deadlineOf(ctx))
}

// reasonNotToWait returns nil if a request should wait until sendAt.
func (c *Controller) reasonNotToWait(healthCheck bool, sendAt, deadline clock.Instant) *Refusal {
	switch {
	case c.closed:
		return &Refusal{Err: ErrClosed}
	case !healthCheck && !c.cfg.Breaker.Wait && !c.breaker.allows():
		return c.breakerRefusal()
	case sendAt >= deadline:
		return c.deadlineRefusal(healthCheck, sendAt)
	}
	return nil
}

func (c *Controller) breakerRefusal() *Refusal {
	retryAt := c.breaker.openUntil
	if now := c.clock.Now(); retryAt <= now {
		retryAt = now + time.Second // it is half-open, and its probes are in flight
	}
	return &Refusal{Err: fmt.Errorf("%w (last failure: %s)", ErrCircuitOpen, c.lastFailure), RetryAt: c.clock.TimeOf(retryAt)}
}

func (c *Controller) deadlineRefusal(healthCheck bool, sendAt clock.Instant) *Refusal {
	now := c.clock.Now()
	wait := max(sendAt-now, 0).Round(time.Millisecond)
	r := &Refusal{Err: fmt.Errorf("the source takes no request for another %v: %w", wait, context.DeadlineExceeded), PastDeadline: true}
	if healthCheck {
		return r
	}
	if c.breaker.isOpen() {
		r.Err = fmt.Errorf("%w; %w", c.breakerRefusal().Err, r.Err)
	}
	if at := c.earliestSend(); c.pacer.pausedUntil > now {
		r.RetryAt = c.clock.TimeOf(max(at, c.pacer.requestedUntil))
	} else if at > now {
		r.RetryAt = c.clock.TimeOf(at)
	}
	return r
}

// dispatch admits or refuses every waiter that it can. It sets the alarm for the next
// instant at which time alone will change what it can do.
func (c *Controller) dispatch() {
	if c.queue.Len()+c.checkQueue.Len() == 0 {
		return
	}
	if c.closed {
		closed := func(*waiter) *Refusal { return &Refusal{Err: ErrClosed} }
		c.refuseWaiters(&c.checkQueue, closed)
		c.refuseWaiters(&c.queue, closed)
		return
	}
	now := c.clock.Now()
	for queue := c.nextQueue(now); queue != nil; queue = c.nextQueue(now) {
		w := queue.Remove(queue.Front()).(*waiter)
		c.admit(w.ticket, now)
		close(w.decided)
	}
	if c.checkQueue.Len() > 0 && !c.checkInFlight {
		c.alarm.FireBy(c.pacer.nextRateSlot, now)
	}
	c.refuseHopelessWaiters(now)
	if c.queue.Len() == 0 {
		return
	}
	switch {
	case c.breaker.isOpen():
		c.alarm.FireBy(c.breaker.openUntil, now)
	case c.shared.waiting && c.maySend(now):
		c.awaitSharedSlot(now)
	case c.hasFreeSlot():
		c.alarm.FireBy(c.pacer.readyAt(c.active), now)
	case len(c.streams) > 0 && c.active+len(c.streams) >= c.cfg.MaxConcurrent:
		c.refuseStalledWaiters(now)
	}
}

// nextQueue returns the queue whose first waiter is to be admitted now, or nil. Under a rate limit
// health checks and data requests alternate, so that neither starves the other.
func (c *Controller) nextQueue(now clock.Instant) *list.List {
	check := c.checkQueue.Len() > 0 && !c.checkInFlight && c.pacer.nextRateSlot <= now
	switch {
	case c.queue.Len() > 0 && (!check || c.lastSentWasCheck) && c.reserve(c.queue.Front().Value.(*waiter).ticket, now):
		return &c.queue
	case check:
		return &c.checkQueue
	}
	return nil
}

// refuseHopelessWaiters runs through the queue if the breaker has opened, or if the wait has
// grown and may now pass a waiter's deadline.
func (c *Controller) refuseHopelessWaiters(now clock.Instant) {
	sendAt := c.earliestSend()
	if sendAt > max(c.checkedUntil, now) || !c.cfg.Breaker.Wait && !c.breaker.allows() {
		c.refuseWaiters(&c.queue, func(w *waiter) *Refusal { return c.reasonNotToWait(false, sendAt, w.deadline) })
	}
	c.checkedUntil = sendAt
}

func (c *Controller) refuseWaiters(queue *list.List, reason func(*waiter) *Refusal) {
	for element := queue.Front(); element != nil; {
		next := element.Next()
		if refusal := reason(element.Value.(*waiter)); refusal != nil {
			c.refuseWaiter(queue, element, refusal)
		}
		element = next
	}
}

func (c *Controller) refuseWaiter(queue *list.List, element *list.Element, refusal *Refusal) {
	w := queue.Remove(element).(*waiter)
	w.refusal = refusal
	c.counters.Rejected++
	close(w.decided)
}
