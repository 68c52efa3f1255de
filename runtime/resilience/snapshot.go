package resilience

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Snapshot is the state of a source at one instant.
type Snapshot struct {
	// Cap is MaxConcurrentRequests, and Limit the adaptive limit under it.
	Cap, Limit int
	// InFlight counts the data requests that hold a slot. It includes Streams.
	InFlight, Streams int
	// Queued counts the calls that wait for a slot. It excludes calls in back-off.
	Queued int
	// Breaker is the breaker's state. While it is open, BreakerUntil is when probes start.
	Breaker      BreakerState
	BreakerUntil time.Time
	// PausedUntil is the end of a pause or of an exhausted quota, or zero.
	PausedUntil time.Time
	// Unrecorded counts the requests that could not be written to Record.File.
	Unrecorded uint64
	Counters
}

// A BreakerState is the state of a source's circuit breaker.
type BreakerState string

// The states of the breaker. A disabled breaker is always closed.
const (
	BreakerClosed   BreakerState = "closed"
	BreakerOpen     BreakerState = "open"
	BreakerHalfOpen BreakerState = "half-open"
)

// Counters are totals since the Transport was made.
type Counters struct {
	// Calls counts calls, health checks included.
	Calls uint64
	// Requests counts every request sent: attempts, redirects and health checks.
	Requests uint64
	// Retries counts attempts after a call's first.
	Retries uint64
	// Strained counts data requests that got a 429, a 503 or a timeout.
	Strained uint64
	// Failed counts data requests that are failures by the breaker's rules.
	Failed uint64
	// Rejected counts requests that were not sent because of the breaker, a deadline
	// that could not be met, a stalled queue or Close.
	Rejected uint64
	// BreakerOpened counts the times that the breaker opened.
	BreakerOpened uint64
}

// Snapshot returns the present state of the source.
func (t *Transport) Snapshot() Snapshot {
	s := t.admission.Stats()
	s.Calls = t.calls.Load()
	var unrecorded uint64
	if t.recorder != nil {
		unrecorded = t.recorder.Lost()
	}
	return Snapshot{
		Cap: s.MaxConcurrent, Limit: s.Limit, InFlight: s.InFlight, Streams: s.Streams, Queued: s.Queued, Unrecorded: unrecorded,
		Breaker: BreakerState(s.Breaker), BreakerUntil: s.BreakerUntil, PausedUntil: s.PausedUntil, Counters: Counters(s.Counters),
	}
}

// A Failure is a request that got no response, or a status from 400 up. It holds no
// URL, header or body.
type Failure struct {
	At        time.Time
	Operation string
	// StatusCode is zero without a response, and Err is nil if the status alone is the failure.
	StatusCode int
	Err        error
}

// Summary describes the failure in one line, as in "ListTags: 502 Bad Gateway".
func (f Failure) Summary() string {
	var parts []string
	if f.Operation != "" {
		parts = append(parts, f.Operation)
	}
	if f.StatusCode != 0 {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(f.StatusCode, " ", http.StatusText(f.StatusCode))))
	}
	if f.Err != nil {
		parts = append(parts, f.Err.Error())
	}
	return strings.Join(parts, ": ")
}

const failuresKept = 10

// recentFailures holds the latest failures, newest first.
type recentFailures struct {
	mu     sync.Mutex
	latest []Failure
}

func (r *recentFailures) add(f Failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = slices.Insert(r.latest[:min(len(r.latest), failuresKept-1)], 0, f)
}

// RecentFailures returns the last ten requests that failed, newest first. Requests that
// the caller cancelled, and the challenges of an auth handshake, are left out.
func (t *Transport) RecentFailures() []Failure {
	t.failures.mu.Lock()
	defer t.failures.mu.Unlock()
	return slices.Clone(t.failures.latest)
}
