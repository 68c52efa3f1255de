package jobs_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/paging"
)

var errDown = errors.New("the source is down")

func TestWhatAFailedJobCollectedIsDiscarded(t *testing.T) {
	f := newFixture(t)
	var attempts atomic.Int64
	staged := make(gate)
	n := f.start(inputSettings(`"BatchRecords": 2, "BackoffSeconds": 0.01`), jobs.NewInput("in", onlyOnce,
		func(ctx context.Context, emit jobs.Emit[int64]) error {
			if attempts.Add(1) > 1 {
				return emitAll(emit, 1, 5)
			}
			err := emitAll(emit, 101, 107)
			staged.wait(ctx)
			return errors.Join(err, errDown)
		}))
	expect.Eventually(f, "the result is in the store while the job runs", func() bool { return n.count("sturdy_batch") == 3 })
	expect.Equal(t, "pending", n.out().Pending, jobs.Amount{})
	staged.open()
	f.waitForNumbers(1, 2, 3, 4, 5)
	expect.Equal(t, "batches", f.sent.len(), 3)
	expect.Eventually(f, "the store is empty", func() bool {
		return n.count("sturdy_batch")+n.count("sturdy_task")+n.count("sturdy_delivery") == 0
	})
}

func TestNoKindOfFailurePublishesAPartialResult(t *testing.T) {
	f := newFixture(t)
	stuck := make(gate)
	defer stuck.open()
	ways := []struct {
		fail func(context.Context, jobs.Emit[float64]) error
		want string
	}{
		{func(context.Context, jobs.Emit[float64]) error { panic("a bug") }, "panic: a bug"},
		{func(_ context.Context, emit jobs.Emit[float64]) error { _ = emit(math.NaN()); return nil }, "record 2 cannot be written as JSON"},
		{func(ctx context.Context, _ jobs.Emit[float64]) error { <-ctx.Done(); return nil }, "no progress for 1s (TimeoutSeconds)"},
		{func(context.Context, jobs.Emit[float64]) error { <-stuck; return nil }, "no progress"},
		{func(context.Context, jobs.Emit[float64]) error {
			return errors.New("bytes \x00\xff" + strings.Repeat("é", 5000))
		}, "bytes \uFFFD\uFFFDé"},
	}
	var runs atomic.Int64
	n := f.start(inputSettings(`"BatchRecords": 1, "Retry": false, "TimeoutSeconds": 1`), jobs.NewInput("in", onlyOnce,
		func(ctx context.Context, emit jobs.Emit[float64]) error {
			return errors.Join(emit(1), ways[runs.Add(1)-1].fail(ctx, emit))
		}))
	for i, way := range ways {
		if i > 0 {
			n.runNow()
		}
		expect.ErrorSays(t, errors.New(n.waitFor(jobs.StateFailed, i+1).LastError), way.want)
	}
	expect.Equal(t, "deliveries", n.count("sturdy_delivery")+f.sent.len(), 0)
}

func TestJobThatKeepsEmittingOutlivesTimeoutAndTakeover(t *testing.T) {
	f := newFixture(t)
	f.takeoverSeconds = 2
	var n *node
	n = f.open(inputSettings(`"TimeoutSeconds": 1.5`), jobs.NewInput("in", onlyOnce,
		func(ctx context.Context, emit jobs.Emit[int64]) error {
			for range 40 {
				time.Sleep(100 * time.Millisecond)
				if err := emit(1); err != nil {
					return err
				}
			}
			// The first lease has expired by now, so only heartbeats keep this pass from taking the task.
			return jobs.ScheduleOnce(ctx, n.Node)
		}))
	s := n.start().waitFor(jobs.StateIdle, 1)
	expect.Equal(t, "first attempt", fmt.Sprint(s.Recent[0].Outcome, " ", s.Recent[0].Records), "succeeded 40")
}

func TestRecordsArriveAsTheyWereEmitted(t *testing.T) {
	f := newFixture(t)
	type record struct{ Text string }
	texts := []string{"line\nbreak", "<é & \x00>", strings.Repeat("x", 700<<10), strings.Repeat("y", 700<<10), strings.Repeat("z", 2<<20), "last"}
	f.start(``, jobs.NewInput("in", onlyOnce, func(_ context.Context, emit jobs.Emit[record]) (err error) {
		for _, text := range texts {
			err = errors.Join(err, emit(record{text}))
		}
		return err
	}))
	expect.Eventually(f, "all is sent", func() bool { return f.sent.len() == 4 })
	var sizes []int
	for _, b := range f.sent.all() {
		records, err := jobs.Records[record](b)
		expect.NoError(f, err)
		for _, got := range records {
			expect.Equal(t, "the record is the same", got.Text == texts[0], true)
			texts = texts[1:]
		}
		sizes = append(sizes, b.Len())
		expect.Equal(t, "input", b.Input, "in")
	}
	expect.Equal(t, "records in each batch, of at most a MiB unless alone", fmt.Sprint(sizes), "[3 1 1 1]")
}

