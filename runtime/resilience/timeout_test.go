package resilience_test

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func dripping(gap time.Duration, bytes int) func(arrival) reply {
	return func(a arrival) reply { return reply{status: 200, body: &drip{a.Context(), gap, bytes}} }
}

func TestEachTimeoutRunsOutOnTimeAndNamesItsSetting(t *testing.T) {
	for _, c := range []struct {
		setting, settings string
		serve             func(arrival) reply
		status            int
		after             time.Duration
	}{
		{"HeaderTimeoutMs", ``, always(reply{after: time.Hour}), 0, 30 * time.Second},
		{"BodyIdleTimeoutMs", ``, dripping(time.Hour, 1), 200, 30 * time.Second},
		{"BodyIdleTimeoutMs", `,"BodyIdleTimeoutMs":50`, dripping(time.Hour, 1), 200, 50 * ms},
		{"AttemptTimeoutMs", ``, dripping(29*time.Second, 1000), 200, 10 * time.Minute},
	} {
		bubble(t, c.setting, func(t *testing.T) {
			f := newFake(t, noRetries+c.settings, script())
			f.get() // leaves the alarm set for a deadline that is gone
			time.Sleep(7 * time.Second)
			f.switchTo(c.serve)
			e := f.get()
			wantEnd(t, e, c.status, resilience.ErrTimeout)
			expect.ErrorSays(t, e.err, c.setting)
			expect.Equal(t, "elapsed", e.Elapsed, c.after)
		})
	}
}

func TestStreamIsTimedOnlyWhileTheSourceIsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, dripping(29*time.Second, 100))
		body := f.call(t.Context(), "/", streamCall).Response.Body
		time.Sleep(time.Hour)
		data, err := io.ReadAll(body)
		expect.Equal(t, "error", err, nil)
		expect.Equal(t, "bytes", len(data), 100)

		f.switchTo(dripping(31*time.Second, 1))
		_, err = io.ReadAll(f.call(t.Context(), "/", streamCall).Response.Body)
		wantEnd(t, end{err: err}, 0, resilience.ErrTimeout)
		expect.Equal(t, "in flight", f.Snapshot().InFlight, 0)
	})
}

func TestSlowUploadIsNotAHeaderTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, script())
		wantEnd(t, do(t.Context(), f.Transport, "POST", fakeURL, &drip{t.Context(), time.Minute, 5}, resilience.Call{}), 200)
		expect.Equal(t, "body sent", f.seen()[0].body, "xxxxx")
	})
}

func TestBodyOverTheLimitIsRefusedOnce(t *testing.T) {
	for size, errs := range map[int][]error{99_999: nil, 100_000: nil, 100_001: {resilience.ErrTooLarge}} {
		f := newFake(t, `"MaxResponseBytes":100000`, always(reply{status: 200, body: strings.NewReader(strings.Repeat("x", size))}))
		e := f.get()
		wantEnd(t, e, 200, errs...)
		expect.Equal(t, "whole body", len(e.Body) == size, errs == nil)
		f.wantSeen(1)
		e.Release()
		e.Release()
	}
}
