package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// A span is a time range in seconds since 1970. Each task of spanInput emits its own range as its only
// record.
type span struct{ From, To int64 }

func spanInput(collect func(context.Context, span) error) jobs.Input {
	return jobs.TimeInput("in", onlyOnce, func(ctx context.Context, from, to time.Time, emit jobs.Emit[span]) error {
		s := span{from.Unix(), to.Unix()}
		if err := emit(s); err != nil {
			return err
		}
		return collect(ctx, s)
	})
}

func succeed(context.Context, span) error { return nil }

func rfc3339(unix int64) string { return time.Unix(unix, 0).UTC().Format(time.RFC3339) }

func (f *fixture) sentSpans() (all []span) {
	for _, b := range f.sent.all() {
		records, err := jobs.Records[span](b)
		expect.NoError(f, err)
		all = append(all, records...)
	}
	slices.SortFunc(all, func(a, b span) int { return int(a.From - b.From) })
	return all
}

// wantContiguous checks that the sent ranges cover the time from start to the checkpoint exactly once.
func (n *node) wantContiguous(start int64) []span {
	n.f.Helper()
	expect.Eventually(n.f, "all is sent", func() bool { return n.out().Pending.Batches == 0 })
	all := n.f.sentSpans()
	for _, s := range all {
		if s.From != start || s.To <= s.From {
			n.f.Fatalf("the range %v follows one that ended at %d", s, start)
		}
		start = s.To
	}
	expect.Equal(n.f, "checkpoint", n.in().Checkpoint, rfc3339(start))
	return all
}

func TestRangesAreContiguousAndEndAMinuteBeforeNow(t *testing.T) {
	f := newFixture(t)
	start := time.Now().Unix() - 3600
	settings := inputSettings(`"StartTime": %q`, time.Unix(start, 0).In(time.FixedZone("", 7200)).Format(time.RFC3339))
	n := f.start(settings, spanInput(succeed))
	s := n.waitFor(jobs.StateIdle, 1)
	end := n.wantContiguous(start)[0].To
	expect.Equal(t, "ends a minute before the run", end >= start+3540 && end <= s.Recent[0].Started.Unix()-60, true)
	expect.Equal(t, "lag", s.Lag >= time.Minute && s.Lag < time.Minute+expect.Timeout, true)
	n.stop()

	time.Sleep(time.Second) // so that the next range is not empty
	n = f.start(``, spanInput(succeed))
	n.runNow()
	n.waitFor(jobs.StateIdle, 2)
	expect.Equal(t, "ranges", len(n.wantContiguous(start)), 2)
}

func TestWithoutAStartTimeNothingIsSkippedSinceTheFirstStart(t *testing.T) {
	f := newFixture(t)
	n := f.open(inputSettings(`"SettleSeconds": 0`), spanInput(succeed))
	start, err := time.Parse(time.RFC3339, n.in().Checkpoint)
	expect.NoError(f, err)
	expect.Equal(t, "starts now", time.Since(start).Abs() < expect.Timeout, true)
	time.Sleep(2 * time.Second)
	n.start().waitFor(jobs.StateIdle, 1)
	expect.Equal(t, "covers the time without a node", n.wantContiguous(start.Unix())[0].To >= start.Unix()+2, true)
}

func TestOnlyTheFailedTaskIsRetriedAndTheCheckpointWaitsForIt(t *testing.T) {
	f := newFixture(t)
	start := time.Now().Unix() - 60 - 9*60 - 1
	var asked syncList[int64]
	var fixed atomic.Bool
	n := f.start(inputSettings(`"StartTime": %q, "SplitSeconds": 60, "MaxRetries": 1`, rfc3339(start)), spanInput(func(_ context.Context, s span) error {
		if asked.add(s.From - start); s.From == start+180 && !fixed.Load() {
			return errDown
		}
		return nil
	}))
	expect.Equal(t, "checkpoint while parked", n.waitFor(jobs.StateParked, 10).Checkpoint, rfc3339(start+180))
	n.runNow()
	expect.Equal(t, "checkpoint when given up", n.waitFor(jobs.StateFailed, 11).Checkpoint, rfc3339(start+180))
	expect.Eventually(f, "the callback is called", func() bool { return f.exhausted.len() > 0 })
	expect.Equal(t, "reported",
		span{f.exhausted.all()[0].From.Unix(), f.exhausted.all()[0].To.Unix()}, span{start + 180, start + 240})
	expect.Equal(t, "tasks", n.count("sturdy_task WHERE flow = 'input_in'"), 1)

	fixed.Store(true)
	n.runNow()
	n.waitFor(jobs.StateIdle, 12)
	n.wantContiguous(start)
	again := slices.DeleteFunc(asked.all()[10:], func(from int64) bool { return from > 540 })
	expect.Equal(t, "asked again", fmt.Sprint(again), "[180 180]")
}

func TestSourceThatIsDownEndsARunAfterAFewTasks(t *testing.T) {
	f := newFixture(t)
	in := spanInput(func(context.Context, span) error { return errDown })
	n := f.start(inputSettings(`"StartTime": "2001-01-01T00:00:00Z", "SplitSeconds": 1, "Concurrency": 2, "Retry": false`), in)
	s := n.waitFor(jobs.StateFailed, 4)
	expect.Equal(t, "tasks, two at each end", n.count("sturdy_task"), 4)
	expect.Equal(t, "unfinished", s.Running+s.Waiting+s.Parked, 0)
	expect.Equal(t, "checkpoint", s.Checkpoint, "2001-01-01T00:00:00Z")
}

