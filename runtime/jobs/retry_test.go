package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

func failingInput(err error) jobs.Input {
	return jobs.NewInput("in", onlyOnce, func(context.Context, jobs.Emit[int64]) error { return err })
}

// parkedFor returns the wait that follows the last attempt.
func parkedFor(a jobs.Activity) time.Duration { return a.NextRun.Sub(a.Recent[len(a.Recent)-1].Ended) }

func TestParkingDoublesUpToTheCapUntilTheRetriesRunOut(t *testing.T) {
	f := newFixture(t)
	n := f.start(inputSettings(`"MaxRetries": 4, "BackoffSeconds": 100, "MaxBackoffSeconds": 500`), failingInput(errDown))
	for i, want := range []float64{100, 200, 400, 500} {
		s := n.waitFor(jobs.StateParked, i+1)
		expect.Equal(t, "wait", parkedFor(s.Activity).Seconds(), want)
		expect.Equal(t, "attempt", fmt.Sprint(s.Attempt, " of ", s.MaxAttempts), fmt.Sprint(i+2, " of 5"))
		expect.Equal(t, "reports", f.exhausted.len(), 0)
		n.runNow()
	}
	s := n.waitFor(jobs.StateFailed, 5)
	expect.Equal(t, "last error", s.LastError, errDown.Error())
	expect.Equal(t, "outcome", s.Recent[4].Outcome, jobs.GaveUp)
	expect.Eventually(f, "the callback is called", func() bool { return f.exhausted.len() > 0 })
	expect.Equal(t, "report", f.exhausted.all()[0], jobs.Exhausted{Input: "in", Attempts: 5, Err: errDown})
	expect.Equal(t, "logged", f.logged("level=ERROR", "given up", "input=in", "attempts=5", errDown.Error()), true)
}

// River keeps a job with a short wait in its queue. A wait of over 5 s needs its leader. This test has
// both.
func TestParkedJobRunsByItselfAndNoSooner(t *testing.T) {
	f := newFixture(t)
	var starts syncList[time.Time]
	n := f.start(inputSettings(`"BackoffSeconds": 2.6`), jobs.NewInput("in", onlyOnce, func(context.Context, jobs.Emit[int64]) error {
		if starts.add(time.Now()) < 3 {
			return errDown
		}
		return nil
	}))
	s := n.waitFor(jobs.StateIdle, 3)
	at := starts.all()
	expect.Equal(t, "waited", at[1].Sub(at[0]) >= 2599*time.Millisecond && at[2].Sub(at[1]) >= 5199*time.Millisecond, true)
	expect.Equal(t, "the last error stays", s.LastError, errDown.Error())
}

func TestJobIsNeverParkedForLessThanRetryAt(t *testing.T) {
	f := newFixture(t)
	at := time.Now().Add(3 * time.Hour)
	err := fmt.Errorf("reading: %w", errors.Join(&source.Error{StatusCode: 503}, &source.Error{StatusCode: 429, RetryAt: at}))
	in := jobs.NewInput("in", "1h", func(context.Context, jobs.Emit[int64]) error { return err })
	n := f.start(inputSettings(`"MaxRetries": 1, "BackoffSeconds": 1, "MaxBackoffSeconds": 2`), in)
	nearly := func(next time.Time) bool { return !next.Before(at) && next.Before(at.Add(expect.Timeout)) }
	expect.Equal(t, "the retry waits", nearly(n.waitFor(jobs.StateParked, 1).NextRun), true)
	n.runNow()
	expect.Equal(t, "the next run waits", nearly(n.waitFor(jobs.StateFailed, 2).NextRun), true)
}

func TestTimeoutKeepsWhatTheSourceAskedFor(t *testing.T) {
	f := newFixture(t)
	s := f.start(inputSettings(`"TimeoutSeconds": 0.2`), jobs.NewInput("in", onlyOnce,
		func(ctx context.Context, _ jobs.Emit[int64]) error {
			<-ctx.Done()
			return &source.Error{StatusCode: 429, RetryAt: time.Now().Add(time.Hour), Err: ctx.Err()}
		})).waitFor(jobs.StateParked, 1)
	expect.ErrorSays(t, errors.New(s.LastError), "TimeoutSeconds", "429")
	expect.Equal(t, "waits", parkedFor(s.Activity) > time.Hour-expect.Timeout, true)
}

