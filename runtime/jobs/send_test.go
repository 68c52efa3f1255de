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

// counting emits the next three numbers in each run, each as a batch.
func counting() jobs.Input {
	in := jobs.NumberInput("in", never, func(_ context.Context, last int64, emit jobs.Emit[int64]) (int64, error) {
		return last + 3, emitAll(emit, last+1, last+3)
	})
	in.Settings.BatchRecords = new(1)
	return in
}

// A shaky output sees every batch, and fails as it is told.
type shaky struct {
	seen list[jobs.Batch]
	fail atomic.Pointer[func(jobs.Batch) error]
}

func newShaky(fail func(jobs.Batch) error) *shaky {
	s := &shaky{}
	s.fail.Store(&fail)
	return s
}

func (s *shaky) mend() { s.fail.Store(new(func(jobs.Batch) error { return nil })) }

func (s *shaky) output() jobs.Output {
	return jobs.Output{Name: "shaky", Send: func(_ context.Context, b jobs.Batch) error {
		s.seen.add(b)
		return (*s.fail.Load())(b)
	}}
}

func (s *shaky) order() (order string) {
	for _, b := range s.seen.all() {
		order += string(b.Lines[:1])
	}
	return order
}

func (n *node) waitForOutput(state jobs.State, attempts int) (s jobs.OutputStatus) {
	n.r.Helper()
	expect.Eventually(n.r, fmt.Sprintf("the output is %s after %d attempts", state, attempts), func() bool {
		s = n.out()
		return s.State == state && len(s.Recent) >= attempts
	})
	return s
}

func TestFailingOutputNeitherBlocksAnotherNorRepeatsTheCollection(t *testing.T) {
	r := newRig(t)
	down := newShaky(func(jobs.Batch) error { return errDown })
	n := r.start(`"Outputs": {"Shaky": {"BackoffSeconds": 100}}`, counting(), down.output(), r.sink())
	r.waitForNumbers(1, 2, 3)
	n.runNow()
	r.waitForNumbers(1, 2, 3, 4, 5, 6)
	for attempts := 1; attempts <= 2; attempts++ {
		s := n.waitForOutput(jobs.StateParked, attempts)
		expect.Equal(t, "wait, which does not grow", parkedFor(s.Activity), 100*time.Second)
		expect.Equal(t, "pending", s.Pending, jobs.Amount{Batches: 6, Records: 6})
		expect.Equal(t, "lags", s.Lag > 0, true)
		if attempts == 2 {
			down.mend()
		}
		expect.NoError(r, n.SendNow(t.Context(), "shaky"))
	}
	n.waitForOutput(jobs.StateIdle, 8)
	expect.Equal(t, "order", down.order(), "11123456")
	expect.Equal(t, "runs", len(n.in().Recent), 2)

	ids := map[string]bool{}
	for _, b := range down.seen.all() {
		expect.Equal(t, "id, beside the other output's", b.ID, r.sent.all()[b.Lines[0]-'1'].ID)
		expect.Equal(t, "id fits a file name", regexp.MustCompile(`^in-[-a-z0-9]+$`).MatchString(b.ID), true)
		ids[b.ID] = true
	}
	expect.Equal(t, "ids", len(ids), 6)
}

func TestOutputThatHangsBlocksNoOtherAndTimesOut(t *testing.T) {
	r := newRig(t)
	hung := jobs.Output{Name: "hung", Send: func(ctx context.Context, _ jobs.Batch) error { <-ctx.Done(); return nil }}
	n := r.start(`"Outputs": {"hung": {"TimeoutSeconds": 1}}`, counting(), hung, r.sink())
	r.waitForNumbers(1, 2, 3)
	s := n.waitForOutput(jobs.StateParked, 1)
	expect.ErrorSays(t, errors.New(s.LastError), "TimeoutSeconds")
	expect.Equal(t, "pending", s.Pending.Batches, 3)
}

