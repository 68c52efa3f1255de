package resilience_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

var (
	errReset   = &net.OpError{Op: "read", Err: syscall.ECONNRESET}
	errRefused = &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
)

func cutBody() io.Reader {
	return io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
}

func TestOnlyTransientStatusesAreRetried(t *testing.T) {
	for requests, statuses := range map[int][]int{
		4: {408, 429, 500, 502, 503, 504, 507, 599},
		1: {200, 207, 302, 400, 401, 403, 404, 409, 422, 501, 505, 511},
	} {
		for _, status := range statuses {
			bubble(t, fmt.Sprint(status), func(t *testing.T) {
				f := newFake(t, ``, always(reply{status: status}))
				e := f.get()
				wantEnd(t, e, status)
				expect.Equal(t, "body", string(e.Body), http.StatusText(status))
				expect.Equal(t, "attempts", e.Attempts, requests)
				f.wantSeen(requests)
			})
		}
	}
}

func TestResetsTimeoutsAndCutBodiesAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, script(reply{err: errReset}, reply{status: 200, after: time.Hour}, reply{status: 200, body: cutBody()}))
		e := f.get()
		wantEnd(t, e, 200)
		expect.Equal(t, "body", string(e.Body), "OK")
		f.wantSeen(4)
	})
}

func TestCutBodyIsNeverReturned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, func(arrival) reply { return reply{status: 200, body: cutBody()} })
		e := f.get()
		wantEnd(t, e, 200, io.ErrUnexpectedEOF)
		expect.Equal(t, "body", string(e.Body), "")
	})
}

func TestClientErrorWithCutBodyIsNotRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, script(reply{status: 401, body: cutBody()}))
		e := f.get()
		wantEnd(t, e, 401)
		expect.Equal(t, "truncated", e.Truncated, true)
		f.wantSeen(1)
	})
}

func TestDelaysAreRandomGrowAndStayInBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		firsts, lasts := map[time.Duration]bool{}, map[time.Duration]bool{}
		for range 20 {
			f := newFake(t, `"MaxRetries":80, "CircuitBreakerEnabled":false`, always(reply{status: 500}))
			f.get()
			f.wantSeen(81)
			times := f.times()
			var previous time.Duration
			for i := 1; i < len(times); i++ {
				delay := times[i] - times[i-1]
				if delay < 200*ms || delay > 20*time.Second || delay < min(previous, 10*time.Second) {
					t.Fatalf("delay %d is %v, after %v", i, delay, previous)
				}
				previous = delay
			}
			firsts[times[1]], lasts[previous] = true, true
		}
		if len(firsts) < 15 || len(lasts) < 15 {
			t.Errorf("20 calls had %d first delays and %d last ones", len(firsts), len(lasts))
		}
	})
}

func TestEqualBoundsGiveAFixedDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"BackoffBaseMs":3000, "BackoffMaxMs":3000`, always(reply{status: 503, after: 0}))
		expect.Equal(t, "elapsed", f.get().Elapsed, 9*time.Second)
		equalSlices(t, "arrivals", f.times(), 0, 3*time.Second, 6*time.Second, 9*time.Second)
	})
}

func TestZeroRetriesMeansOneRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxRetries":0`, always(reply{status: 500}))
		wantEnd(t, f.get(), 500)
		f.wantSeen(1)
	})
}

func TestWaitPastTheDeadlineIsNotStarted(t *testing.T) {
	const fixed = `"BackoffBaseMs":3000, "BackoffMaxMs":3000`
	bubble(t, "response", func(t *testing.T) {
		e := newFake(t, fixed, always(reply{status: 502})).getWithin(5 * time.Second)
		wantEnd(t, e, 502)
		expect.Equal(t, "elapsed", e.Elapsed, 3*time.Second)
		expect.Equal(t, "body", string(e.Body), "Bad Gateway")
	})
	bubble(t, "error", func(t *testing.T) {
		e := newFake(t, fixed, always(reply{err: errReset})).getWithin(time.Second)
		wantEnd(t, e, 0, syscall.ECONNRESET)
		expect.Equal(t, "elapsed", e.Elapsed, 0)
	})
}

func TestEndOfContextKeepsTheLastResponse(t *testing.T) {
	bubble(t, "in a back-off", func(t *testing.T) {
		f := newFake(t, ``, always(reply{status: 502}))
		reason := errors.New("shutting down")
		ctx, cancel := context.WithCancelCause(t.Context())
		done := begin(func() end { return f.call(ctx, "/", resilience.Call{}) })
		cancel(reason)
		wantEnd(t, <-done, 502, context.Canceled, reason)
		f.wantSeen(1)
	})
	bubble(t, "in a later attempt", func(t *testing.T) {
		f := newFake(t, ``, script(reply{err: errReset}, reply{after: time.Hour}))
		wantEnd(t, f.getWithin(time.Second), 0, context.DeadlineExceeded, syscall.ECONNRESET)
		f.wantSeen(2)
	})
}

