package admission

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// A Controller admits the requests to one source. It is safe for concurrent use.
type Controller struct {
	cfg   Config
	clock clock.Clock
	// lastAttempts counts the retries, queued or in flight, that have no further retry left.
	lastAttempts atomic.Int64

	mu      sync.Mutex
	limiter limiter
	breaker *breaker
	pacer   pacer
	shared  shared

	seq              uint64    // of the last data request sent
	active           int       // data requests in flight, not counting streams
	streams          []*Ticket // held open by callers
	lastRelease      clock.Instant
	loneFailures     int // see shareBackoff
	checkInFlight    bool
	lastSentWasCheck bool

	queue, checkQueue list.List     // of *waiter: data requests, and health checks
	checkedUntil      clock.Instant // no waiter's deadline is before this instant
	alarm             clock.Alarm
	// backoffs ends, with a *Refusal as its cause, when the calls in back-off should give up.
	backoffs       context.Context
	cancelBackoffs context.CancelCauseFunc
	closed         bool

	lastFailure     string
	lastFailureTook time.Duration
	counters        Counters
	notifications   []func(context.Context) // to run when the mutex is released
}

// New returns a Controller with nothing in flight and a closed breaker.
func New(cfg Config) *Controller {
	c := &Controller{cfg: cfg, clock: cfg.Clock, limiter: newLimiter(cfg), pacer: newPacer(cfg)}
	c.breaker = newBreaker(cfg.Breaker, cfg.Clock, c.breakerChanged)
	c.backoffs, c.cancelBackoffs = context.WithCancelCause(context.Background())
	c.alarm.Fire = func() {
		c.mu.Lock()
		defer c.dispatchAndUnlock(context.Background())
		c.alarm.Stop()
	}
	return c
}

// dispatchAndUnlock ends every change of state, since any change may let a waiter go.
func (c *Controller) dispatchAndUnlock(ctx context.Context) {
	c.dispatch()
	if c.blockedByStreams() {
		c.startReadingAhead()
	}
	c.unlock(ctx)
}

func (c *Controller) unlock(ctx context.Context) {
	c.leaveNodeQueue()
	notifications := c.notifications
	c.notifications = nil
	c.mu.Unlock()
	for _, notify := range notifications {
		notify(ctx)
	}
}

func (c *Controller) notifyLater(notify func(context.Context)) {
	c.notifications = append(c.notifications, notify)
}

// Acquire waits until the request may be sent. Unless it refuses, Release or Withdraw must follow.
func (c *Controller) Acquire(ctx context.Context, t *Ticket) *Refusal {
	if ctx.Err() != nil {
		return &Refusal{Err: ContextError(ctx)}
	}
	c.mu.Lock()
	now := c.clock.Now()
	if !t.HealthCheck && !c.closed && c.queue.Len()+c.checkQueue.Len() == 0 && c.reserve(t, now) {
		c.admit(t, now)
		c.unlock(ctx)
		return nil
	}
	return c.waitAndUnlock(ctx, t, now)
}

func (c *Controller) maySend(now clock.Instant) bool {
	return c.hasFreeSlot() && c.pacer.readyAt(c.active) <= now
}

func (c *Controller) hasFreeSlot() bool {
	if c.loneFailures > maxLoneFailures && c.active > 0 {
		return false
	}
	return c.active < c.limiter.limit && c.active+len(c.streams) < c.cfg.MaxConcurrent && c.breaker.allows()
}

func (c *Controller) admit(t *Ticket, now clock.Instant) {
	t.SentAt = now
	c.pacer.useRateSlot(now)
	c.lastSentWasCheck = t.HealthCheck
	c.counters.Requests++
	if t.HealthCheck {
		c.checkInFlight = true
		return
	}
	if t.Retry {
		c.counters.Retries++
	}
	c.seq++
	t.seq, t.permit = c.seq, c.breaker.allow(c.seq)
	t.limitGeneration, t.limitCouldFall = c.limiter.generation, c.limiter.canFall()
	c.pacer.sent(t.seq, c.active, now)
	c.active++
}

// Withdraw takes back a request that was admitted and then not sent. The next request
// may use its place under the rate limit.
func (c *Controller) Withdraw(ctx context.Context, t *Ticket) {
	c.mu.Lock()
	c.counters.Requests--
	if t.Retry {
		c.counters.Retries--
	}
	c.pacer.returnRateSlot(t.SentAt)
	c.mu.Unlock()
	c.Release(ctx, t, Report{})
}

// Release records how a request ended and frees its slot. It does both in one step, so that
// no queued request is sent before the outcome has had its effect. Unless the report is
// final, the result is for GiveUp.
func (c *Controller) Release(ctx context.Context, t *Ticket, r Report) CallResult {
	c.mu.Lock()
	defer c.dispatchAndUnlock(ctx)
	if t.HealthCheck {
		c.checkInFlight = r.Streaming
		return CallResult{}
	}
	now := c.clock.Now()
	c.active--
	if r.Streaming {
		c.streams = append(c.streams, t)
	} else {
		c.lastRelease = now
	}
	c.adaptToLoad(t, &r, now)
	if !r.Streaming {
		t.releaseSlot()
	} else if t.Slot != nil {
		t.Slot.KeepForStream()
	}
	c.shareBackoff(&r, now)
	result := c.breaker.countAttempt(t.permit, t.seq, c.breakerResult(t, &r, now))
	if !r.Final {
		return result
	}
	result.count()
	return CallResult{}
}

