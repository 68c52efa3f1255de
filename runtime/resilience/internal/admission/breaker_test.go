package admission

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// A modelBreaker keeps the whole history, and works each rule out from it.
type modelBreaker struct {
	state     gobreaker.State
	period    int
	restUntil time.Time
	attempts  []*modelAttempt // of this period, in the order sent
	calls     []result
}

type modelAttempt struct {
	period int
	done   bool
	result result
}

func (m *modelBreaker) become(state gobreaker.State) {
	*m = modelBreaker{state: state, period: m.period + 1, restUntil: time.Now().Add(30 * time.Second)}
}

func (m *modelBreaker) count(match func(*modelAttempt) bool) int {
	return len(slices.DeleteFunc(slices.Clone(m.attempts), func(a *modelAttempt) bool { return !match(a) }))
}

func (m *modelBreaker) admits() bool {
	if m.state == gobreaker.StateOpen && !time.Now().Before(m.restUntil) {
		m.become(gobreaker.StateHalfOpen)
	}
	probes := m.count(func(a *modelAttempt) bool { return !a.done || a.result != excluded })
	return m.state == gobreaker.StateClosed || m.state == gobreaker.StateHalfOpen && probes < 3
}

func (m *modelBreaker) finish(a *modelAttempt, v result, final bool) {
	a.done, a.result = true, v
	switch {
	case a.period != m.period:
	case m.state == gobreaker.StateHalfOpen && v == failure:
		m.become(gobreaker.StateOpen)
	case m.state == gobreaker.StateHalfOpen:
		if m.count(func(a *modelAttempt) bool { return a.result == success }) == 3 {
			m.become(gobreaker.StateClosed)
		}
	default:
		if final && v != excluded {
			m.calls = append(m.calls, v)
		}
		if m.tooManyFailures() {
			m.become(gobreaker.StateOpen)
		}
	}
}

func (m *modelBreaker) tooManyFailures() bool {
	run := 0
	for _, a := range m.attempts {
		if !a.done || a.result == success {
			run = 0
		} else if a.result == failure {
			if run++; run == 20 {
				return true
			}
		}
	}
	last := m.calls[max(0, len(m.calls)-20):]
	failures := slices.DeleteFunc(slices.Clone(last), func(v result) bool { return v != failure })
	return len(last) >= 10 && 2*len(failures) >= len(last)
}

func TestBreakerAgreesWithItsModel(t *testing.T) {
	type sentAttempt struct {
		permit permit
		seq    uint64
		model  *modelAttempt
	}
	cfg := BreakerConfig{Enabled: true, FailurePercent: 50, Window: 20, MinCalls: 10, FailedAttempts: 20, Probes: 3, Rest: 30 * time.Second}
	changes := map[gobreaker.State]int{}
	for seed := range uint64(150) {
		synctest.Test(t, func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			b := newBreaker(cfg, clock.Start(), func(to gobreaker.State) { changes[to]++ })
			m := &modelBreaker{state: gobreaker.StateClosed}
			failShare, finalShare := 0.3+0.7*r.Float64(), r.Float64()*r.Float64()
			var inFlight []sentAttempt
			for step := range uint64(600) {
				admits := m.admits()
				if b.allows() != admits || b.State() != m.state {
					t.Fatalf("seed %d, step %d: the breaker is %s, the model %s and admits: %v", seed, step, b.State(), m.state, admits)
				}
				switch action := r.IntN(10); {
				case action < 5 && admits:
					a := &modelAttempt{period: m.period}
					m.attempts, inFlight = append(m.attempts, a), append(inFlight, sentAttempt{b.allow(step), step, a})
				case action < 9 && len(inFlight) > 0:
					i := r.IntN(len(inFlight))
					f, v, final := inFlight[i], success, r.Float64() < finalShare
					inFlight = slices.Delete(inFlight, i, i+1)
					if r.IntN(8) == 0 {
						v = excluded
					} else if r.Float64() < failShare {
						v = failure
					}
					if call := b.countAttempt(f.permit, f.seq, v); final {
						call.count()
					}
					m.finish(f.model, v, final)
				default:
					time.Sleep(time.Duration(r.IntN(3)) * 5 * time.Second)
				}
			}
		})
	}
	if min(changes[gobreaker.StateOpen], changes[gobreaker.StateHalfOpen], changes[gobreaker.StateClosed]) < 50 {
		t.Errorf("the sequences reach too few states: %v", changes)
	}
}
