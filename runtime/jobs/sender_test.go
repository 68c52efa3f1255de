package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
)

// countingInput emits the next three numbers in each run, each in a batch of its own.
func countingInput() jobs.Input {
	in := jobs.NumberInput("in", onlyOnce, func(_ context.Context, last int64, emit jobs.Emit[int64]) (int64, error) {
		return last + 3, emitAll(emit, last+1, last+3)
	})
	in.Settings.BatchRecords = new(1)
	return in
}

// A flakyOutput records every batch that it gets, and returns the result of fail.
type flakyOutput struct {
	seen syncList[jobs.Batch]
	fail atomic.Pointer[func(jobs.Batch) error]
}

func newFlakyOutput(fail func(jobs.Batch) error) *flakyOutput {
	s := &flakyOutput{}
	s.fail.Store(&fail)
	return s
}

func (s *flakyOutput) stopFailing() { s.fail.Store(new(func(jobs.Batch) error { return nil })) }

func (s *flakyOutput) output() jobs.Output {
	return jobs.Output{Name: "flaky", Send: func(_ context.Context, b jobs.Batch) error {
		s.seen.add(b)
		return (*s.fail.Load())(b)
	}}
}

func (s *flakyOutput) order() (order string) {
	for _, b := range s.seen.all() {
		order += string(b.Lines[:1])
	}
	return order
}

func (n *node) waitForOutput(state jobs.State, attempts int) (s jobs.OutputStatus) {
	n.f.Helper()
	expect.Eventually(n.f, fmt.Sprintf("the output is %s after %d attempts", state, attempts), func() bool {
		s = n.out()
		return s.State == state && len(s.Recent) >= attempts
	})
	return s
}

func TestFailingOutputNeitherBlocksAnotherNorRepeatsTheCollection(t *testing.T) {
	f := newFixture(t)
	down := newFlakyOutput(func(jobs.Batch) error { return errDown })
	n := f.start(`"Outputs": {"Flaky": {"BackoffSeconds": 100}}`, countingInput(), down.output(), f.sink())
	f.waitForNumbers(1, 2, 3)
	n.runNow()
	f.waitForNumbers(1, 2, 3, 4, 5, 6)
	for attempts := 1; attempts <= 2; attempts++ {
		s := n.waitForOutput(jobs.StateParked, attempts)
		expect.Equal(t, "wait, which does not grow", parkedFor(s.Activity), 100*time.Second)
		expect.Equal(t, "pending", s.Pending, jobs.Amount{Batches: 6, Records: 6})
		expect.Equal(t, "lags", s.Lag > 0, true)
		if attempts == 2 {
			down.stopFailing()
		}
		expect.NoError(f, n.SendNow(t.Context(), "flaky"))
	}
	n.waitForOutput(jobs.StateIdle, 8)
	expect.Equal(t, "order", down.order(), "11123456")
	expect.Equal(t, "runs", len(n.in().Recent), 2)

	ids := map[string]bool{}
	for _, b := range down.seen.all() {
		expect.Equal(t, "id, beside the other output's", b.ID, f.sent.all()[b.Lines[0]-'1'].ID)
		expect.Equal(t, "id fits a file name", regexp.MustCompile(`^in-[-a-z0-9]+$`).MatchString(b.ID), true)
		ids[b.ID] = true
	}
	expect.Equal(t, "ids", len(ids), 6)
}

func TestOutputThatHangsBlocksNoOtherAndTimesOut(t *testing.T) {
	f := newFixture(t)
	hung := jobs.Output{Name: "hung", Send: func(ctx context.Context, _ jobs.Batch) error { <-ctx.Done(); return nil }}
	n := f.start(`"Outputs": {"hung": {"TimeoutSeconds": 1}}`, countingInput(), hung, f.sink())
	f.waitForNumbers(1, 2, 3)
	s := n.waitForOutput(jobs.StateParked, 1)
	expect.ErrorSays(t, errors.New(s.LastError), "TimeoutSeconds")
	expect.Equal(t, "pending", s.Pending.Batches, 3)
}

func TestBatchThatRunsOutOfRetriesIsKeptReportedAndSentAgain(t *testing.T) {
	f := newFixture(t)
	selective := newFlakyOutput(func(b jobs.Batch) error {
		if b.Lines[0] == '2' {
			return errDown
		}
		return nil
	})
	const settings = `"Outputs": {"flaky": {"MaxRetries": 2, "BackoffSeconds": 0.01}}`
	n := f.start(settings, countingInput(), selective.output())
	s := n.waitForOutput(jobs.StateFailed, 5)
	expect.Equal(t, "order", selective.order(), "12223")
	expect.Equal(t, "failed", s.Failed, jobs.Amount{Batches: 1, Records: 1})
	id := selective.seen.all()[1].ID
	expect.Equal(t, "report", f.exhausted.all()[0], jobs.Exhausted{Input: "in", Output: "flaky", Batch: id, Attempts: 3, Err: errDown})
	expect.Equal(t, "logged", f.logged("level=ERROR", "given up", "output=flaky", id), true)
	n.stop()

	// River would purge a discarded job after a week, so the batch must not depend on a River job.
	n.exec(`DELETE FROM river_job`)
	n = f.start(settings, countingInput(), selective.output())
	expect.Eventually(f, "only the failed batch is left", func() bool { return n.count("sturdy_batch") == 1 })
	failed, err := n.FailedBatches(t.Context(), "flaky", 0, 10)
	expect.NoError(f, err)
	expect.Equal(t, "listed", fmt.Sprint(failed), fmt.Sprint([]jobs.FailedBatch{
		{ID: id, Input: "in", Records: 1, Attempts: 3, FailedAt: failed[0].FailedAt, Error: errDown.Error()},
	}))

	selective.stopFailing()
	expect.NoError(f, n.Resend(t.Context(), "flaky", id))
	n.waitForOutput(jobs.StateIdle, 6)
	expect.Equal(t, "order", selective.order(), "122232")
	expect.Equal(t, "id", selective.seen.all()[5].ID, id)
	expect.Equal(t, "a second time", errors.Is(n.Resend(t.Context(), "flaky", id), jobs.ErrNotFound), true)
}

