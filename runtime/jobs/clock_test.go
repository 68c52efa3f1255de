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

// startAhead starts a node to which the store's clock is a day fast.
func (r *rig) startAhead(settings string, in jobs.Input) *node {
	n := r.open(settings, in)
	jobs.ShiftClock(n.Node, 24*time.Hour)
	return n.start()
}

func TestCheckpointGoesBackWithAClockThatWasAhead(t *testing.T) {
	for _, split := range []int{0, 6 * 3600} {
		t.Run(fmt.Sprint("split=", split), func(t *testing.T) {
			r := newRig(t)
			start := time.Now().Unix() - 3600
			settings := input(`"StartTime": %q, "SplitSeconds": %d`, text(start), split)
			n := r.start(settings, spans(succeed))
			n.waitFor(jobs.StateIdle, 1)
			good := n.wantUnbroken(start)[0].To
			n.stop()

			n = r.startAhead(settings, spans(succeed))
			n.runNow()
			n.waitFor(jobs.StateIdle, 2)
			n.wantUnbroken(start)
			n.stop()

			time.Sleep(2 * time.Second) // for there to be a range
			var again list[span]
			n = r.start(settings, spans(func(_ context.Context, s span) error { again.add(s); return nil }))
			expect.Eventually(r, "it collects again", func() bool { return again.len() > 0 && n.in().State == jobs.StateIdle })
			got, status := again.all()[0], n.in()
			expect.Equal(t, "from where the clock was right", got.From >= good && got.From <= status.Recent[0].Started.Unix()-60, true)
			expect.Equal(t, "checkpoint", status.Checkpoint, text(got.To))
			expect.Equal(t, "in the past", got.To <= time.Now().Unix()-60, true)
			expect.ErrorSays(t, errors.New(status.LastError), "clock has been set back", "goes back to "+text(got.From))
			expect.Equal(t, "said that records may be missing", r.logged("may be missing"), false)
		})
	}
}

func TestClockThatWasNeverRightIsReported(t *testing.T) {
	r := newRig(t)
	n := r.open(``, spans(succeed))
	// As on a host that starts the connector before it has asked for the time.
	n.exec(`UPDATE sturdy_store SET seen = seen + 86400000`)
	n.exec(`UPDATE sturdy_flow SET next_run = next_run + 86400000, checkpoint = '` + text(time.Now().Unix()+86400) + `' WHERE kind = 'time'`)

	n.start()
	expect.Eventually(r, "it is logged", func() bool { return r.logged("level=ERROR", "may be missing") })
	expect.Equal(t, "lags as usual", n.in().Lag >= time.Minute, true)
}

func TestJobParkedByAClockThatWasAheadRunsAgain(t *testing.T) {
	r := newRig(t)
	var attempts atomic.Int64
	in := jobs.NewInput("in", never, func(_ context.Context, emit jobs.Emit[int64]) error {
		if attempts.Add(1) == 1 {
			return errors.New("down")
		}
		return emit(7)
	})
	settings := input(`"BackoffSeconds": 900`)
	n := r.startAhead(settings, in)
	n.waitFor(jobs.StateParked, 1)
	n.stop()

	n = r.start(settings, in)
	expect.Eventually(r, "the retry succeeds", func() bool {
		recent := n.in().Recent
		return slices.ContainsFunc(recent, func(a jobs.Attempt) bool { return a.Number == 2 && a.Outcome == jobs.Succeeded })
	})
}