func TestWriteIsRepeatedOnlyWhenSafe(t *testing.T) {
	unknown := []error{resilience.ErrOutcomeUnknown}
	for _, c := range []struct {
		name, method     string
		idempotent       bool
		first            reply
		requests, status int
		errs             []error
	}{
		{"500", "POST", false, reply{status: 500}, 1, 500, unknown},
		{"503 with Retry-After", "PATCH", false, reply{status: 503, header: []string{"Retry-After", "1"}}, 1, 503, unknown},
		{"reset", "POST", false, reply{err: errReset}, 1, 0, append(unknown, syscall.ECONNRESET)},
		{"timeout", "POST", false, reply{after: time.Hour}, 1, 0, append(unknown, resilience.ErrTimeout)},
		{"cut response", "POST", false, reply{status: 201, body: cutBody()}, 1, 201, unknown},
		{"unknown method", "MERGE", false, reply{status: 500}, 1, 500, unknown},
		{"408", "POST", false, reply{status: 408}, 1, 408, nil},
		{"400", "POST", false, reply{status: 400}, 1, 400, nil},
		{"429", "POST", false, reply{status: 429}, 2, 200, nil},
		{"never connected", "POST", false, reply{err: errRefused}, 2, 200, nil},
		{"marked idempotent", "POST", true, reply{status: 500}, 2, 200, nil},
		{"PUT", "PUT", false, reply{err: errReset}, 2, 200, nil},
		{"DELETE", "DELETE", false, reply{status: 500}, 2, 200, nil},
	} {
		bubble(t, c.name, func(t *testing.T) {
			f := newFake(t, ``, script(c.first))
			e := do(t.Context(), f.Transport, c.method, fakeURL, strings.NewReader("order"), resilience.Call{Idempotent: c.idempotent})
			wantEnd(t, e, c.status, c.errs...)
			f.wantSeen(c.requests)
			for _, a := range f.seen() {
				expect.Equal(t, "body sent", a.body, "order")
			}
		})
	}
}

func TestCancelledWriteIsWithAnUnknownOutcomeOnlyOnceSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":1`, always(reply{after: time.Hour}))
		post := func(within time.Duration) <-chan end {
			return begin(func() end {
				ctx, cancel := context.WithTimeout(t.Context(), within)
				defer cancel()
				return do(ctx, f.Transport, "POST", fakeURL, nil, resilience.Call{})
			})
		}
		sent, queued := post(2*time.Second), post(time.Second)
		if e := <-queued; !errors.Is(e.err, context.DeadlineExceeded) || errors.Is(e.err, resilience.ErrOutcomeUnknown) {
			t.Errorf("the queued write: %v", e.err)
		}
		wantEnd(t, <-sent, 0, context.DeadlineExceeded, resilience.ErrOutcomeUnknown)
	})
}

func TestBodyThatCanBeReadOnceIsRepeatedOnlyIfUnread(t *testing.T) {
	put := func(t *testing.T, transport *resilience.Transport) end {
		closes := 0
		e := do(t.Context(), transport, "PUT", fakeURL, closer{strings.NewReader("file"), func() { closes++ }}, resilience.Call{})
		synctest.Wait()
		expect.Equal(t, "closes", closes, 1)
		return e
	}
	bubble(t, "read", func(t *testing.T) {
		f := newFake(t, ``, script(reply{status: 429}))
		wantEnd(t, put(t, f.Transport), 429)
		f.wantSeen(1)
	})
	bubble(t, "unread", func(t *testing.T) {
		var first io.Reader
		transport := open(t, resilience.Settings{}, resilience.WithBase(roundTripFunc(func(req *http.Request) (*http.Response, error) {
			defer req.Body.Close()
			if first == nil {
				first = req.Body
				return nil, errRefused
			}
			if n, _ := first.Read(make([]byte, 1)); n != 0 {
				t.Error("the abandoned attempt can still read the body")
			}
			body, err := io.ReadAll(req.Body)
			expect.Equal(t, "body sent", string(body), "file")
			return &http.Response{StatusCode: http.StatusOK}, err
		})))
		wantEnd(t, put(t, transport), 200)
	})
	bubble(t, "never sent", func(t *testing.T) {
		f := newFake(t, ``, script())
		f.Close()
		wantEnd(t, put(t, f.Transport), 0, resilience.ErrClosed)
	})
}

func TestFailingUploadIsNotHeldAgainstTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, script())
		broken := errors.New("disk error")
		e := do(t.Context(), f.Transport, "PUT", fakeURL, iotest.ErrReader(broken), resilience.Call{})
		wantEnd(t, e, 0, broken)
		expect.Equal(t, "attempts", e.Attempts, 1)
		expect.Equal(t, "failures", f.Snapshot().Failed, 0)
	})
}

func TestBodyThatCannotBeReopenedEndsTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, script(reply{status: 429}))
		gone := errors.New("the file is gone")
		req := must(http.NewRequest(http.MethodPost, fakeURL, strings.NewReader("order")))
		req.GetBody = func() (io.ReadCloser, error) { return nil, gone }
		_, err := f.Do(req, resilience.Call{})
		expect.Equal(t, "is the cause", errors.Is(err, gone), true)
		expect.Equal(t, "in doubt", errors.Is(err, resilience.ErrOutcomeUnknown), false)
		f.wantSeen(1)
	})
}
