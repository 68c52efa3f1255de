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
	r := newRig(t)
	r.open(``, counting())
	expect.Equal(t, "logged", r.logged("the store is new"), true)
	for name, want := range map[string]string{"other": "Jobs.Store: it belongs to the connector test, and this is other", "": `Connector.Name "": want a name`} {
		_, err := jobs.Open(t.Context(), jobs.Config{Store: r.store}, jobs.Connector{Name: name, Outputs: []jobs.Output{r.sink()}})
		expect.ErrorSays(t, err, want)
	}
}

func TestNodesThatDisagreeSaySo(t *testing.T) {
	r := newRig(t)
	r.start(``, failing(errDown)).waitFor(jobs.StateParked, 1)
	renamed := counting()
	renamed.Name = "other"
	r.open(``, renamed)
	expect.Equal(t, "the new node warns", r.logged("level=WARN", "not declared", "input=in", "jobs=1"), true)
	expect.Eventually(r, "the old node warns", func() bool { return r.logged("level=WARN", "another node declares", "here=in>sink there=other>sink") })
}

func TestStartTimeInTheFutureIsRefusedAndLeavesNoCheckpoint(t *testing.T) {
	r := newRig(t)
	_, err := r.tryOpen(input(`"StartTime": "2999-01-01T00:00:00Z"`), spans(succeed))
	expect.ErrorSays(t, err, "Jobs.Inputs.in.StartTime: it lies in the future")
	expect.Equal(t, "checkpoint", r.open(input(`"StartTime": "2001-01-01T00:00:00Z"`), spans(succeed)).in().Checkpoint, "2001-01-01T00:00:00Z")
}

func TestEarlierStartTimeCollectsTheDifferenceOnceAndALaterOneSkipsNothing(t *testing.T) {
	r := newRig(t)
	now := time.Now().Unix()
	r.open(``, spans(succeed))
	earliest := now
	for _, start := range []int64{now - 1000, now - 5000, now - 2000, now} {
		expect.Equal(t, "warned early", r.logged("StartTime has no effect"), false)
		n := r.open(input(`"StartTime": %q, "SplitSeconds": 700`, text(start)), spans(succeed))
		n.runNow()
		n.start().waitFor(jobs.StateIdle, 1)
		earliest = min(earliest, start)
		n.wantUnbroken(earliest)
		n.stop()
	}
	expect.Equal(t, "warned", r.logged("level=WARN", "StartTime has no effect"), true)
}

func TestEarlierStartTimeCanBeTakenBack(t *testing.T) {
	r := newRig(t)
	start := time.Now().Unix() - 3600
	in := spans(func(_ context.Context, s span) error {
		if s.From < start-7200 {
			return jobs.Permanent(errors.New("beyond the retention"))
		}
		return nil
	})
	for _, step := range []struct {
		from int64
		want jobs.State
	}{{start, jobs.StateIdle}, {start - 100*3600, jobs.StateFailed}, {start - 7200, jobs.StateIdle}} {
		n := r.open(input(`"StartTime": %q, "SplitSeconds": 3600`, text(step.from)), in)
		n.runNow()
		n.start()
		expect.Eventually(r, "the run is over", func() bool { return n.in().Attempt == 0 })
		expect.Equal(t, "state", n.in().State, step.want)
		if step.want == jobs.StateIdle {
			n.wantUnbroken(step.from)
		}
		n.stop()
	}
}

func TestStartNumberCanBeCorrectedUntilARunHasSucceeded(t *testing.T) {
	r := newRig(t)
	r.open(``, counting())
	n := r.start(input(`"StartNumber": 10`), counting())
	r.waitForNumbers(11, 12, 13)
	n.stop()
	expect.Equal(t, "checkpoint", r.open(input(`"StartNumber": 5`), counting()).in().Checkpoint, "13")
	expect.Equal(t, "warned", r.logged("level=WARN", "StartNumber has no effect"), true)
}
