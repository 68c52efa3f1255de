// Package admission decides when a request to one source may be sent. A [Controller] holds
// everything that the callers of that source share:
//
//   - queue.go: the requests that wait, first come, first served
//   - limiter.go: how many may be in flight, which adapts to overload
//   - pacer.go and quota.go: the request rate, pauses, and the source's published quota
//   - breaker.go: the circuit breaker
//   - streams.go: open streams, which keep their slots
//   - cluster.go: the share of the limits that a node of a cluster has
//
// A request is admitted only at an instant when all of these allow it, so none of them can
// have changed during a wait for another. The package knows nothing of HTTP, and imports
// only packages clock and cluster of this module.
package admission

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// Config holds the limits of a source. resilience.Settings documents each of them.
type Config struct {
	Clock clock.Clock
	// The concurrency limit starts at StartLimit, and stays between MinLimit and MaxConcurrent.
	MaxConcurrent, StartLimit, MinLimit int
	RequestsPerSecond                   float64
	MaxPause, MaxSpacing, StallTimeout  time.Duration
	Backoff                             func(attempt int) time.Duration
	Breaker                             BreakerConfig

	// These report changes. They are called with no lock held.
	OnLimit   func(ctx context.Context, previous, limit int)
	OnPause   func(ctx context.Context, pause time.Duration)
	OnBreaker func(ctx context.Context, state string, cause error)
}

// A Ticket identifies one request to the Controller, from Acquire to Release.
type Ticket struct {
	Operation          string
	HealthCheck, Retry bool
	// Priority puts a request that has waited once already ahead of those that have not.
	Priority bool
	// SentAt is set when the request is admitted.
	SentAt clock.Instant
	// Slot is set when a data request is admitted in a cluster.
	Slot cluster.Slot

	seq             uint64 // counts the data requests in the order sent
	limitGeneration uint64
	limitCouldFall  bool
	permit          permit
	stream          Stream
	readingAhead    bool
}

// An Outcome is what the end of a request says about the state of the source.
type Outcome uint8

// The outcomes.
const (
	Ignored     Outcome = iota // it says nothing: a cancellation, a local error, a redirect, a 408
	Served                     // a success or a client error
	Throttled                  // a 429
	Unavailable                // a 503
	TimedOut
	Failed
)

// A Report tells the Controller how a request ended. The zero Report only frees the slot.
type Report struct {
	Outcome Outcome
	// Failure describes an Outcome that may count against the breaker.
	Failure string
	Quota   QuotaReport
	// Paused says that the response asked for a pause, which has been passed to Pause.
	Paused bool
	// Streaming keeps the slot until CloseStream.
	Streaming bool
	// Final says that the call ends with this request.
	Final bool
	// Backoff is the call's delay before its next attempt, or zero if there is none.
	Backoff time.Duration
}

// The reasons for a Refusal, beside the context's. Package resilience exports them.
var (
	ErrCircuitOpen  = errors.New("circuit breaker is open")
	ErrClosed       = errors.New("source is closed")
	ErrQueueStalled = errors.New("queue is stalled")
)

// A Refusal says why a request is not sent.
type Refusal struct {
	Err error
	// RetryAt is when the request could be sent, or zero if that is unknown.
	RetryAt time.Time
	// PastDeadline says that the only reason is a wait that would outlast the context.
	PastDeadline bool
}

func (r *Refusal) Error() string { return r.Err.Error() }

// ContextError returns the error of a finished context together with its cause.
func ContextError(ctx context.Context) error {
	err, cause := ctx.Err(), context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}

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