func TestTextThatIsNotUTF8IsRefusedAndNotReplaced(t *testing.T) {
	type timed struct {
		Took time.Duration
		Text string `json:"text,omitempty"`
	}
	for name, c := range map[string]struct {
		record any
		want   string // or "" for an error
	}{
		"a value":              {timed{Text: "25\xb0C"}, ""},
		"a key":                {map[string]int{"k\xe4": 1}, ""},
		"JSON":                 {json.RawMessage("\"\xb0\""), ""},
		"the source's own":     {[]any{timed{Took: 1}, json.RawMessage(`"\ufffd"`), "\uFFFD"}, `[{"Took":1},"\ufffd","` + "\uFFFD" + `"]`},
		"text about an escape": {`\ufffd`, `"\\ufffd"`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			n := f.start(``, jobs.NewInput("in", onlyOnce, func(_ context.Context, emit jobs.Emit[any]) error {
				return emit(c.record)
			}))
			if c.want == "" {
				expect.ErrorSays(t, errors.New(n.waitFor(jobs.StateFailed, 1).LastError), "record 1", "invalid UTF-8")
				return
			}
			expect.Eventually(f, "it is sent", func() bool { return f.sent.len() == 1 })
			expect.Equal(t, "lines", string(f.sent.all()[0].Lines), c.want+"\n")
		})
	}
}

func TestEmitIsSafeForConcurrentUseAndOnlyDuringTheRun(t *testing.T) {
	f := newFixture(t)
	kept := make(chan jobs.Emit[int64], 1)
	n := f.start(inputSettings(`"BatchRecords": 70`), jobs.NewInput("in", onlyOnce,
		func(_ context.Context, emit jobs.Emit[int64]) error {
			var all sync.WaitGroup
			for i := range int64(4) {
				all.Go(func() { _ = emitAll(emit, 100*i+1, 100*i+100) })
			}
			all.Wait()
			kept <- emit
			return nil
		}))
	n.waitFor(jobs.StateIdle, 1)
	expect.Eventually(f, "all is sent", func() bool { return len(f.numbers()) == 400 })
	var sum int64
	for _, number := range f.numbers() {
		sum += number
	}
	expect.Equal(t, "sum", sum, 400*401/2)
	expect.ErrorSays(t, (<-kept)(1), "after the function had returned")
}

func TestNextRunStartsFromTheLastCheckpointThatSucceeded(t *testing.T) {
	f := newFixture(t)
	var given syncList[int64]
	in := jobs.NumberInput("in", onlyOnce, func(_ context.Context, last int64, emit jobs.Emit[int64]) (int64, error) {
		err := emit(last + 1)
		if given.add(last) == 2 {
			err = errDown
		}
		return last + 1, err
	})
	const start = 1<<53 + 1 // a float64 cannot hold this number
	settings := inputSettings(`"Retry": false, "StartNumber": %d`, start)
	n := f.start(settings, in)
	n.waitFor(jobs.StateIdle, 1)
	n.runNow()
	expect.Equal(t, "checkpoint after the failure", n.waitFor(jobs.StateFailed, 2).Checkpoint, fmt.Sprint(start+1))
	n.stop()

	n = f.start(settings, in)
	n.runNow()
	expect.Equal(t, "checkpoint", n.waitFor(jobs.StateIdle, 3).Checkpoint, fmt.Sprint(start+2))
	f.waitForNumbers(start+1, start+2)
}

func TestNumberThatGoesBackIsRefused(t *testing.T) {
	f := newFixture(t)
	n := f.start(inputSettings(`"StartNumber": 7`), jobs.NumberInput("in", onlyOnce, func(context.Context, int64, jobs.Emit[int64]) (int64, error) {
		return 0, nil
	}))
	s := n.waitFor(jobs.StateFailed, 1)
	expect.ErrorSays(t, errors.New(s.LastError), "checkpoint 0, below the 7")
	expect.Equal(t, "checkpoint", s.Checkpoint, "7")
}

func TestPositionIsKeptWhenNoPageWasRead(t *testing.T) {
	f := newFixture(t)
	var given syncList[paging.Position]
	f.start(``, jobs.PositionInput("in", "100ms",
		func(_ context.Context, last paging.Position, _ jobs.Emit[int64]) (paging.Position, error) {
			return map[int]paging.Position{1: "1.first", 3: "1.second"}[given.add(last)], nil
		}))
	expect.Eventually(f, "it has run four times", func() bool { return given.len() >= 4 })
	expect.Equal(t, "positions", fmt.Sprintf("%q", given.all()[:4]), `["" "1.first" "1.first" "1.second"]`)
}

