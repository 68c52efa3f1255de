package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// startAhead starts a node that sees the store's clock one day ahead.
func (f *fixture) startAhead(settings string, in jobs.Input) *node {
	n := f.open(settings, in)
	jobs.ShiftClock(n.Node, 24*time.Hour)
	return n.start()
}

func TestCheckpointGoesBackWithAClockThatWasAhead(t *testing.T) {
	t.Parallel()
	for _, split := range []int{0, 6 * 3600} {
		t.Run(fmt.Sprint("split=", split), func(t *testing.T) {
			f := newFixture(t)
			start := time.Now().Unix() - 3600
			settings := inputSettings(`"StartTime": %q, "SplitSeconds": %d`, rfc3339(start), split)
			n := f.start(settings, spanInput(succeed))
			n.waitFor(jobs.StateIdle, 1)
			good := n.wantContiguous(start)[0].To
			n.stop()

			n = f.startAhead(settings, spanInput(succeed))
			n.runNow()
			n.waitFor(jobs.StateIdle, 2)
			n.wantContiguous(start)
			n.stop()

			time.Sleep(2 * time.Second) // so that the next range is not empty
			var again syncList[span]
			n = f.start(settings, spanInput(func(_ context.Context, s span) error { again.add(s); return nil }))
			expect.Eventually(f, "it collects again", func() bool { return again.len() > 0 && n.in().State == jobs.StateIdle })
			got, status := again.all()[0], n.in()
			expect.Equal(t, "from where the clock was right", got.From >= good && got.From <= status.Recent[0].Started.Unix()-60, true)
			expect.Equal(t, "checkpoint", status.Checkpoint, rfc3339(got.To))
			expect.Equal(t, "in the past", got.To <= time.Now().Unix()-60, true)
			expect.ErrorSays(t, errors.New(status.LastError), "clock has been set back", "goes back to "+rfc3339(got.From))
			expect.Equal(t, "said that records may be missing", f.logged("may be missing"), false)
		})
	}
}

func TestClockThatWasNeverRightIsReported(t *testing.T) {
	f := newFixture(t)
	n := f.open(``, spanInput(succeed))
	// This is what happens on a host that starts the connector before it has synchronised its clock.
	n.exec(`UPDATE sturdy_store SET seen = seen + 86400000`)
	n.exec(`UPDATE sturdy_flow SET next_run = next_run + 86400000 WHERE kind = 'time'`)
	n.exec(`UPDATE sturdy_group SET start = start + 86400000, head = head + 86400000, checkpoint = checkpoint + 86400000`)

	n.start()
	expect.Eventually(f, "it is logged", func() bool { return f.logged("level=ERROR", "may be missing") })
	expect.Equal(t, "lags as usual", n.in().Lag >= time.Minute, true)
}

func TestJobParkedByAClockThatWasAheadRunsAgain(t *testing.T) {
	f := newFixture(t)
	var attempts atomic.Int64
	in := jobs.NewInput("in", onlyOnce, func(_ context.Context, emit jobs.Emit[int64]) error {
		if attempts.Add(1) == 1 {
			return errors.New("down")
		}
		return emit(7)
	})
	settings := inputSettings(`"BackoffSeconds": 900`)
	n := f.startAhead(settings, in)
	n.waitFor(jobs.StateParked, 1)
	n.stop()

	n = f.start(settings, in)
	expect.Eventually(f, "the retry succeeds", func() bool {
		recent := n.in().Recent
		return slices.ContainsFunc(recent, func(a jobs.Attempt) bool { return a.Number == 2 && a.Outcome == jobs.Succeeded })
	})
}
