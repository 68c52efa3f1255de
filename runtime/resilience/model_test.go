package resilience

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func resolved(t *testing.T, s Settings) Settings {
	t.Helper()
	s, err := s.resolve()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A modelBreaker keeps everything and works each rule out afresh.
type modelBreaker struct {
	state     BreakerState
	period    int
	restUntil time.Time
	attempts  []*modelAttempt // of this period, in the order sent
	calls     []verdict
}

type modelAttempt struct {
	period  int
	done    bool
	verdict verdict
}

func (m *modelBreaker) become(state BreakerState) {
	*m = modelBreaker{state: state, period: m.period + 1, restUntil: time.Now().Add(30 * time.Second)}
}

func (m *modelBreaker) count(match func(*modelAttempt) bool) int {
	return len(slices.DeleteFunc(slices.Clone(m.attempts), func(a *modelAttempt) bool { return !match(a) }))
}

func (m *modelBreaker) admits() bool {
	if m.state == BreakerOpen && !time.Now().Before(m.restUntil) {
		m.become(BreakerHalfOpen)
	}
	probes := m.count(func(a *modelAttempt) bool { return !a.done || a.verdict != excluded })
	return m.state == BreakerClosed || m.state == BreakerHalfOpen && probes < 3
}

func (m *modelBreaker) finish(a *modelAttempt, v verdict, final bool) {
	a.done, a.verdict = true, v
	switch {
	case a.period != m.period:
	case m.state == BreakerHalfOpen && v == failure:
		m.become(BreakerOpen)
	case m.state == BreakerHalfOpen:
		if m.count(func(a *modelAttempt) bool { return a.verdict == success }) == 3 {
			m.become(BreakerClosed)
		}
	default:
		if final && v != excluded {
			m.calls = append(m.calls, v)
		}
		if m.tooManyFailures() {
			m.become(BreakerOpen)
		}
	}
}

func (m *modelBreaker) tooManyFailures() bool {
	run := 0
	for _, a := range m.attempts {
		if !a.done || a.verdict == success {
			run = 0
		} else if a.verdict == failure {
			if run++; run == 20 {
				return true
			}
		}
	}
	last := m.calls[max(0, len(m.calls)-20):]
	failures := slices.DeleteFunc(slices.Clone(last), func(v verdict) bool { return v != failure })
	return len(last) >= 10 && 2*len(failures) >= len(last)
}

func TestBreakerAgreesWithItsModel(t *testing.T) {
	type flying struct {
		pass  pass
		seq   uint64
		model *modelAttempt
	}
	changes := map[BreakerState]int{}
	for seed := range uint64(150) {
		synctest.Test(t, func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			b := newBreaker(resolved(t, Settings{}), clock{time.Now()}, func(to BreakerState) { changes[to]++ })
			m := &modelBreaker{state: BreakerClosed}
			failShare, finalShare := 0.3+0.7*r.Float64(), r.Float64()*r.Float64()
			var inFlight []flying
			for step := range uint64(600) {
				admits := m.admits()
				if b.admits() != admits || b.state != m.state {
					t.Fatalf("seed %d, step %d: the breaker is %s, the model %s and admits: %v", seed, step, b.state, m.state, admits)
				}
				switch action := r.IntN(10); {
				case action < 5 && admits:
					a := &modelAttempt{period: m.period}
					m.attempts, inFlight = append(m.attempts, a), append(inFlight, flying{b.admit(step), step, a})
				case action < 9 && len(inFlight) > 0:
					i := r.IntN(len(inFlight))
					f, v, final := inFlight[i], success, r.Float64() < finalShare
					inFlight = slices.Delete(inFlight, i, i+1)
					if r.IntN(8) == 0 {
						v = excluded
					} else if r.Float64() < failShare {
						v = failure
					}
					if ruling := b.attempted(f.pass, f.seq, v); final {
						b.called(ruling)
					}
					m.finish(f.model, v, final)
				default:
					time.Sleep(time.Duration(r.IntN(3)) * 5 * time.Second)
				}
			}
		})
	}
	if min(changes[BreakerOpen], changes[BreakerHalfOpen], changes[BreakerClosed]) < 50 {
		t.Errorf("the sequences reach too few states: %v", changes)
	}
}

// The model holds the promised rules, and leaves the pace of a rise to the limiter.
func TestLimiterAgreesWithItsModel(t *testing.T) {
	type flying struct {
		era  uint64
		cuts int
	}
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		ceiling := 1 + r.IntN(100)
		l := newLimiter(resolved(t, Settings{MaxConcurrentRequests: &ceiling}))
		limit, cuts, successes, strainShare := min(ceiling, 32), 0, 0, r.Float64()*r.Float64()/4
		var inFlight []flying
		for step := range 3000 {
			for len(inFlight) < limit {
				inFlight = append(inFlight, flying{l.era, cuts})
			}
			i := r.IntN(len(inFlight))
			f := inFlight[i]
			inFlight = slices.Delete(inFlight, i, i+1)
			if r.Float64() < strainShare {
				l.strained(f.era)
				if f.cuts == cuts && limit > 1 {
					limit, cuts, successes = limit/2, cuts+1, 0
				}
			} else if l.succeeded(f.era, false); f.cuts == cuts && limit < ceiling {
				successes++
				mayRise, mustRise := successes >= 2, successes > max(mostPatience, 16*(limit+1))
				if mustRise || mayRise && l.limit == limit+1 {
					limit, successes = limit+1, 0
				}
			}
			if l.limit != limit {
				t.Fatalf("seed %d, step %d: the limit is %d, the model's %d", seed, step, l.limit, limit)
			}
		}
	}
}

func TestLimitRisesSlowlyNearTheOneThatFailed(t *testing.T) {
	l := newLimiter(resolved(t, Settings{MaxConcurrentRequests: new(16)}))
	successesTo := func(limit int) (n int) {
		for ; l.limit < limit; n++ {
			l.succeeded(l.era, false)
		}
		return n
	}
	var lastSteps []int
	for range 3 {
		l.strained(l.era)
		approach, lastStep := successesTo(15), successesTo(16)
		if lastStep <= approach {
			t.Errorf("from 8 to 15 took %d successes, and to 16 only %d", approach, lastStep)
		}
		lastSteps = append(lastSteps, lastStep)
	}
	if lastSteps[1] <= lastSteps[0] || lastSteps[2] <= lastSteps[1] {
		t.Errorf("a limit that keeps failing was tried after %v successes", lastSteps)
	}
}

func FuzzHeadersNeverGiveANegativeOrEndlessWait(f *testing.F) {
	for _, seed := range []string{"5", "1.5", "1e400", "99999999999999999999", "1800000000000", "1, 2", "Sat, 01 Jan 9999 00:00:07 GMT", `"a";r=1;t=2`, "remaining=0, reset=3"} {
		f.Add(seed, seed)
		f.Add("0", seed)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		header := http.Header{"Ratelimit": {b}, "X-Ratelimit-Remaining": {a}, "X-Ratelimit-Reset": {b}, "Retry-After": {b}, "Date": {a}}
		wait, _ := readRetryAfter(header)
		q := readQuota(header)
		if min(wait, q.reset) < 0 || max(wait, q.reset) > never || q.remaining < 0 {
			t.Errorf("wait %v, quota %+v", wait, q)
		}
	})
}
