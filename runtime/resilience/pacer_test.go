package resilience_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func tooMany(retryAfter string) reply {
	return reply{status: 429, header: []string{"Retry-After", retryAfter}}
}

func TestRetryAfterPausesOtherCallers(t *testing.T) {
	// Virtual time starts on the first of January 2000.
	for name, first := range map[string]reply{
		"seconds":       tooMany("7"),
		"503":           {status: 503, header: []string{"Retry-After", "7"}},
		"date":          tooMany("Sat, 01 Jan 2000 00:00:07 GMT"),
		"obsolete date": tooMany("Saturday, 01-Jan-00 00:00:07 GMT"),
		"clock that is wrong": {status: 429, header: []string{
			"Retry-After", "Sat, 01 Jan 2000 03:00:07 GMT", "Date", "Sat, 01 Jan 2000 03:00:00 GMT"}},
	} {
		bubble(t, name, func(t *testing.T) {
			f := newFake(t, ``, script(first))
			refused := begin(f.get)
			expect.Equal(t, "pause", f.Snapshot().PausedUntil.Sub(f.start), 7*time.Second)
			wantEnd(t, f.get(), 200)
			wantEnd(t, <-refused, 200)
			equalSlices(t, "arrivals", f.times(), 0, 7*time.Second, 7*time.Second)
		})
	}
}

func TestRetryAfterThatAsksForNothingPausesNobody(t *testing.T) {
	for i, first := range []reply{
		tooMany("-5"), tooMany("soon"), tooMany("Fri, 31 Dec 1999 00:00:00 GMT"), {status: 503},
		{status: 500, header: []string{"Retry-After", "7"}},
	} {
		bubble(t, fmt.Sprint(i), func(t *testing.T) {
			f := newFake(t, ``, script(first))
			refused := begin(f.get)
			expect.Equal(t, "the other call's wait", f.get().Elapsed, 0)
			if waited := (<-refused).Elapsed; waited < 200*ms || waited > 400*ms {
				t.Errorf("the retry came after %v, not after a back-off", waited)
			}
		})
	}
}

func TestBare429PausesOnceTheLimitCannotFall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":1, "BackoffMaxMs":200`, script(reply{status: 429}))
		refused := begin(f.get)
		expect.Equal(t, "the other call's wait", f.get().Elapsed, 200*ms)
		<-refused
	})
}

func TestPauseIsCappedButRetryAtIsNot(t *testing.T) {
	for asked, atLeast := range map[string]time.Duration{"3600": time.Hour, strings.Repeat("9", 400): 50 * 365 * 24 * time.Hour} {
		bubble(t, asked[:4], func(t *testing.T) {
			f := newFake(t, ``, always(tooMany(asked)))
			e := f.get()
			wantEnd(t, e, 429)
			equalSlices(t, "arrivals", f.times(), 0, 2*time.Minute, 4*time.Minute, 6*time.Minute)
			if wait := time.Until(e.RetryAt); wait < atLeast || wait > 3*atLeast {
				t.Errorf("RetryAt is in %v", wait)
			}
		})
	}
}

func TestPauseStartsBeforeAStalledErrorBodyEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxRetries":0`, func(a arrival) reply {
			r := tooMany("7")
			r.body = &drip{a.Context(), time.Hour, 1}
			return r
		})
		refused := begin(f.get)
		f.switchTo(script())
		expect.Equal(t, "the other call's wait", f.get().Elapsed, 7*time.Second)
		e := <-refused
		wantEnd(t, e, 429)
		expect.Equal(t, "the wait for the stalled body", e.Elapsed, 2*time.Second)
	})
}

func TestPausePastTheDeadlineFailsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := tooMany("60")
		slow.after = time.Second
		f := newFake(t, `"MaxConcurrentRequests":1`, always(slow))
		within := func() end { return f.getWithin(30 * time.Second) }
		refused, queued := begin(within), begin(within)
		ends := []end{<-refused, <-queued, within()}
		wantEnd(t, ends[0], 429)
		wantEnd(t, ends[1], 0, context.DeadlineExceeded)
		wantEnd(t, ends[2], 0, context.DeadlineExceeded)
		for _, e := range ends {
			expect.Equal(t, "RetryAt", e.RetryAt.Sub(f.start), 61*time.Second)
		}
		expect.Equal(t, "time", time.Since(f.start), time.Second)
		f.wantSeen(1)
	})
}

// rationed serves a quota in each 10 seconds, and counts what it refuses. With a
// spread, responses overtake each other.
func rationed(quota, spread int, refused *int, headers func(remaining int, reset time.Time) []string) func(arrival) reply {
	var mu sync.Mutex
	used := map[time.Time]int{}
	return func(a arrival) reply {
		mu.Lock()
		defer mu.Unlock()
		reset := time.Now().Truncate(10 * time.Second).Add(10 * time.Second)
		if used[reset]++; used[reset] > quota {
			*refused++
			r := tooMany(secondsTo(reset))
			r.after = 5 * ms
			return r
		}
		return reply{status: 200, after: time.Duration(50+a.n*37%spread) * ms, header: headers(quota-used[reset], reset)}
	}
}

func secondsTo(at time.Time) string {
	return fmt.Sprint(int((time.Until(at) + time.Second - 1).Seconds()))
}

