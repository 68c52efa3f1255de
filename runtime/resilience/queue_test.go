package resilience_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

var (
	streamCall = resilience.Call{Operation: "Tail", Stream: true}
	healthCall = resilience.Call{HealthCheck: true}
)

func TestCapHoldsUntilEachBodyIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, func(a arrival) reply { return reply{status: 200, body: &drip{a.Context(), 50 * ms, 2}} })
		for _, e := range together(40, f.get) {
			wantEnd(t, e, 200)
		}
		expect.Equal(t, "peak", peak(f.seen()), 4)
		expect.Equal(t, "time", time.Since(f.start), time.Second)
	})
}

func TestQueueIsFirstComeFirstServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":1`, always(reply{status: 200, after: time.Second}))
		var last <-chan end
		for i := range 30 {
			last = begin(func() end { return f.call(t.Context(), fmt.Sprint("/", i), resilience.Call{}) })
		}
		expect.Equal(t, "queued", f.Snapshot().Queued, 29)
		<-last
		f.wantSeen(30)
		for i, a := range f.seen() {
			expect.Equal(t, "path", a.URL.Path, fmt.Sprint("/", i))
		}
	})
}

func TestNoSlotIsHeldDuringABackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":1`, script(reply{status: 500}))
		first := begin(f.get)
		expect.Equal(t, "the second call's wait", f.get().Elapsed, 0)
		wantEnd(t, <-first, 200)
	})
}

func TestCancelledWaiterLeavesTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":1`, always(reply{status: 200, after: time.Second}))
		first := begin(f.get)
		wantEnd(t, f.getWithin(10*ms), 0, context.DeadlineExceeded)
		expect.Equal(t, "queued", f.Snapshot().Queued, 0)
		<-first
		f.wantSeen(1)
	})
}

func TestStreamHoldsItsSlotUntilItIsOver(t *testing.T) {
	for name, finish := range map[string]func(io.ReadCloser, context.CancelFunc){
		"closed":    func(body io.ReadCloser, _ context.CancelFunc) { body.Close(); body.Close() },
		"read":      func(body io.ReadCloser, _ context.CancelFunc) { _, _ = io.ReadAll(body) },
		"cancelled": func(_ io.ReadCloser, cancel context.CancelFunc) { cancel() },
	} {
		bubble(t, name, func(t *testing.T) {
			f := newFake(t, `"MaxConcurrentRequests":1`, drippingOnce(time.Second, 100))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			stream := f.call(ctx, "/", streamCall)
			next := begin(f.get)
			time.Sleep(time.Minute)
			f.wantSeen(1)
			finish(stream.Response.Body, cancel)
			wantEnd(t, <-next, 200)
			expect.Equal(t, "peak", peak(f.seen()), 1)
			expect.Equal(t, "in flight", f.Snapshot().InFlight, 0)
		})
	}
}

func TestCallInsideAStreamLoopGetsThroughAtLimitOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":2`, script(reply{status: 503}))
		stream := f.call(t.Context(), "/", streamCall)
		defer stream.Response.Body.Close()
		expect.Equal(t, "limit", f.Snapshot().Limit, 1)
		e := f.get()
		wantEnd(t, e, 200)
		expect.Equal(t, "wait", e.Elapsed, 0)
	})
}

func TestLongQueueThatMovesIsNotStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":2`, always(reply{status: 200, after: 20 * time.Second}))
		defer f.call(t.Context(), "/", streamCall).Response.Body.Close()
		for _, e := range together(100, f.get) {
			wantEnd(t, e, 200)
		}
	})
}

func TestStreamThatIsNoSuccessIsBufferedAndRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, script(reply{status: 500}, reply{status: 404}))
		e := f.call(t.Context(), "/", streamCall)
		wantEnd(t, e, 404)
		expect.Equal(t, "body", string(e.Body), "Not Found")
		expect.Equal(t, "in flight", f.Snapshot().InFlight, 0)
	})
}

func TestOverloadHalvesTheLimitOnceForRequestsSentTogether(t *testing.T) {
	for name, c := range map[string]struct {
		reply
		limit int
	}{
		"429":     {reply{status: 429, after: ms}, 8},
		"503":     {reply{status: 503, after: ms}, 8},
		"timeout": {reply{after: time.Hour}, 8},
		"500":     {reply{status: 500, after: ms}, 16},
		"reset":   {reply{err: errReset, after: ms}, 16},
	} {
		bubble(t, name, func(t *testing.T) {
			f := newFake(t, `"MaxConcurrentRequests":16, "MaxRetries":0, "CircuitBreakerEnabled":false`, always(c.reply))
			together(16, f.get)
			expect.Equal(t, "limit", f.Snapshot().Limit, c.limit)
			// A 408 moves the limit neither way, and shows how many are let through.
			f.switchTo(always(reply{status: 408, after: time.Minute / 3}))
			together(32, f.get)
			expect.Equal(t, "peak", peak(f.seen()[16:]), c.limit)
		})
	}
}

func TestLimitFallsToOneAndComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":16, "MaxRetries":5`, always(reply{status: 429}))
		f.get()
		expect.Equal(t, "limit", f.Snapshot().Limit, 1)
		f.switchTo(always(reply{status: 200, after: 100 * ms}))
		together(500, f.get)
		expect.Equal(t, "early peak", peak(f.seen()[:12]), 1)
		expect.Equal(t, "peak", peak(f.seen()), 16)
	})
}

func TestHighCapIsApproachedNotJumpedTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":100`, always(reply{status: 200, after: 100 * ms}))
		together(1000, f.get)
		expect.Equal(t, "time of the 33rd request", f.seen()[32].at, 100*ms)
		expect.Equal(t, "peak", peak(f.seen()), 100)
	})
}

func TestLimitStaysAtTheCapWhenNotAdaptive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"AdaptiveConcurrency":false, "MaxRetries":0, "CircuitBreakerEnabled":false`, always(reply{status: 503, after: ms}))
		together(40, f.get)
		expect.Equal(t, "peak", peak(f.seen()[20:]), 4)
	})
}

func TestHealthCheckIsOutsideQueuePauseAndBreaker(t *testing.T) {
	for name, block := range map[string]func(*fake){
		"queue": func(f *fake) {
			f.switchTo(always(reply{after: time.Hour}))
			for range 6 {
				begin(f.get)
			}
		},
		"pause": func(f *fake) {
			f.switchTo(always(tooMany("60")))
			f.get()
		},
		"breaker": trip,
	} {
		bubble(t, name, func(t *testing.T) {
			f := newFake(t, `"MaxRetries":0`, nil)
			block(f)
			before := f.Snapshot()
			f.switchTo(script())
			e := f.call(t.Context(), "/", healthCall)
			wantEnd(t, e, 200)
			expect.Equal(t, "wait", e.Elapsed, 0)
			expect.Equal(t, "breaker", f.Snapshot().Breaker, before.Breaker)
		})
	}
}

func TestHealthChecksAreSingleShortAndChangeNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, always(reply{status: 503, after: ms}))
		check := func() end { return f.call(t.Context(), "/", healthCall) }
		together(30, check)
		f.wantSeen(30)
		expect.Equal(t, "peak", peak(f.seen()), 1)

		f.switchTo(always(reply{after: time.Hour}))
		e := check()
		wantEnd(t, e, 0, resilience.ErrTimeout)
		expect.Equal(t, "elapsed", e.Elapsed, 5*time.Second)
		expect.Equal(t, "limit", f.Snapshot().Limit, 4)
		expect.Equal(t, "breaker", f.Snapshot().Breaker, resilience.BreakerClosed)
	})
}

func TestCloseEndsEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"MaxConcurrentRequests":2`, script(reply{status: 500}, reply{status: 200}, reply{after: time.Hour}))
		backingOff := begin(f.get)
		stream := f.call(t.Context(), "/", streamCall)
		inFlight, queued := begin(f.get), begin(f.get)
		f.Close()
		wantEnd(t, <-backingOff, 500, resilience.ErrClosed)
		wantEnd(t, <-inFlight, 0, resilience.ErrClosed)
		wantEnd(t, <-queued, 0, resilience.ErrClosed)
		wantEnd(t, f.get(), 0, resilience.ErrClosed)
		wantEnd(t, f.call(t.Context(), "/", healthCall), 0, resilience.ErrClosed)
		_, err := io.ReadAll(stream.Response.Body)
		wantEnd(t, end{err: err}, 0, resilience.ErrClosed)
		expect.Equal(t, "time", time.Since(f.start), 0)
		expect.Equal(t, "in flight", f.Snapshot().InFlight, 0)
		f.wantSeen(3)
	})
}

func TestPanicBelowFreesTheSlot(t *testing.T) {
	transport := open(t, resilience.Settings{}, resilience.WithBase(roundTripFunc(func(*http.Request) (*http.Response, error) {
		panic("broken base")
	})))
	defer func() {
		expect.Equal(t, "panic", recover(), "broken base")
		expect.Equal(t, "in flight", transport.Snapshot().InFlight, 0)
	}()
	do(t.Context(), transport, "PUT", fakeURL, strings.NewReader("x"), resilience.Call{})
}

func TestClosedStreamDoesNotReadAsComplete(t *testing.T) {
	body := newFake(t, ``, script()).call(t.Context(), "/", streamCall).Response.Body
	body.Close()
	_, err := io.ReadAll(body)
	wantEnd(t, end{err: err}, 0, http.ErrBodyReadAfterClose)
}
