package jobs

import (
	"github.com/sturdy/sturdy/runtime/jobs/internal/groups"
	"github.com/sturdy/sturdy/runtime/jobs/internal/space"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// An input has Concurrency slots in the whole cluster. A task takes one from when it gets a River job
// that is due until its attempt ends. The tasks of a time range are made only as slots come free, so
// that catching up after a long outage does not fill the store with them.

func (c *collector) dispatch(t *store.Tx) { c.publish(t, "", result{}, c.startTasks(t)) }

// needsSlot is false for a suspect, which keeps its slot because the input starts nothing else meanwhile.
func (c *collector) needsSlot(task store.Task) bool { return !isSuspect(task) }

// isUrgent is false for retries, rechecks, backfills and the reads of keys that have been failing.
func isUrgent(task store.Task) bool { return task.Kind <= store.ReadNew && task.Failures == 0 }

// startTasks fills the input's free slots, and reports whether any slot is taken. Urgent tasks come
// first. With several slots, one is kept for them and one for the rest, so that neither can starve.
func (c *collector) startTasks(t *store.Tx) (busy bool) {
	var urgent, other int
	for _, task := range t.Tasks(c.id, store.Waiting, store.Running) {
		if isUrgent(task) {
			urgent++
		} else {
			other++
		}
	}
	state, slots := t.Flow(c.id), *c.settings.Concurrency
	if state.Wake = 0; state.Hold > t.Now {
		state.Wake = state.Hold
	}
	moreOther, startOther := state.Wake == 0 && !t.HasSuspect(c.id), c.startOther
	moreUrgent := moreOther && space.PauseReason(t) == ""
	if !moreUrgent {
		startOther = c.startRecheck // it frees the room that its fingerprints take
	}
	for urgent+other < slots && (moreUrgent || moreOther) {
		if moreUrgent && (urgent == 0 || other > 0 || !moreOther) {
			if moreUrgent = c.startQueued(t, true) || c.startRead(t, store.ReadNew); moreUrgent {
				urgent++
			}
		} else if moreOther = other < max(slots-1, 1) && startOther(t); moreOther {
			other++
		}
	}
	return urgent+other > 0
}

func (c *collector) startOther(t *store.Tx) bool {
	return c.startQueued(t, false) || c.startRead(t, store.RetryNew) || c.startRecheck(t) || c.startRead(t, store.Backfill)
}

func (c *collector) startQueued(t *store.Tx, onlyUrgent bool) bool {
	task, found := t.NextQueuedTask(c.id)
	if found = found && (isUrgent(task) || !onlyUrgent); found {
		t.StartTask(task)
	}
	return found
}

// startRead starts a task of a kind for the group that is furthest behind, if any needs one.
func (c *collector) startRead(t *store.Tx, kind store.Kind) (started bool) {
	for readsRanges(c.kind) && !started {
		g, found := t.NextGroup(c.id, kind)
		if !found {
			break
		}
		r, next := groups.Next(&g, t.GroupTasks(g.ID), t.Flow(c.id).Target, c.split())
		if started = next == kind; started {
			groups.Begin(&g, r)
			t.StartTask(store.Task{Flow: c.id, Kind: kind, Group: g.ID, Range: r})
		}
		groups.Save(t, &g, c.split())
	}
	return started
}

// wakeAt makes the scheduler dispatch the input at the given time, or earlier.
func (c *collector) wakeAt(t *store.Tx, at store.Time) {
	if state := t.Flow(c.id); state.Wake == 0 || at < state.Wake {
		state.Wake = at
	}
}