func TestRefusedBatchesCanBeDiscardedOrAllSentAgain(t *testing.T) {
	f := newFixture(t)
	refusing := newFlakyOutput(func(jobs.Batch) error { return &source.Error{StatusCode: 400} })
	n := f.start(``, countingInput(), refusing.output())
	n.waitForOutput(jobs.StateFailed, 3)
	second, err := n.FailedBatches(t.Context(), "flaky", 1, 1)
	expect.NoError(f, err)
	same, err := n.FailedBatch(t.Context(), "flaky", second[0].ID)
	expect.NoError(f, err)
	expect.Equal(t, "found by its id", same, second[0])
	expect.NoError(f, n.Discard(t.Context(), "flaky", second[0].ID))
	_, err = n.FailedBatch(t.Context(), "flaky", second[0].ID)
	for _, err := range []error{
		err,
		n.Discard(t.Context(), "flaky", second[0].ID), n.Resend(t.Context(), "flaky", "\x00\xff"),
		n.Resend(t.Context(), "other", second[0].ID), n.SendNow(t.Context(), "in"), n.RunNow(t.Context(), "flaky"),
	} {
		expect.Equal(t, "not found", errors.Is(err, jobs.ErrNotFound), true)
	}
	refusing.stopFailing()
	resent, err := n.ResendAll(t.Context(), "flaky")
	expect.NoError(f, err)
	expect.Equal(t, "resent", resent, 2)
	n.waitForOutput(jobs.StateIdle, 5)
	expect.Equal(t, "order", refusing.order(), "12313")
}

func TestNextBatchWaitsForTheRetryAtOfOneThatWasGivenUp(t *testing.T) {
	f := newFixture(t)
	busy := newFlakyOutput(func(jobs.Batch) error { return &source.Error{StatusCode: 429, RetryAt: time.Now().Add(time.Hour)} })
	s := f.start(`"Outputs": {"flaky": {"Retry": false}}`, countingInput(), busy.output()).waitForOutput(jobs.StateFailed, 1)
	expect.Equal(t, "failed and pending", fmt.Sprint(s.Failed.Batches, s.Pending.Batches), "1 2")
	expect.Equal(t, "waits", parkedFor(s.Activity) > time.Hour-expect.Timeout, true)
}

func TestInputSendsOnlyToTheOutputsThatItNames(t *testing.T) {
	f := newFixture(t)
	in, other := countingInput(), newFlakyOutput(func(jobs.Batch) error { return errDown })
	in.Outputs = []string{"sink"}
	n := f.start(``, in, other.output(), f.sink())
	f.waitForNumbers(1, 2, 3)
	expect.Equal(t, "batches for the other", n.out().Pending.Batches+int64(other.seen.len()), 0)
}

func TestBatchesOfAnOutputThatIsNoLongerDeclaredAreKept(t *testing.T) {
	f := newFixture(t)
	down := newFlakyOutput(func(jobs.Batch) error { return errDown })
	n := f.start(``, countingInput(), down.output())
	n.waitForOutput(jobs.StateParked, 1)
	n.stop()

	n = f.start(``, countingInput())
	expect.Equal(t, "logged", f.logged("level=WARN", "not declared", "output=flaky", "batches=3"), true)
	n.runNow()
	f.waitForNumbers(4, 5, 6)
	n.stop()

	down.stopFailing()
	n = f.start(``, countingInput(), down.output())
	expect.NoError(f, n.SendNow(t.Context(), "flaky"))
	n.waitForOutput(jobs.StateIdle, 4)
	expect.Equal(t, "order", down.order(), "1123")
}

func TestOutputTakesAsManyBatchesAtOnceAsItDeclares(t *testing.T) {
	f := newFixture(t)
	slow := make(gate)
	parallel := newFlakyOutput(func(b jobs.Batch) error {
		if <-slow; b.Lines[0] == '1' {
			return errDown
		}
		return nil
	})
	out := parallel.output()
	out.Settings.Concurrency = new(2)
	n := f.start(``, countingInput(), out)
	f.start(``, countingInput(), out)
	expect.Eventually(f, "two batches are being sent", func() bool { return parallel.seen.len() == 2 })
	expect.Equal(t, "jobs", n.count("sturdy_task"), 2)
	slow.open()
	s := n.waitForOutput(jobs.StateParked, 3)
	expect.Equal(t, "each was tried once, and the failed one is left", fmt.Sprint(parallel.seen.len(), s.Pending.Batches), "3 1")
}
