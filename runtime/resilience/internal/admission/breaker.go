package admission

import (
	"errors"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// BreakerConfig holds the CircuitBreaker settings of resilience.Settings.
type BreakerConfig struct {
	Enabled, Wait                                            bool
	FailurePercent, Window, MinCalls, FailedAttempts, Probes int
	Rest                                                     time.Duration
}

// A result is how an attempt or a call counts for the breaker.
type result uint8

const (
	excluded result = iota
	success
	failure
)

// gobreaker learns of each result through an error. The results of calls have errors of
// their own, because they also go into the window.
var (
	errExcluded      = errors.New("excluded")
	errFailed        = errors.New("a probe failed, or too many attempts in a row")
	errCallSucceeded = errors.New("a call succeeded")
	errCallFailed    = errors.New("a call failed")

	probeErrors = [...]error{excluded: errExcluded, success: nil, failure: errFailed}
	callErrors  = [...]error{excluded: errExcluded, success: errCallSucceeded, failure: errCallFailed}
)

// The breaker is gobreaker's state machine with two conditions for opening, which gobreaker's
// own counts cannot express: the share of failures in an exact window of the latest calls, and
// a streak of failed attempts. The Controller's mutex guards it.
//
// Errors return sooner than successes, so a window of attempts would fill with failures long
// before half of the calls had failed. The window counts calls.
type breaker struct {
	*gobreaker.TwoStepCircuitBreaker[struct{}]
	cfg       BreakerConfig
	changed   func(gobreaker.State)
	window    window
	streak    streak
	openUntil clock.Instant // for RetryAt and the alarm; gobreaker does not tell it
	closed    bool
}

func newBreaker(cfg BreakerConfig, clock clock.Clock, changed func(gobreaker.State)) *breaker {
	b := &breaker{cfg: cfg, changed: changed, closed: true, window: window{failed: make([]bool, cfg.Window)}}
	b.TwoStepCircuitBreaker = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		MaxRequests: uint32(cfg.Probes),
		// gobreaker leaves the open state only strictly after its timeout.
		Timeout:      cfg.Rest - time.Nanosecond,
		IsExcluded:   func(err error) bool { return errors.Is(err, errExcluded) },
		IsSuccessful: b.record,
		ReadyToTrip:  func(gobreaker.Counts) bool { return b.shouldOpen() },
		OnStateChange: func(_ string, _, to gobreaker.State) {
			b.window, b.streak, b.closed = window{failed: make([]bool, cfg.Window)}, streak{}, to == gobreaker.StateClosed
			if to == gobreaker.StateOpen {
				b.openUntil = clock.Now() + cfg.Rest
			}
			b.changed(to)
		},
	})
	return b
}

// record is gobreaker's IsSuccessful. gobreaker asks ReadyToTrip only after a failure, so a
// success that brings a failing window up to MinCalls must be reported as a failure.
func (b *breaker) record(err error) bool {
	if failed := errors.Is(err, errCallFailed); failed || errors.Is(err, errCallSucceeded) {
		b.window.add(failed)
		return !failed && !b.shouldOpen()
	}
	return err == nil
}

func (b *breaker) shouldOpen() bool {
	w := &b.window
	return b.cfg.Enabled && (b.streak.longest >= b.cfg.FailedAttempts ||
		w.calls >= b.cfg.MinCalls && w.failures*100 >= w.calls*b.cfg.FailurePercent)
}

// State spares a closed breaker gobreaker's lock and clock, since time alone never opens it.
func (b *breaker) State() gobreaker.State {
	if b.closed {
		return gobreaker.StateClosed
	}
	return b.TwoStepCircuitBreaker.State()
}

func (b *breaker) isOpen() bool { return b.State() == gobreaker.StateOpen }

// allows reports whether allow may be called. gobreaker cannot be asked without taking a permit.
func (b *breaker) allows() bool {
	if state := b.State(); state != gobreaker.StateHalfOpen {
		return state == gobreaker.StateClosed
	}
	counts := b.Counts()
	return int(counts.Requests-counts.TotalExclusions) < b.cfg.Probes
}

// A permit lets one attempt through.
type permit struct {
	// done reports to gobreaker, which ignores it if the state has changed since.
	done  func(error)
	probe bool
}

func (b *breaker) allow(seq uint64) permit {
	p := permit{probe: b.State() == gobreaker.StateHalfOpen}
	p.done, _ = b.Allow() // allows has been checked
	if !p.probe {
		b.streak.sent(seq)
	}
	return p
}

// countAttempt returns what is to be counted if the attempt turns out to be its call's last.
func (b *breaker) countAttempt(p permit, seq uint64, r result) CallResult {
	if p.probe {
		p.done(probeErrors[r])
		return CallResult{}
	}
	if b.streak.finished(seq, r); b.shouldOpen() {
		p.done(errFailed)
		return CallResult{}
	}
	return CallResult{p.done, r}
}

// A CallResult is the result of a call's latest attempt, not yet counted in the breaker's window.
type CallResult struct {
	done   func(error)
	result result
}

func (r CallResult) count() {
	if r.done != nil {
		r.done(callErrors[r.result])
	}
}

// A window is a ring of the latest calls.
type window struct {
	failed                []bool
	next, calls, failures int
}

func (w *window) add(failed bool) {
	if w.failed[w.next] {
		w.failures--
	}
	if failed {
		w.failures++
	}
	w.failed[w.next] = failed
	w.calls, w.next = min(w.calls+1, len(w.failed)), (w.next+1)%len(w.failed)
}
