package admission

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// A Stream is a response body that its caller is still reading, and that keeps its slot.
//
// A caller that makes another call inside a stream's loop waits for a slot. If streams hold
// every slot, nobody reads on and none is ever released. The cap is a promise to the source,
// so the way out is to read the streams ahead until one of them ends.
//
// The Controller calls these methods with its lock held, so they must not block.
type Stream interface {
	// StartReadAhead begins to read for as long as ContinueReadAhead returns true.
	StartReadAhead()
	// Activity returns when the caller last read and when data last arrived, and whether
	// the stream is known to end.
	Activity() (lastRead, lastArrival clock.Instant, finite bool)
	// ReadAheadError returns what keeps the stream from being read ahead, or nil.
	ReadAheadError() error
}

// If streams hold every slot and none of their callers reads for this long, those callers
// are probably the ones in the queue: a deadlock. A stream on which data still arrives gets
// longer, since it may yet end. Both grow in proportion to a StallTimeout above the usual one.
const (
	usualStallTimeout       = 10 * time.Minute
	idleDeadlockTimeout     = 30 * time.Second
	arrivingDeadlockTimeout = 2 * time.Minute
)

// OpenStream supplies the stream for which Release has kept a slot.
func (c *Controller) OpenStream(ctx context.Context, t *Ticket, s Stream) {
	c.mu.Lock()
	defer c.dispatchAndUnlock(ctx)
	t.stream = s
}

// CloseStream frees the slot of a stream.
func (c *Controller) CloseStream(t *Ticket) {
	c.mu.Lock()
	defer c.dispatchAndUnlock(context.Background())
	if t.HealthCheck {
		c.checkInFlight = false
		return
	}
	c.streams = slices.DeleteFunc(c.streams, func(open *Ticket) bool { return open == t })
	c.lastRelease = c.clock.Now()
	t.releaseSlot()
}

// ContinueReadAhead reports whether a request still waits for a stream to end. After it
// has returned false, the stream's StartReadAhead may be called again.
func (c *Controller) ContinueReadAhead(t *Ticket) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	t.readingAhead = c.blockedByStreams()
	return t.readingAhead
}

func (c *Controller) blockedByStreams() bool {
	if len(c.streams) == 0 {
		return false
	}
	shared := c.streams[len(c.streams)-1].Slot
	return c.queue.Len() > 0 && len(c.streams) >= c.cfg.MaxConcurrent || shared != nil && shared.Awaited()
}

func (c *Controller) startReadingAhead() {
	for _, t := range c.streams {
		if t.stream != nil && !t.readingAhead {
			t.readingAhead = true
			t.stream.StartReadAhead()
		}
	}
}

// refuseStalledWaiters refuses the requests that have waited behind open streams for too long.
func (c *Controller) refuseStalledWaiters(now clock.Instant) {
	for c.queue.Len() > 0 {
		first := c.queue.Front()
		since := max(first.Value.(*waiter).since, c.lastRelease)
		timeoutAt := since + c.cfg.StallTimeout
		if at := min(timeoutAt, c.deadlockAt(since)); at > now {
			c.alarm.FireBy(at, now)
			return
		}
		reason := fmt.Sprintf("no slot was released for %v (QueueStallTimeoutMs)", c.cfg.StallTimeout)
		if timeoutAt > now {
			reason = fmt.Sprintf("in %v no stream ended or was read by its caller, as when a call is made inside the loop of an endless stream",
				(now - since).Round(time.Second))
		}
		err := fmt.Errorf("%w: %s, and open streams hold %d of %d slots: %s; close them, or raise MaxConcurrentRequests",
			ErrQueueStalled, reason, len(c.streams), c.cfg.MaxConcurrent, c.describeStreams())
		c.refuseWaiter(&c.queue, first, &Refusal{Err: err})
	}
}

// deadlockAt returns when a wait that began at since counts as a deadlock, if nothing changes.
func (c *Controller) deadlockAt(since clock.Instant) (at clock.Instant) {
	if len(c.streams) < c.cfg.MaxConcurrent {
		return clock.Never
	}
	scale := max(1, float64(c.cfg.StallTimeout)/float64(usualStallTimeout))
	for _, t := range c.streams {
		if t.stream == nil {
			return clock.Never // OpenStream is about to dispatch again
		}
		lastRead, lastArrival, finite := t.stream.Activity()
		lastRead = max(lastRead, since)
		stuckAt := max(lastRead, lastArrival) + time.Duration(scale*float64(idleDeadlockTimeout))
		if !finite {
			stuckAt = min(stuckAt, lastRead+time.Duration(scale*float64(arrivingDeadlockTimeout)))
		}
		at = max(at, stuckAt)
	}
	return at
}

// describeStreams names the open streams, and what keeps any of them from being read ahead.
func (c *Controller) describeStreams() string {
	names := map[string]bool{}
	for _, t := range c.streams {
		name := cmp.Or(t.Operation, "unnamed")
		if t.stream != nil {
			if err := t.stream.ReadAheadError(); err != nil {
				name += fmt.Sprintf(" (%v)", err)
			}
		}
		names[name] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), ", ")
}