func TestBatchThatRunsOutOfRetriesIsKeptReportedAndSentAgain(t *testing.T) {
	r := newRig(t)
	picky := newShaky(func(b jobs.Batch) error {
		if b.Lines[0] == '2' {
			return errDown
		}
		return nil
	})
	const settings = `"Outputs": {"shaky": {"MaxRetries": 2, "BackoffSeconds": 0.01}}`
	n := r.start(settings, counting(), picky.output())
	s := n.waitForOutput(jobs.StateFailed, 5)
	expect.Equal(t, "order", picky.order(), "12223")
	expect.Equal(t, "failed", s.Failed, jobs.Amount{Batches: 1, Records: 1})
	id := picky.seen.all()[1].ID
	expect.Equal(t, "report", r.exhausted.all()[0], jobs.Exhausted{Input: "in", Output: "shaky", Batch: id, Attempts: 3, Err: errDown})
	expect.Equal(t, "logged", r.logged("level=ERROR", "given up", "output=shaky", id), true)
	n.stop()

	// River would purge a discarded job after a week. The batch does not rest on one.
	n.exec(`DELETE FROM river_job`)
	n = r.start(settings, counting(), picky.output())
	expect.Eventually(r, "only the failed batch is left", func() bool { return n.count("sturdy_batch") == 1 })
	failed, err := n.FailedBatches(t.Context(), "shaky", 0, 10)
	expect.NoError(r, err)
	expect.Equal(t, "listed", fmt.Sprint(failed), fmt.Sprint([]jobs.FailedBatch{
		{ID: id, Input: "in", Records: 1, Attempts: 3, FailedAt: failed[0].FailedAt, Error: errDown.Error()},
	}))

	picky.mend()
	expect.NoError(r, n.Resend(t.Context(), "shaky", id))
	n.waitForOutput(jobs.StateIdle, 6)
	expect.Equal(t, "order", picky.order(), "122232")
	expect.Equal(t, "id", picky.seen.all()[5].ID, id)
	expect.Equal(t, "a second time", errors.Is(n.Resend(t.Context(), "shaky", id), jobs.ErrNotFound), true)
}

func TestRefusedBatchesCanBeDiscardedOrAllSentAgain(t *testing.T) {
	r := newRig(t)
	refusing := newShaky(func(jobs.Batch) error { return &source.Error{StatusCode: 400} })
	n := r.start(``, counting(), refusing.output())
	n.waitForOutput(jobs.StateFailed, 3)
	second, err := n.FailedBatches(t.Context(), "shaky", 1, 1)
	expect.NoError(r, err)
	same, err := n.FailedBatch(t.Context(), "shaky", second[0].ID)
	expect.NoError(r, err)
	expect.Equal(t, "found by its id", same, second[0])
	expect.NoError(r, n.Discard(t.Context(), "shaky", second[0].ID))
	_, err = n.FailedBatch(t.Context(), "shaky", second[0].ID)
	for _, err := range []error{
		err,
		n.Discard(t.Context(), "shaky", second[0].ID), n.Resend(t.Context(), "shaky", "\x00\xff"),
		n.Resend(t.Context(), "other", second[0].ID), n.SendNow(t.Context(), "in"), n.RunNow(t.Context(), "shaky"),
	} {
		expect.Equal(t, "not found", errors.Is(err, jobs.ErrNotFound), true)
	}
	refusing.mend()
	resent, err := n.ResendAll(t.Context(), "shaky")
	expect.NoError(r, err)
	expect.Equal(t, "resent", resent, 2)
	n.waitForOutput(jobs.StateIdle, 5)
	expect.Equal(t, "order", refusing.order(), "12313")
}

func TestNextBatchWaitsForTheRetryAtOfOneThatWasGivenUp(t *testing.T) {
	r := newRig(t)
	busy := newShaky(func(jobs.Batch) error { return &source.Error{StatusCode: 429, RetryAt: time.Now().Add(time.Hour)} })
	s := r.start(`"Outputs": {"shaky": {"Retry": false}}`, counting(), busy.output()).waitForOutput(jobs.StateFailed, 1)
	expect.Equal(t, "failed and pending", fmt.Sprint(s.Failed.Batches, s.Pending.Batches), "1 2")
	expect.Equal(t, "waits", parkedFor(s.Activity) > time.Hour-patience, true)
}

func TestInputSendsOnlyToTheOutputsThatItNames(t *testing.T) {
	r := newRig(t)
	in, other := counting(), newShaky(func(jobs.Batch) error { return errDown })
	in.Outputs = []string{"sink"}
	n := r.start(``, in, other.output(), r.sink())
	r.waitForNumbers(1, 2, 3)
	expect.Equal(t, "batches for the other", n.out().Pending.Batches+int64(other.seen.len()), 0)
}

func TestBatchesOfAnOutputThatIsNoLongerDeclaredAreKept(t *testing.T) {
	r := newRig(t)
	down := newShaky(func(jobs.Batch) error { return errDown })
	n := r.start(``, counting(), down.output())
	n.waitForOutput(jobs.StateParked, 1)
	n.stop()

	n = r.start(``, counting())
	expect.Equal(t, "logged", r.logged("level=WARN", "not declared", "output=shaky", "batches=3"), true)
	n.runNow()
	r.waitForNumbers(4, 5, 6)
	n.stop()

	down.mend()
	n = r.start(``, counting(), down.output())
	expect.NoError(r, n.SendNow(t.Context(), "shaky"))
	n.waitForOutput(jobs.StateIdle, 4)
	expect.Equal(t, "order", down.order(), "1123")
}
