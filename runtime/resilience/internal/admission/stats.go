package admission

import (
	"context"
	"time"

	"github.com/sony/gobreaker/v2"
)

// Stats are the state of a Controller at one instant. resilience.Snapshot documents the fields.
type Stats struct {
	MaxConcurrent, Limit, InFlight, Streams, Queued int
	Breaker                                         string
	BreakerUntil, PausedUntil                       time.Time
	Counters
}

// Counters are totals. Calls is for package resilience to fill in, as only it sees calls.
type Counters struct {
	Calls, Requests, Retries, Strained, Failed, Rejected, BreakerOpened uint64
}

// Stats returns the current state.
func (c *Controller) Stats() Stats {
	c.mu.Lock()
	defer c.unlock(context.Background())
	state := c.breaker.State()
	s := Stats{
		Limit: c.limiter.limit, InFlight: c.active + len(c.streams), Streams: len(c.streams), Queued: c.queue.Len(),
		MaxConcurrent: c.cfg.MaxConcurrent, Breaker: state.String(), Counters: c.counters,
	}
	if state == gobreaker.StateOpen {
		s.BreakerUntil = c.clock.TimeOf(c.breaker.openUntil)
	}
	if until := max(c.pacer.pausedUntil, c.pacer.quota.exhaustedUntil()); until > c.clock.Now() {
		s.PausedUntil = c.clock.TimeOf(until)
	}
	return s
}