// GiveUp counts a call in the breaker's window when the call drops the retry that it had planned.
func (c *Controller) GiveUp(ctx context.Context, result CallResult) {
	c.mu.Lock()
	defer c.dispatchAndUnlock(ctx)
	result.count()
}

// BeginLastAttempt keeps the concurrency limit from rising to the value that last caused overload,
// until end is called. That could cause a 429, which a call on its last attempt cannot retry.
func (c *Controller) BeginLastAttempt() (end func()) {
	c.lastAttempts.Add(1)
	return func() { c.lastAttempts.Add(-1) }
}

func (c *Controller) adaptToLoad(t *Ticket, r *Report, now clock.Instant) {
	c.pacer.quota.update(r.Quota, t.seq, c.seq, c.cfg.MaxPause, now)
	if r.Quota.Present {
		c.sharePause(c.pacer.quota.exhaustedUntil(), 0, now)
	}
	previous := c.limiter.limit
	switch r.Outcome {
	case Served:
		c.limiter.succeeded(t.limitGeneration, c.lastAttempts.Load() > 0)
		c.pacer.succeeded(t.seq)
	case Throttled, Unavailable, TimedOut:
		c.counters.Strained++
		c.limiter.overloaded(t.limitGeneration)
		if r.Paused || c.limiter.limit < previous {
			c.pacer.startSpacing(c.seq+1, now-t.SentAt)
		}
		if r.Paused {
			c.pacer.refused()
		} else if r.Outcome == Throttled && !t.limitCouldFall {
			// The 429 named no wait and the limit is at its lowest, so only a pause can slow down.
			c.pause(r.Backoff, now)
		}
	}
	if limit := c.limiter.limit; limit != previous {
		c.notifyLater(func(ctx context.Context) { c.cfg.OnLimit(ctx, previous, limit) })
	}
}

// maxLoneFailures is how many attempts in a row a source that is merely flaky may fail.
const maxLoneFailures = 4

// shareBackoff pauses the whole source, and then sends one request at a time, once several
// attempts in a row have failed with nothing else in flight. If each call backed off on its
// own, a steady flow of new calls would keep hitting the source until the breaker opened.
// This applies only under CircuitBreakerWait; other callers have asked for a quick failure.
func (c *Controller) shareBackoff(r *Report, now clock.Instant) {
	switch {
	case r.Outcome == Served:
		c.loneFailures = 0
	case c.cfg.Breaker.Wait && r.Backoff > 0 && c.active == 0 && r.Outcome != Throttled && !r.Paused:
		if c.loneFailures++; c.loneFailures > maxLoneFailures {
			c.pause(c.cfg.Backoff(c.loneFailures-maxLoneFailures+1), now)
		}
	}
}

// breakerResult treats a 503 as overload, and not as a failure, while the limit can still fall.
func (c *Controller) breakerResult(t *Ticket, r *Report, now clock.Instant) result {
	switch {
	case r.Outcome == Served:
		return success
	case r.Outcome == Ignored, r.Outcome == Throttled, r.Outcome == Unavailable && t.limitCouldFall:
		return excluded
	}
	c.lastFailure, c.lastFailureTook = r.Failure, now-t.SentAt
	c.counters.Failed++
	return failure
}

// Pause holds back all data requests for as long as the source has asked, up to MaxPause.
func (c *Controller) Pause(ctx context.Context, wait time.Duration, now clock.Instant) {
	c.mu.Lock()
	defer c.dispatchAndUnlock(ctx)
	c.pause(wait, now)
	c.sharePause(now+min(wait, c.cfg.MaxPause), now+wait, now)
}

func (c *Controller) pause(wait time.Duration, now clock.Instant) {
	if c.pacer.extendPause(wait, now) {
		left := c.pacer.pausedUntil - now
		c.notifyLater(func(ctx context.Context) { c.cfg.OnPause(ctx, left) })
	}
}

// CloseBreaker replaces a breaker that is not closed with a new one, since gobreaker cannot be reset.
func (c *Controller) CloseBreaker(ctx context.Context) {
	c.mu.Lock()
	defer c.dispatchAndUnlock(ctx)
	if old := c.breaker; old.State() != gobreaker.StateClosed {
		old.changed = func(gobreaker.State) {} // probes in flight still report to it
		c.breaker = newBreaker(c.cfg.Breaker, c.clock, c.breakerChanged)
		c.breakerChanged(gobreaker.StateClosed)
	}
}

// breakerChanged runs inside gobreaker's lock, so it must not ask for the breaker's state.
func (c *Controller) breakerChanged(state gobreaker.State) {
	var cause error
	if state == gobreaker.StateOpen {
		c.counters.BreakerOpened++
		// Space the probes out: if the source is still down, only the first one is sent.
		c.pacer.startSpacing(c.seq+1, c.lastFailureTook)
		refusal := c.breakerRefusal()
		if cause = refusal.Err; !c.cfg.Breaker.Wait && !c.closed {
			c.cancelBackoffs(refusal)
			c.backoffs, c.cancelBackoffs = context.WithCancelCause(context.Background())
		}
	}
	c.notifyLater(func(ctx context.Context) { c.cfg.OnBreaker(ctx, state.String(), cause) })
}

// Close refuses all waiting and later requests, and ends every back-off.
func (c *Controller) Close() {
	c.mu.Lock()
	defer c.dispatchAndUnlock(context.Background())
	c.closed = true
	c.alarm.Stop()
	c.cancelBackoffs(&Refusal{Err: ErrClosed})
}