func TestQuotaHeadersPaceBeforeAnyRefusal(t *testing.T) {
	pair := func(prefix string, reset func(time.Time) string) func(int, time.Time) []string {
		return func(n int, at time.Time) []string {
			return []string{prefix + "Remaining", fmt.Sprint(n), prefix + "Reset", reset(at)}
		}
	}
	single := func(format string) func(int, time.Time) []string {
		return func(n int, at time.Time) []string {
			return []string{"RateLimit", fmt.Sprintf(format, n, secondsTo(at))}
		}
	}
	for name, headers := range map[string]func(int, time.Time) []string{
		"seconds":      pair("RateLimit-", secondsTo),
		"Unix time":    pair("X-RateLimit-", func(at time.Time) string { return fmt.Sprint(at.Unix()) }),
		"milliseconds": pair("X-Rate-Limit-", func(at time.Time) string { return fmt.Sprint(at.UnixMilli()) }),
		"HTTP date":    pair("X-RateLimit-", func(at time.Time) string { return at.UTC().Format(http.TimeFormat) }),
		"RFC 3339":     pair("X-RateLimit-", func(at time.Time) string { return at.Format(time.RFC3339) }),
		"dictionary":   single("limit=20, remaining=%d, reset=%s"),
		"policies":     single(`"day";r=9000;t=80000, "burst";r=%d;t=%s`),
		"two windows": func(n int, at time.Time) []string {
			return []string{"X-RateLimit-Remaining", fmt.Sprint("9000, ", n), "X-RateLimit-Reset", "80000, " + secondsTo(at)}
		},
	} {
		bubble(t, name, func(t *testing.T) {
			time.Sleep(25 * 365 * 24 * time.Hour) // to a present-day Unix time
			refused := 0
			f := newFake(t, `"MaxConcurrentRequests":8`, rationed(20, 100, &refused, headers))
			together(100, f.get)
			expect.Equal(t, "refusals", refused, 0)
			if took := time.Since(f.start); took > 43*time.Second {
				t.Errorf("five windows took %v", took)
			}
		})
	}
}

func TestUnpublishedQuotaCostsOneRefusalAWindowOnceSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refused := 0
		f := newFake(t, `"MaxConcurrentRequests":32`, rationed(200, 1, &refused, func(int, time.Time) []string { return nil }))
		for _, e := range together(2000, f.get) {
			wantEnd(t, e, 200)
		}
		if refused > 24+8 {
			t.Errorf("%d refusals; the rest of the first burst is 24, and 8 windows follow", refused)
		}
	})
}

func TestSpentQuotaWaitsNoLongerThanTheCeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, script(reply{status: 200, header: []string{"RateLimit", "remaining=0, reset=3600"}}))
		for range 3 {
			f.get()
		}
		equalSlices(t, "arrivals", f.times(), 0, 2*time.Minute, 2*time.Minute)
	})
}

func TestRateCeilingCoversEveryRequestWithNoBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"RequestsPerSecond":2.5`, func(a arrival) reply {
			switch {
			case a.URL.Path == "/health":
			case a.n < 6:
				return reply{status: 500}
			case a.URL.Path == "/":
				return redirect(307, "/moved")
			}
			return reply{status: 200}
		})
		time.Sleep(time.Minute) // earns no burst
		checks := begin(func() end {
			return together(10, func() end { return f.call(t.Context(), "/health", healthCall) })[0]
		})
		together(10, f.get)
		<-checks
		seen := f.seen()
		for i := 1; i < len(seen); i++ {
			expect.Equal(t, "gap", seen[i].at-seen[i-1].at, 400*ms)
		}
		expect.Equal(t, "requests", uint64(len(seen)), 30+f.Snapshot().Retries)
		expect.Equal(t, "the request after a health check", seen[1].URL.Path, "/")
	})
}

func TestRateQueuePastTheDeadlineIsNotJoined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"RequestsPerSecond":1`, script())
		for range 5 {
			begin(f.get)
		}
		e := f.getWithin(3 * time.Second)
		wantEnd(t, e, 0, context.DeadlineExceeded)
		expect.Equal(t, "wait", e.Elapsed, 0)
		wantEnd(t, f.call(t.Context(), "/", resilience.Call{}), 200)
	})
}

func TestResponseWithoutQuotaHeadersStillUsesTheQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, script(reply{status: 200, header: []string{"RateLimit", "remaining=2, reset=9"}}))
		for range 5 {
			f.get()
		}
		equalSlices(t, "arrivals", f.times(), 0, 0, 0, 9*time.Second, 9*time.Second)
	})
}

func TestRetryAtComesFromTheQuotaWhenRetryAfterIsMissing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, noRetries, script(reply{status: 429, header: []string{"RateLimit", "remaining=0, reset=900"}}))
		expect.Equal(t, "RetryAt", time.Until(f.get().RetryAt), 15*time.Minute)
	})
}

func TestHealthChecksAloneKeepToTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"RequestsPerSecond":0.5`, script())
		together(3, func() end { return f.call(t.Context(), "/", healthCall) })
		equalSlices(t, "arrivals", f.times(), 0, 2*time.Second, 4*time.Second)
	})
}
