package resilience

import (
	"errors"
	"time"

	"github.com/sony/gobreaker/v2"
)

// A BreakerState is the state of a source's circuit breaker.
type BreakerState string

// The states of the breaker. A disabled breaker is always closed.
const (
	BreakerClosed   BreakerState = "closed"
	BreakerOpen     BreakerState = "open"
	BreakerHalfOpen BreakerState = "half-open"
)

// A verdict is what the breaker makes of an attempt or a call.
type verdict uint8

const (
	excluded verdict = iota
	success
	failure
)

// What gobreaker is told for each verdict, and for a run of failed attempts.
var (
	errExcluded = errors.New("excluded")
	errFailure  = errors.New("failure")
	errStreak   = errors.New("too many failed attempts in a row")
	verdictErrs = [...]error{excluded: errExcluded, success: nil, failure: errFailure}
)

// A pass is the breaker's record of an attempt that it let through.
type pass struct {
	generation uint64
	probe      func(error) // reports to gobreaker, if the attempt is a probe
}

// A ruling is an attempt's verdict, ready to count as its call's.
type ruling struct {
	verdict    verdict
	generation uint64
}

// The breaker puts an exact window of the latest calls, and a run of failed
// attempts, behind gobreaker's state machine. The gate's mutex guards it.
//
// Errors return sooner than successes, so a window of attempts would fill with
// failures long before half of the calls had failed. It counts calls.
type breaker struct {
	machine *gobreaker.TwoStepCircuitBreaker[struct{}] // nil if disabled
	state   BreakerState
	// generation changes with the state. What was sent in another is not counted.
	generation uint64
	restUntil  moment
	probing    int // probes that have not been excluded
	window     window
	streak     streak

	probes, minCalls, percent, maxStreak int
	tripped                              bool
}

func newBreaker(s Settings, clock clock, changed func(BreakerState)) *breaker {
	b := &breaker{
		state: BreakerClosed, window: window{failed: make([]bool, *s.CircuitBreakerWindow)},
		probes: *s.CircuitBreakerProbes, minCalls: *s.CircuitBreakerMinCalls,
		percent: *s.CircuitBreakerFailurePercent, maxStreak: *s.CircuitBreakerFailedAttempts,
	}
	if !*s.CircuitBreakerEnabled {
		return b
	}
	rest := millis(s.CircuitBreakerRestMs)
	b.machine = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		MaxRequests: uint32(b.probes),
		// gobreaker leaves the open state only strictly after its timeout.
		Timeout:      rest - time.Nanosecond,
		IsExcluded:   func(err error) bool { return errors.Is(err, errExcluded) },
		IsSuccessful: b.record,
		ReadyToTrip:  func(gobreaker.Counts) bool { return b.tripped },
		OnStateChange: func(_ string, _, to gobreaker.State) {
			b.state = BreakerState(to.String())
			b.generation++
			b.probing, b.tripped, b.streak = 0, false, streak{}
			b.window.clear()
			b.restUntil = clock.now() + rest
			changed(b.state)
		},
	})
	return b
}

// record is gobreaker's IsSuccessful. ReadyToTrip is asked only after a failure,
// so a success that brings the window to its minimum must pass for one.
func (b *breaker) record(err error) bool {
	if b.state != BreakerClosed {
		return err == nil
	}
	w := &b.window
	w.add(err != nil)
	b.tripped = errors.Is(err, errStreak) || w.calls >= b.minCalls && w.failures*100 >= w.calls*b.percent
	return err == nil && !b.tripped
}

// current returns the state, after ending a rest that is over.
func (b *breaker) current() BreakerState {
	if b.state == BreakerOpen {
		b.machine.State()
	}
	return b.state
}

func (b *breaker) admits() bool {
	state := b.current()
	return state == BreakerClosed || state == BreakerHalfOpen && b.probing < b.probes
}

// admit must follow a true admits, and be followed by attempted.
func (b *breaker) admit(seq uint64) pass {
	p := pass{generation: b.generation}
	if b.state == BreakerHalfOpen {
		p.probe, _ = b.machine.Allow()
		b.probing++
	} else if b.machine != nil {
		b.streak.sent(seq)
	}
	return p
}

// attempted takes the verdict of an attempt, and returns what to pass to called
// if that attempt proves to be its call's last.
func (b *breaker) attempted(p pass, seq uint64, v verdict) ruling {
	switch {
	case b.machine == nil || p.generation != b.generation:
	case p.probe != nil:
		if v == excluded {
			b.probing--
		}
		p.probe(verdictErrs[v])
	case b.streak.resolve(seq, v) >= b.maxStreak:
		b.tell(errStreak)
	default:
		return ruling{v, p.generation}
	}
	return ruling{}
}

func (b *breaker) called(r ruling) {
	// One more success changes nothing in a window that is full of them.
	redundant := r.verdict == success && b.window.failures == 0 && b.window.calls == len(b.window.failed)
	if r.verdict != excluded && r.generation == b.generation && !redundant {
		b.tell(verdictErrs[r.verdict])
	}
}

func (b *breaker) tell(outcome error) {
	if done, err := b.machine.Allow(); err == nil {
		done(outcome)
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
	w.calls = min(w.calls+1, len(w.failed))
	if w.next++; w.next == len(w.failed) {
		w.next = 0
	}
}

func (w *window) clear() {
	clear(w.failed)
	*w = window{failed: w.failed}
}