func TestClientErrorsAreNotRetried(t *testing.T) {
	for name, c := range map[string]struct {
		settings string
		err      error
		want     jobs.State
	}{
		"bad credentials":   {``, &source.Error{Err: source.ErrRejected, RetryAt: time.Now().Add(time.Hour)}, jobs.StateFailed},
		"404":               {``, fmt.Errorf("reading: %w", &source.Error{StatusCode: 404}), jobs.StateFailed},
		"marked":            {``, jobs.Permanent(errDown), jobs.StateFailed},
		"retry is off":      {`"Retry": false`, errDown, jobs.StateFailed},
		"no retries":        {`"MaxRetries": 0`, errDown, jobs.StateFailed},
		"unreadable result": {``, &source.Error{StatusCode: 200, Err: source.ErrUnreadableResult}, jobs.StateFailed},
		"accepted write":    {``, &source.Error{Method: "POST", StatusCode: 202, Err: source.ErrNotFinished}, jobs.StateFailed},
		"unfinished read":   {``, &source.Error{Method: "GET", StatusCode: 202, Err: source.ErrNotFinished}, jobs.StateParked},
		"throttling 403":    {``, &source.Error{StatusCode: 403, CountsAs: 429}, jobs.StateParked},
		"transient 423":     {``, &source.Error{StatusCode: 423, CountsAs: 500}, jobs.StateParked},
		"HTML page":         {``, &source.Error{StatusCode: 200, CountsAs: 401, Err: source.ErrOutcomeUnknown}, jobs.StateParked},
		"408":               {``, &source.Error{StatusCode: 408}, jobs.StateParked},
		"429":               {``, &source.Error{StatusCode: 429}, jobs.StateParked},
		"open breaker":      {``, &source.Error{Err: source.ErrCircuitOpen}, jobs.StateParked},
		"own cancellation":  {``, context.Canceled, jobs.StateParked},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			expect.Equal(t, "attempts",
				len(f.start(inputSettings("%s", c.settings), failingInput(c.err)).waitFor(c.want, 1).Recent), 1)
		})
	}
}

func TestJobWhoseCallWasNotAttemptedWaitsUntilTheCredentialsMayBeTriedAgain(t *testing.T) {
	f := newFixture(t)
	fake := sourcetest.NewLoopback(t)
	var requests atomic.Int64
	fake.Inject(func(sourcetest.Request) sourcetest.Fault { requests.Add(1); return sourcetest.Fault{Status: 401} })
	km, err := abbkm.New(fake.Config(), fake.Option(), abbkm.WithBasicAuth("user", "wrong"))
	expect.NoError(f, err)
	defer km.Close()
	n := f.start(``, countingInput(), jobs.Output{Name: "km", Send: func(ctx context.Context, _ jobs.Batch) error {
		_, err := km.GetTag(ctx, &abbkm.GetTagParams{ID: "TT-101"})
		// The error of another call, which comes first, must not hide that this one was not attempted.
		return errors.Join(&source.Error{StatusCode: 503}, err)
	}})
	s := n.waitForOutput(jobs.StateFailed, 2)
	expect.Equal(t, "attempts", fmt.Sprint(outcomes(s.Activity)), "[gave up parked]")
	expect.Equal(t, "failed, pending and requests", fmt.Sprint(s.Failed.Batches, s.Pending.Batches, requests.Load()), "1 2 1")
	expect.Equal(t, "waits until the credentials may be tried again", parkedFor(s.Activity) > 15*time.Minute-expect.Timeout, true)
}

func TestCredentialsInAnErrorReachNeitherTheLogNorTheStore(t *testing.T) {
	f := newFixture(t)
	err := &url.Error{Op: "Get", URL: "https://me:SECRET@logs.test/a?key=SECRET", Err: errDown}
	s := f.start(inputSettings(`"MaxRetries": 1, "BackoffSeconds": 0.01`), failingInput(err)).waitFor(jobs.StateFailed, 2)
	expect.Equal(t, "stored", s.LastError, `Get "https://[hidden]@logs.test/a?[hidden]": the source is down`)
	expect.Eventually(f, "it is logged", func() bool { return f.logged("given up", "logs.test") })
	expect.Equal(t, "leaks", f.logged("SECRET"), false)
}

