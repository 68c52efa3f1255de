package resilience

import (
	"context"
	"time"
)

// A Snapshot is the state of a source at one instant.
type Snapshot struct {
	// Cap is MaxConcurrentRequests, and Limit the adaptive limit under it.
	Cap, Limit int
	// InFlight counts the data requests that hold a slot, Streams among them.
	InFlight, Streams int
	// Queued counts the calls that wait for their turn, not those in back-off.
	Queued int
	// Breaker is the breaker's state. BreakerUntil is the end of its rest, or zero.
	Breaker      BreakerState
	BreakerUntil time.Time
	// PausedUntil is the end of a pause or of a spent quota, or zero.
	PausedUntil time.Time
	Counters
}

// Counters are totals since the Transport was made.
type Counters struct {
	// Calls counts calls, health checks included.
	Calls uint64
	// Requests counts all that was let out: attempts, redirects and health checks.
	Requests uint64
	// Retries counts attempts after a call's first.
	Retries uint64
	// Strained counts data requests that met a 429, a 503 or a timeout.
	Strained uint64
	// Failed counts data requests that are failures by the breaker's rules.
	Failed uint64
	// Rejected counts requests that were refused a turn: by the breaker, a deadline
	// that could not be met, a stalled queue or Close.
	Rejected uint64
	// BreakerOpened counts the times that the breaker opened.
	BreakerOpened uint64
}

// Snapshot returns the present state of the source.
func (t *Transport) Snapshot() Snapshot {
	g := t.gate
	g.mu.Lock()
	defer g.unlock(context.Background())
	s := Snapshot{
		Cap: g.cap, Limit: g.limiter.limit,
		InFlight: g.active + len(g.streams), Streams: len(g.streams), Queued: g.queue.Len(),
		Breaker: g.breaker.current(), Counters: g.counters,
	}
	s.Calls = g.calls.Load()
	if s.Breaker == BreakerOpen {
		s.BreakerUntil = g.timeOf(g.breaker.restUntil)
	}
	if until := max(g.pacer.pausedUntil, g.pacer.quota.spentUntil()); until > g.now() {
		s.PausedUntil = g.timeOf(until)
	}
	return s
}
