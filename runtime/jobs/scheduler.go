package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// runScheduler starts the runs that are due and takes over lost tasks, until ctx ends or the store
// has a fatal error. It runs on every node, so it never has to wait for the election of a leader.
func (n *Node) runScheduler(ctx context.Context) error {
	interval := n.pollInterval()
	for _, in := range n.inputs {
		if in.schedule.Interval() > 0 {
			interval = min(interval, in.schedule.Interval()/4)
		}
	}
	var lastFailure, lastSearch time.Time
	for ctx.Err() == nil {
		// No node could send a heartbeat while the store was down, so takeovers wait after a failure.
		mayTakeOver := time.Since(lastFailure) > n.takeoverTimeout/2
		// The search for stranded tasks costs time for each task that is overdue, so it is made less often.
		search := mayTakeOver && time.Since(lastSearch) > n.heartbeatInterval()
		if search {
			lastSearch = time.Now()
		}
		err := n.scheduleOnce(ctx, mayTakeOver, search)
		if store.IsFatal(err) {
			return err
		}
		if err != nil && ctx.Err() == nil {
			lastFailure = time.Now()
			n.reportStoreFailure(err)
			wait.For(ctx, n.heartbeatInterval())
		}
		wait.For(ctx, interval)
	}
	return nil
}

// scheduleOnce looks for work without the store's lock, and takes the lock only if it finds some.
func (n *Node) scheduleOnce(ctx context.Context, mayTakeOver, searchStranded bool) error {
	const inputsPerUpdate = 100
	var due []string
	var lost, setBack bool
	err := n.store.View(ctx, func(t *store.Tx) {
		n.loadCallDefaults(t)
		n.checkRoutes(t)
		due, lost = t.DueInputs(byNumber, byPosition), mayTakeOver && len(n.lostTasks(t, searchStranded)) > 0
		setBack = t.ClockSetBack() > clockTolerance
	})
	if setBack {
		return n.store.Update(ctx, n.recoverFromClockSetBack)
	}
	for ids := range slices.Chunk(slices.DeleteFunc(due, func(id string) bool { return n.workers[id] == nil }), inputsPerUpdate) {
		err = errors.Join(err, n.store.Update(ctx, func(t *store.Tx) error {
			for _, id := range ids {
				if in, ok := n.workers[id].(*collector); ok {
					in.startDueWork(t)
				}
			}
			return nil
		}))
	}
	if err == nil && lost {
		err = n.store.Update(ctx, func(t *store.Tx) error {
			n.takeOver(ctx, t, n.lostTasks(t, searchStranded))
			return nil
		})
	}
	return err
}

// startDueWork checks again under the lock, since another node may have started the run already.
// An input with a number or a position starts no run while an earlier run is unfinished.
func (c *collector) startDueWork(t *store.Tx) {
	state, serial := t.Flow(c.id), c.kind == byNumber || c.kind == byPosition
	if state.NextRun <= t.Now && (!serial || t.CountTasks(c.id, store.Unfinished...) == 0) {
		state.NextRun = c.nextRun(state.NextRun, t.Now)
		t.DeleteFailedTasks(c.id, t.Now)
		c.startRun(t)
	}
	c.dispatch(t)
}

func (c *collector) startRun(t *store.Tx) {
	task := store.Task{Flow: c.id, State: store.Queued, Due: t.Now}
	switch {
	case c.kind == byKeyedTime && len(t.GroupTasks(c.id)) == 0:
		// The task that lists the keys is filed under the input's own ID.
		task.Kind, task.Group = store.ListKeys, c.id
		t.SaveTask(task)
	case readsRanges(c.kind):
		c.startReading(t)
	case t.CountTasks(c.id, store.Queued, store.Waiting) == 0 && t.CountTasks(c.id, store.Unfinished...) < 4**c.settings.Concurrency:
		// The condition keeps slow or failing runs from piling up.
		t.SaveTask(task)
	}
}

func (c *collector) nextRun(due, now store.Time) store.Time {
	return store.TimeOf(c.schedule.Next(due.UTC(), now.UTC()))
}
