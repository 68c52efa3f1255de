package resilience_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

const noRetries = `"MaxRetries":0`

func trip(f *fake) {
	f.switchTo(always(reply{status: 500}))
	for f.Snapshot().Breaker != resilience.BreakerOpen {
		f.get()
	}
}

func TestBreakerOpensAtHalfOfTheLastTwentyCalls(t *testing.T) {
	// Each pattern opens the breaker with its last call, and not before.
	for name, pattern := range map[string]string{
		"ten failures":                  "xxxxxxxxxx",
		"a tenth call that succeeds":    "xxxxx.....",
		"old successes leave":           strings.Repeat(".", 100) + "xxxxxxxxxx",
		"old failures leave":            "......xxxxx" + strings.Repeat(".", 15) + "xxxxxxxxxx",
		"client errors are no failures": "cccccccccccxxxxxxxxxx",
		"429s are not counted":          "xxxxxxxxxttttttttttttttttttttx",
	} {
		bubble(t, name, func(t *testing.T) {
			statuses := map[byte]int{'.': 200, 'x': 500, 'c': 404, 't': 429}
			f := newFake(t, noRetries, func(a arrival) reply { return reply{status: statuses[pattern[a.n]]} })
			for range pattern {
				time.Sleep(time.Hour) // the window is not one of time
				if e := f.get(); e.err != nil {
					t.Fatal(e.err)
				}
			}
			time.Sleep(time.Second)
			e := f.get()
			wantEnd(t, e, 0, resilience.ErrCircuitOpen)
			expect.ErrorSays(t, e.err, "500 Internal Server Error")
			expect.Equal(t, "RetryAt", time.Until(e.RetryAt), 29*time.Second)
			expect.Equal(t, "attempts", e.Attempts, 0)
			f.wantSeen(len(pattern))
		})
	}
}

func TestBreakerCountsCallsNotAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, func(a arrival) reply { return reply{status: []int{500, 500, 500, 200}[a.n%4]} })
		for range 50 {
			wantEnd(t, f.get(), 200)
		}
	})
}

func TestQuickErrorsAheadOfSlowSuccessesAreNoStreak(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":64, "AdaptiveConcurrency":false`, func(a arrival) reply {
			if a.n < 64 && a.n%2 == 0 {
				return reply{status: 500, after: 5 * ms}
			}
			return reply{status: 200, after: 100 * ms}
		})
		var calls []<-chan end
		for range 64 {
			calls = append(calls, begin(f.get))
		}
		for _, done := range calls {
			wantEnd(t, <-done, 200)
		}
	})
}

func TestTwentyFailedAttemptsInARowStopPendingRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":1`, always(reply{status: 500, after: ms}))
		answered := 0
		for _, e := range together(30, f.get) {
			wantEnd(t, e, e.Attempts*500, resilience.ErrCircuitOpen)
			answered += e.Attempts
		}
		expect.Equal(t, "calls that kept their response", answered, 20)
		expect.Equal(t, "time", time.Since(f.start), 20*ms)
		f.wantSeen(20)
	})
}

func TestCancellationsAreNotFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, always(reply{after: time.Hour}))
		for range 40 {
			wantEnd(t, f.getWithin(time.Second), 0, context.DeadlineExceeded)
		}
		f.wantSeen(40)
		expect.Equal(t, "limit", f.Snapshot().Limit, 4)
	})
}

func TestCallCutShortByItsDeadlineStillCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, always(reply{status: 500}))
		for range 15 {
			f.getWithin(100 * ms)
		}
		f.wantSeen(10)
	})
}

func Test503IsAFailureOnlyOnceTheLimitCannotFall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, noRetries+`, "MaxConcurrentRequests":8`, always(reply{status: 503}))
		for range 20 {
			f.get()
		}
		f.wantSeen(3 + 10)
	})
}

func TestThreeProbesCloseTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, noRetries, nil)
		trip(f)
		f.switchTo(always(reply{status: 200, after: time.Second}))
		time.Sleep(30*time.Second - time.Nanosecond)
		wantEnd(t, f.get(), 0, resilience.ErrCircuitOpen)
		time.Sleep(time.Nanosecond)
		probes := []<-chan end{begin(f.get), begin(f.get), begin(f.get)}
		wantEnd(t, f.get(), 0, resilience.ErrCircuitOpen)
		expect.Equal(t, "state", f.Snapshot().Breaker, resilience.BreakerHalfOpen)
		for _, probe := range probes {
			wantEnd(t, <-probe, 200)
		}
		expect.Equal(t, "state", f.Snapshot().Breaker, resilience.BreakerClosed)
		f.wantSeen(13)
		trip(f)
		f.wantSeen(13 + 10) // the window starts empty
	})
}

func TestFailedProbeIsOneAttemptAndRestsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, nil)
		trip(f)
		before := len(f.seen())
		time.Sleep(30 * time.Second)
		e := f.get()
		wantEnd(t, e, 500, resilience.ErrCircuitOpen)
		expect.Equal(t, "RetryAt", time.Until(e.RetryAt), 30*time.Second)
		f.wantSeen(before + 1)
	})
}

func TestCancelledProbeGivesUpItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, noRetries, nil)
		trip(f)
		time.Sleep(30 * time.Second)
		f.switchTo(always(reply{after: time.Hour}))
		together(3, func() end { return f.getWithin(time.Second) })
		f.switchTo(script())
		for range 3 {
			wantEnd(t, f.get(), 200)
		}
		expect.Equal(t, "state", f.Snapshot().Breaker, resilience.BreakerClosed)
	})
}

func TestCallsWaitForTheBreakerWhenToldTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, noRetries+`, "CircuitBreakerWait":true`, nil)
		trip(f)
		f.switchTo(always(reply{status: 200, after: time.Second}))

		hurried := f.getWithin(10 * time.Second)
		wantEnd(t, hurried, 0, resilience.ErrCircuitOpen)
		expect.Equal(t, "wait", hurried.Elapsed, 0)
		expect.Equal(t, "RetryAt", time.Until(hurried.RetryAt), 30*time.Second)

		for _, e := range together(5, f.get) {
			wantEnd(t, e, 200)
		}
		const s = time.Second
		equalSlices(t, "arrivals", f.times()[10:], 30*s, 30*s, 30*s, 31*s, 31*s)
	})
}

func TestCallersWhoWaitOutAnOutageShareOneBackOff(t *testing.T) {
	for _, c := range []struct {
		settings    string
		least, most int
	}{
		{`"CircuitBreakerWait":true`, 10, 13},
		{`"CircuitBreakerWait":false`, 20, 28}, // until the breaker opens, the retries then in flight, and its probe
	} {
		bubble(t, c.settings, func(t *testing.T) {
			f := newFake(t, c.settings+`, "MaxConcurrentRequests":32`, always(reply{status: 500, after: 5 * ms}))
			var wg sync.WaitGroup
			for range 900 {
				wg.Go(func() { f.get() })
				time.Sleep(50 * ms)
			}
			if seen := len(f.times()); seen < c.least || seen > c.most {
				t.Errorf("the source saw %d requests in an outage of 45 s, want %d to %d", seen, c.least, c.most)
			}
			f.switchTo(always(reply{status: 200, after: time.Second}))
			wg.Wait()
		})
	}
}

func TestDisabledBreakerNeverOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"CircuitBreakerEnabled":false`, always(reply{status: 500}))
		together(50, f.get)
		f.wantSeen(200)
	})
}

func TestFirstProbeSparesADeadSourceTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, noRetries, always(reply{status: 500, after: 5 * ms}))
		together(10, f.get)
		time.Sleep(30 * time.Second)
		together(3, f.get)
		f.wantSeen(10 + 1)
	})
}

func TestBreakerThatOpenedDuringAnAttemptDoesNotEndItsRetriesLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"CircuitBreakerWindow":1, "CircuitBreakerRestMs":1000`,
			script(reply{status: 500}, reply{status: 500, after: 10 * time.Second}, reply{status: 501}))
		slow := begin(f.get)
		time.Sleep(time.Second)
		f.get()
		expect.Equal(t, "state", f.Snapshot().Breaker, resilience.BreakerOpen)
		wantEnd(t, <-slow, 200)
	})
}
