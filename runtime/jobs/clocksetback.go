package jobs

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/groups"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// clockTolerance allows for small corrections, and for times that come from another clock.
const clockTolerance = time.Minute

// recoverFromClockSetBack reschedules all work from the present. A clock that was ahead leaves
// runs, retries and checkpoints in the future. Once the clock is corrected, inputs would otherwise
// stand still until that future time, and skip all the records in between.
func (n *Node) recoverFromClockSetBack(t *store.Tx) error {
	if t.ClockSetBack() <= clockTolerance {
		return nil
	}
	t.RecordTime()
	cause := fmt.Sprintf("the store's clock has been set back by %v or more", t.ClockSetBack().Round(time.Second))
	t.AfterCommit(func() { n.log.Error(cause + "; what was waiting for a later time starts now") })
	for _, in := range n.inputs {
		state := t.Flow(in.id)
		state.NextRun, state.Hold = store.TimeOf(in.schedule.First(t.Now.UTC())), 0
		if t.DeleteFailedTasks(in.id, math.MaxInt64); readsRanges(in.kind) {
			in.rewindCheckpoints(t, state, cause)
		}
	}
	for id, w := range n.workers {
		makeDue(t, w, t.Tasks(id, store.Unfinished...))
		w.dispatch(t)
	}
	t.AfterCommit(n.requestCleanup)
	return nil
}

// rememberRun keeps the start times of a keyed input's latest runs. Its history is no help after
// the clock is set back, because the attempts of a single run may fill it.
func rememberRun(state *store.Flow, now store.Time) {
	runs := append(strings.Fields(state.Runs), strconv.FormatInt(int64(now), 10))
	state.Runs = strings.Join(runs[max(len(runs)-store.AttemptsKept, 0):], " ")
}

// rewindCheckpoints undoes the time ranges that were still in the future when they were collected.
// The latest attempt or run that did not start in the future is taken as the last with a correct clock.
func (c *collector) rewindCheckpoints(t *store.Tx, state *store.Flow, cause string) {
	starts := []store.Time{0}
	for a := range t.History(c.id) {
		starts = append(starts, a.Started)
	}
	for run := range strings.FieldsSeq(state.Runs) {
		started, _ := strconv.ParseInt(run, 10, 64) // 0 if it is damaged
		starts = append(starts, store.Time(started))
	}
	lastCorrect := slices.Max(slices.DeleteFunc(starts, func(started store.Time) bool { return started > t.Now }))
	if lastCorrect == 0 {
		lastCorrect, cause = t.Now, cause+", and records from the time in which it was wrong may be missing"
	}
	end, rewound := c.rangeEnd(lastCorrect), false
	state.Target = 0
	if start, err := c.parseCheckpoint(state.Start); err == nil && start > t.Now {
		state.Start = formatCheckpoint(end)
	}
	for _, g := range t.Groups(c.id) {
		rewound = groups.Rewind(t, &g, end) || rewound
		t.LimitRechecks(g.ID, t.Now.Add(c.recheckAfter()))
		groups.Save(t, &g, c.split())
	}
	if rewound {
		state.LastError, state.LastErrorAt = cause+"; the checkpoint goes back to "+formatCheckpoint(end), t.Now
		t.AfterCommit(func() { c.log.Error(state.LastError) })
	}
}