func TestCatchingUpSkipsNothingWhateverFailsAndHoweverItIsSplit(t *testing.T) {
	f := newFixture(t)
	start := time.Now().Unix() - 30*86400
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(8, 1))
	var failPercent atomic.Int64
	in := spanInput(func(context.Context, span) error {
		mu.Lock()
		defer mu.Unlock()
		if random.Int64N(100) < failPercent.Load() {
			return errDown
		}
		return nil
	})
	var n *node
	for _, round := range []struct{ split, failPercent int64 }{{40_000, 50}, {7_000, 60}, {0, 100}, {90_001, 40}, {0, 0}} {
		failPercent.Store(round.failPercent)
		settings := inputSettings(`"StartTime": %q, "SplitSeconds": %d, "Concurrency": 2, "MaxRetries": 1, "BackoffSeconds": 0.001`, rfc3339(start), round.split)
		n = f.open(settings, in)
		n.runNow()
		other := f.start(settings, in)
		n.start()
		expect.Eventually(f, "the run is over", func() bool {
			s := n.status()
			return s.Inputs[0].Attempt == 0 && s.Outputs[0].Pending.Batches == 0
		})
		n.stop()
		other.stop()
	}
	n.wantContiguous(start)
	s := n.in()
	expect.Equal(t, "state", s.State, jobs.StateIdle)
	expect.Equal(t, "caught up", s.Lag < time.Minute+expect.Timeout, true)
}

func TestClosingAGapDoesNotCollectAgainWhatLayBeyondIt(t *testing.T) {
	f := newFixture(t)
	start := time.Now().Unix() - 60 - 2500
	n := f.start(inputSettings(`"StartTime": %q, "SplitSeconds": 1000, "Retry": false`, rfc3339(start)), spanInput(func(_ context.Context, s span) error {
		if s.From == start {
			return errDown
		}
		return nil
	}))
	n.waitFor(jobs.StateFailed, 3)
	n.stop()

	n = f.start(``, spanInput(succeed))
	n.runNow()
	n.waitFor(jobs.StateIdle, 4)
	n.wantContiguous(start)
}

func TestAGapThatCannotBeFilledDoesNotStopNewRecords(t *testing.T) {
	f := newFixture(t)
	start := time.Now().Unix() - 3600
	in := spanInput(func(_ context.Context, s span) error {
		if s.From < start {
			return jobs.Permanent(errors.New("beyond the retention"))
		}
		return nil
	})
	n := f.start(inputSettings(`"StartTime": %q`, rfc3339(start)), in)
	n.waitFor(jobs.StateIdle, 1)
	reached := n.wantContiguous(start)[0].To
	n.stop()

	time.Sleep(time.Second) // so that the next range is not empty
	n = f.start(inputSettings(`"StartTime": %q`, rfc3339(start-86400)), in)
	n.runNow()
	expect.Equal(t, "checkpoint", n.waitFor(jobs.StateFailed, 3).Checkpoint, rfc3339(start-86400))
	expect.Eventually(f, "the new range is sent", func() bool { return f.sent.len() == 2 })
	expect.Equal(t, "its start", f.sentSpans()[1].From, reached)
}

func TestLongCatchUpIsSplitByDefaultAndSmallerAfterAFailure(t *testing.T) {
	f := newFixture(t)
	start := time.Now().Unix() - 2*86400
	n := f.start(inputSettings(`"StartTime": %q, "BackoffSeconds": 0.001`, rfc3339(start)), spanInput(func(_ context.Context, s span) error {
		if s.To-s.From > 1000 {
			return errDown
		}
		return nil
	}))
	expect.Equal(t, "attempts kept", len(n.waitFor(jobs.StateIdle, 30).Recent), 30)
	n.wantContiguous(start)
	expect.Equal(t, "given up", f.exhausted.len(), 0)
}

func TestNewRecordsComeBeforeABackfill(t *testing.T) {
	t.Parallel()
	for name, old := range map[string]func(context.Context) error{
		"slow":    func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
		"failing": func(context.Context) error { return errDown },
		"refused": func(context.Context) error { return jobs.Permanent(errDown) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			now := time.Now().Unix()
			ended, end := context.WithCancel(t.Context())
			f.start(inputSettings(`"Schedule": "200ms", "SettleSeconds": 0, "StartTime": %q`, rfc3339(now-365*86400)),
				spanInput(func(_ context.Context, s span) error {
					if s.From < now-7200 {
						return old(ended)
					}
					return nil
				}))
			defer end()
			expect.Eventually(f, "the records of later runs arrive", func() bool {
				return slices.ContainsFunc(f.sentSpans(), func(s span) bool { return s.From >= now+2 })
			})
		})
	}
}

func TestRangeThatAlwaysFailsHoldsUpNoLaterRange(t *testing.T) {
	f := newFixture(t)
	now := time.Now().Unix()
	n := f.start(inputSettings(`"Schedule": "200ms", "SettleSeconds": 0, "StartTime": %q`, rfc3339(now-30)), spanInput(func(_ context.Context, s span) error {
		if s.From == now-30 {
			return errDown
		}
		return nil
	}))
	expect.Eventually(f, "later ranges arrive", func() bool { return len(f.sentSpans()) >= 2 })
	s := n.in()
	expect.Equal(t, "status", fmt.Sprint(s.State, " ", s.Checkpoint), "parked "+rfc3339(now-30))
}
