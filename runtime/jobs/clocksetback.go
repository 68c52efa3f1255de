package jobs

import (
	"fmt"
	"time"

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
	t.DeleteRiverLeader() // its term also ends in the future
	for _, in := range n.inputs {
		state := t.Flow(in.id)
		state.NextRun = store.TimeOf(in.schedule.first(t.Now.UTC()))
		if in.kind == byTime {
			in.rewindCheckpoint(t, state, cause)
		}
		t.SaveFlow(state)
	}
	for _, w := range n.workers {
		w.base().makeDue(t, store.Unfinished...)
	}
	t.AfterCommit(n.requestCleanup)
	return nil
}

// rewindCheckpoint undoes the time ranges that were still in the future when they were collected.
// The latest attempt that did not start in the future is taken as the last with a correct clock.
func (c *collector) rewindCheckpoint(t *store.Tx, state *store.Flow, cause string) {
	var lastCorrect store.Time
	for _, a := range t.History(c.id) {
		if a.Started <= t.Now {
			lastCorrect = max(lastCorrect, a.Started)
		}
	}
	if lastCorrect == 0 {
		lastCorrect, cause = t.Now, cause+", and records from the time in which it was wrong may be missing"
	}
	end := c.rangeEnd(lastCorrect)
	t.DeleteTasksEndingAfter(c.id, end)
	state.Target = 0
	if checkpoint, err := c.parseCheckpoint(state.Checkpoint); err == nil && checkpoint > end {
		state.Checkpoint = formatCheckpoint(end)
		state.LastError, state.LastErrorAt = cause+"; the checkpoint goes back to "+state.Checkpoint, t.Now
		t.AfterCommit(func() { c.log.Error(state.LastError) })
	}
}
