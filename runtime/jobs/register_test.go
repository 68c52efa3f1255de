package jobs_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func TestStoreBelongsToOneConnector(t *testing.T) {
	f := newFixture(t)
	f.open(``, countingInput())
	expect.Equal(t, "logged", f.logged("the store is new"), true)
	for name, want := range map[string]string{"other": "Jobs.Store: it belongs to the connector test, and this is other", "": `Connector.Name "": want a name`} {
		_, err := jobs.Open(t.Context(), jobs.Config{Store: f.store}, jobs.Connector{Name: name, Outputs: []jobs.Output{f.sink()}})
		expect.ErrorSays(t, err, want)
	}
}

func TestNodesWithDifferentDeclarationsLogWarnings(t *testing.T) {
	f := newFixture(t)
	f.start(``, failingInput(errDown)).waitFor(jobs.StateParked, 1)
	renamed := countingInput()
	renamed.Name = "other"
	f.open(``, renamed)
	expect.Equal(t, "the new node warns", f.logged("level=WARN", "not declared", "input=in", "jobs=1"), true)
	expect.Eventually(f, "the old node warns", func() bool {
		return f.logged("level=WARN", "another node declares", "here=in>sink there=other>sink")
	})
}

func TestStartTimeInTheFutureIsRefusedAndLeavesNoCheckpoint(t *testing.T) {
	f := newFixture(t)
	_, err := f.tryOpen(inputSettings(`"StartTime": "2999-01-01T00:00:00Z"`), spanInput(succeed))
	expect.ErrorSays(t, err, "Jobs.Inputs.in.StartTime: it lies in the future")
	expect.Equal(t, "checkpoint",
		f.open(inputSettings(`"StartTime": "2001-01-01T00:00:00Z"`), spanInput(succeed)).in().Checkpoint, "2001-01-01T00:00:00Z")
}

func TestEarlierStartTimeCollectsTheDifferenceOnceAndALaterOneSkipsNothing(t *testing.T) {
	f := newFixture(t)
	now := time.Now().Unix()
	f.open(``, spanInput(succeed))
	earliest := now
	for _, start := range []int64{now - 1000, now - 5000, now - 2000, now} {
		expect.Equal(t, "warned early", f.logged("StartTime has no effect"), false)
		n := f.open(inputSettings(`"StartTime": %q, "SplitSeconds": 700`, rfc3339(start)), spanInput(succeed))
		n.runNow()
		n.start().waitFor(jobs.StateIdle, 1)
		earliest = min(earliest, start)
		n.wantContiguous(earliest)
		n.stop()
	}
	expect.Equal(t, "warned", f.logged("level=WARN", "StartTime has no effect"), true)
}

func TestMovingStartTimeForwardCancelsTheBackfill(t *testing.T) {
	f := newFixture(t)
	start := time.Now().Unix() - 3600
	in := spanInput(func(_ context.Context, s span) error {
		if s.From < start-7200 {
			return jobs.Permanent(errors.New("beyond the retention"))
		}
		return nil
	})
	for _, step := range []struct {
		from int64
		want jobs.State
	}{{start, jobs.StateIdle}, {start - 100*3600, jobs.StateFailed}, {start - 7200, jobs.StateIdle}} {
		n := f.open(inputSettings(`"StartTime": %q, "SplitSeconds": 3600`, rfc3339(step.from)), in)
		n.runNow()
		n.start()
		expect.Eventually(f, "the run is over", func() bool { return n.in().Attempt == 0 })
		expect.Equal(t, "state", n.in().State, step.want)
		if step.want == jobs.StateIdle {
			n.wantContiguous(step.from)
		}
		n.stop()
	}
}

func TestStartNumberCanBeCorrectedUntilARunHasSucceeded(t *testing.T) {
	f := newFixture(t)
	f.open(``, countingInput())
	n := f.start(inputSettings(`"StartNumber": 10`), countingInput())
	f.waitForNumbers(11, 12, 13)
	n.stop()
	expect.Equal(t, "checkpoint", f.open(inputSettings(`"StartNumber": 5`), countingInput()).in().Checkpoint, "13")
	expect.Equal(t, "warned", f.logged("level=WARN", "StartNumber has no effect"), true)
}