func TestCallbackThatPanicsStopsNothing(t *testing.T) {
	f := newFixture(t)
	f.onExhausted = func() { panic("a bug") }
	n := f.start(``, failingInput(jobs.Permanent(errDown)))
	expect.Eventually(f, "the panic is logged", func() bool { return f.logged("OnExhausted failed", "a bug") })
	n.runNow()
	n.waitFor(jobs.StateFailed, 2)
}

func TestWaitsAreFiniteForAnyRetry(t *testing.T) {
	s := jobs.RetrySettings{Retry: new(true), MaxRetries: new(1_000_000), BackoffSeconds: new(30.0), MaxBackoffSeconds: new(900.0)}
	for retry, want := range map[int]float64{0: 0, 1: 30, 5: 480, 6: 900, 64: 900, 1_000_000: 900, 1_000_001: 0} {
		wait, ok := s.Wait(retry)
		expect.Equal(t, fmt.Sprint("retry ", retry), fmt.Sprint(wait.Seconds(), ok), fmt.Sprint(want, want > 0))
	}
}

// brokenSource starts a source that responds with 502. The function that it returns makes a call, and
// reports how many attempts the call made.
func brokenSource(t *testing.T, settings string) (attempts func(context.Context) int) {
	fake := sourcetest.NewLoopback(t)
	fake.Inject(func(sourcetest.Request) sourcetest.Fault { return sourcetest.Fault{Status: 502} })
	cfg, err := source.ParseConfig(fmt.Appendf(nil, `{"BaseUrl": %q, "VForge.Http": {"CircuitBreakerEnabled": false %s}}`, fake.Config().BaseURL, settings))
	expect.Equal(t, "error", err, nil)
	km, err := abbkm.New(cfg, fake.Option())
	expect.Equal(t, "error", err, nil)
	t.Cleanup(func() { km.Close() })
	return func(ctx context.Context) int {
		_, err := km.GetTag(ctx, &abbkm.GetTagParams{ID: "TT-101"})
		e, _ := errors.AsType[*source.Error](err)
		return e.Attempts
	}
}

func TestCallsRetryThreeTimesThreeSecondsApartBeforeTheJobDoes(t *testing.T) {
	f := newFixture(t)
	call := brokenSource(t, ``)
	s := f.start(``, jobs.NewInput("in", onlyOnce, func(ctx context.Context, _ jobs.Emit[int64]) error {
		return fmt.Errorf("%d attempts", call(ctx))
	})).waitFor(jobs.StateParked, 1)
	expect.Equal(t, "error", s.LastError, "4 attempts")
	expect.Equal(t, "took 9 s", s.Recent[0].Ended.Sub(s.Recent[0].Started) >= 9*time.Second, true)
	expect.Equal(t, "wait", parkedFor(s.Activity), 30*time.Second)
}

func TestHTTPDefaultsChangeInARunningJobAndAConnectionOverridesThem(t *testing.T) {
	f := newFixture(t)
	plain, explicit := brokenSource(t, ``), brokenSource(t, `, "MaxRetries": 2`)
	contexts := make(chan context.Context, 1)
	in := jobs.NewInput("in", onlyOnce, func(ctx context.Context, _ jobs.Emit[int64]) error {
		contexts <- ctx
		<-f.Context().Done()
		return nil
	})
	const settings = `"Http": {"MaxRetries": 5, "RetryIntervalMs": 1}`
	f.start(settings, in)
	ctx := <-contexts
	expect.Equal(t, "attempts by the default", plain(ctx), 6)
	expect.Equal(t, "attempts by the connection", explicit(ctx), 3)

	expect.NoError(f, f.open(settings, in).SaveHTTP(ctx, 0, jobs.HTTPSettings{MaxRetries: new(0)}))
	expect.Eventually(f, "the running job follows what another node saved", func() bool { return plain(ctx) == 1 })
	expect.Equal(t, "attempts by the connection", explicit(ctx), 3)
}