func TestRunThatStaysAtAFinalPositionFails(t *testing.T) {
	f := newFixture(t)
	final := paging.Position("1." + base64.RawURLEncoding.EncodeToString([]byte(`{"op":"List","style":"cursor","done":true}`)))
	n := f.start(``, jobs.PositionInput("in", onlyOnce, func(context.Context, paging.Position, jobs.Emit[int64]) (paging.Position, error) {
		return final, nil
	}))
	n.waitFor(jobs.StateIdle, 1)
	n.runNow()
	expect.ErrorSays(t, errors.New(n.waitFor(jobs.StateFailed, 2).LastError), "its pages have ended")
}

func TestCheckpointedInputStartsNoRunWhileOneIsRunningOrParked(t *testing.T) {
	f := newFixture(t)
	var attempts atomic.Int64
	running := make(gate)
	in := jobs.NumberInput("in", "100ms", func(ctx context.Context, last int64, _ jobs.Emit[int64]) (int64, error) {
		if attempts.Add(1) > 1 {
			return last, nil
		}
		running.wait(ctx)
		return 0, errDown
	})
	n := f.start(``, in)
	f.start(``, in)
	n.waitFor(jobs.StateRunning, 0)
	n.runNow()
	n.scheduleWhileDue()
	expect.Equal(t, "tasks while one is running", n.count("sturdy_task"), 1)
	running.open()
	n.waitFor(jobs.StateParked, 1)
	n.scheduleWhileDue()
	expect.Equal(t, "tasks while one is parked", n.count("sturdy_task"), 1)
	expect.Equal(t, "attempts", attempts.Load(), 1)
	n.runNow()
	expect.Eventually(f, "the schedule goes on", func() bool { return attempts.Load() > 3 })
}

func TestInputWithoutCheckpointRunsOnScheduleBesideAParkedJob(t *testing.T) {
	f := newFixture(t)
	var runs atomic.Int64
	n := f.start(``, jobs.NewInput("in", "100ms", func(context.Context, jobs.Emit[int64]) error {
		if runs.Add(1) == 1 {
			return errDown
		}
		return nil
	}))
	expect.Equal(t, "parked", n.waitFor(jobs.StateParked, 3).Parked, 1)
}

func TestSlowRunsDoNotPileUp(t *testing.T) {
	f := newFixture(t)
	slow := make(gate)
	defer slow.open()
	n := f.start(inputSettings(`"Concurrency": 1`), jobs.NewInput("in", "100ms", func(ctx context.Context, _ jobs.Emit[int64]) error {
		slow.wait(ctx)
		return nil
	}))
	expect.Eventually(f, "a run waits", func() bool { s := n.in(); return s.Running == 1 && s.Waiting == 1 })
	n.scheduleWhileDue()
	expect.Equal(t, "tasks", n.count("sturdy_task"), 2)
}

func TestParkedRunsDoNotPileUp(t *testing.T) {
	f := newFixture(t)
	n := f.start(inputSettings(`"Concurrency": 1, "Schedule": "100ms"`), failingInput(errDown))
	n.waitFor(jobs.StateParked, 4)
	n.scheduleWhileDue()
	expect.Equal(t, "tasks", n.count("sturdy_task"), 4)
}

func TestScheduleSurvivesARestartAndFollowsAChange(t *testing.T) {
	f := newFixture(t)
	in := jobs.NewInput("in", onlyOnce, func(context.Context, jobs.Emit[int64]) error { return nil })
	n := f.start(``, in)
	next := n.waitFor(jobs.StateIdle, 1).NextRun
	n.stop()
	expect.Equal(t, "next run", f.open(``, in).in().NextRun, next)
	next = f.open(inputSettings(`"Schedule": "30 6 1 1 *"`), in).in().NextRun
	expect.Equal(t, "next run by the cron line", next.Format("01-02 15:04 MST"), "01-01 06:30 UTC")
}

func TestCheckpointOfAnotherKindIsRefused(t *testing.T) {
	f := newFixture(t)
	f.open(``, jobs.NumberInput("in", onlyOnce, func(context.Context, int64, jobs.Emit[int64]) (int64, error) { return 0, nil }))
	_, err := f.tryOpen(``, jobs.TimeInput("in", onlyOnce, func(context.Context, time.Time, time.Time, jobs.Emit[int64]) error {
		return nil
	}))
	expect.ErrorSays(t, err, `input in`, `"number" in the store and "time" in the code`)
}
