package resilience_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func TestEventsAndCountersTellWhatHappened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type traceKey struct{}
		var f *fake
		var events []string
		observe := func(e resilience.Event) {
			f.Snapshot() // no lock is held
			expect.Equal(t, "context", e.Context.Value(traceKey{}), "trace")
			events = append(events, fmt.Sprint(e.Kind, ": ", e.Operation, e.Attempt, e.StatusCode, e.Duration, e.Limit, e.Breaker))
		}
		f = newFake(t, `"MaxRetries":1, "BackoffMaxMs":200, "CircuitBreakerWindow":1`,
			script(tooMany("3"), reply{status: 500, after: ms}), resilience.WithObserver(observe))
		f.call(context.WithValue(t.Context(), traceKey{}, "trace"), "/", resilience.Call{Operation: "List"})
		f.get()
		equalSlices(t, "events", events,
			"source paused: 0 0 3s 0",
			"concurrency limit changed: 0 0 0s 2",
			"request finished: List1 429 0s 0",
			"retrying: List1 429 200ms 0",
			"circuit breaker changed: 0 0 0s 0open",
			"request finished: List2 500 1ms 0")
		expect.Equal(t, "counters", f.Snapshot().Counters,
			resilience.Counters{Calls: 2, Requests: 2, Retries: 1, Strained: 1, Failed: 1, Rejected: 1, BreakerOpened: 1})
		expect.Equal(t, "rest", time.Until(f.Snapshot().BreakerUntil), 30*time.Second)
	})
}

// everything returns the text of an error and of all that it wraps.
func everything(err error) string {
	lines := []string{fmt.Sprintf("%v %+v\n", err, err)}
	if many, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range many.Unwrap() {
			lines = append(lines, everything(inner))
		}
	} else if inner := errors.Unwrap(err); inner != nil {
		lines = append(lines, everything(inner))
	}
	return strings.Join(lines, "")
}

func TestNoSecretReachesAnErrorOrALog(t *testing.T) {
	for name, serve := range map[string]func(arrival) reply{
		"url.Error": func(a arrival) reply {
			return reply{err: &url.Error{Op: "Get", URL: a.URL.String(), Err: errReset}}
		},
		"proxy":   always(reply{err: fmt.Errorf("proxy http://me:SECRET@proxy.test:3128: %w", errReset)}),
		"headers": func(a arrival) reply { return reply{err: fmt.Errorf("sending %v: %w", a.Header, errReset)} },
		"query":   func(a arrival) reply { return reply{err: fmt.Errorf("bad %s: %w", a.URL.RawQuery, errReset)} },
		"cookie":  always(reply{err: fmt.Errorf(`malformed MIME header line: "Set-Cookie SECRET": %w`, errReset)}),
		"origin":  always(redirect(302, "https://me:SECRET@other.test/SECRET?token=SECRET")),
		"no URL":  always(redirect(302, "http://[?token=SECRET")),
	} {
		bubble(t, name, func(t *testing.T) {
			var log bytes.Buffer
			logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
			f := newFake(t, ``, serve, resilience.WithLogger(logger))
			req, _ := http.NewRequest(http.MethodGet, "http://user:SECRET@source.test/a?key=SECRET", nil)
			req.Header.Set("X-Api-Key", "SECRET-KEY")
			req.Header.Set("Authorization", "Bearer SECRET-TOKEN")
			for i := range 8 { // the breaker's error quotes the last failure
				_, err := f.Do(req, resilience.Call{})
				if i == 0 && !errors.Is(err, syscall.ECONNRESET) && !errors.Is(err, resilience.ErrRedirect) {
					t.Errorf("the cause is lost: %v", err)
				}
				log.WriteString(everything(err))
			}
			if text := log.String(); strings.Contains(text, "SECRET") || !strings.Contains(text, "level=DEBUG") {
				t.Errorf("errors and log:\n%s", text)
			}
		})
	}
}

func TestLogAtInfoTellsOfChangesNotOfEachRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		f := newFake(t, `"MaxRetries":1, "BackoffMaxMs":200, "CircuitBreakerWindow":1`,
			script(tooMany("3"), reply{status: 500}), resilience.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		f.call(t.Context(), "/", resilience.Call{Operation: "List"})
		var lines []string
		for line := range strings.Lines(log.String()) {
			_, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			lines = append(lines, rest)
		}
		equalSlices(t, "log", lines,
			`level=INFO msg="source paused" duration=3s`,
			`level=INFO msg="concurrency limit changed" limit=2 previous=4`,
			`level=INFO msg=retrying operation=List method=GET attempt=1 status=429 duration=200ms`,
			`level=WARN msg="circuit breaker changed" state=open error="circuit breaker is open (last failure: 500 Internal Server Error)"`)
	})
}

func TestRecentFailuresAreTheLastTenNewestFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"CircuitBreakerEnabled":false`, func(a arrival) reply { return reply{status: 410 + a.n} })
		for range 12 {
			f.get()
		}
		f.switchTo(always(reply{status: 200, after: time.Second}))
		f.get()
		f.getWithin(ms)
		var statuses []int
		for _, failure := range f.RecentFailures() {
			statuses = append(statuses, failure.StatusCode)
		}
		equalSlices(t, "statuses", statuses, 421, 420, 419, 418, 417, 416, 415, 414, 413, 412)
	})
}
