package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// runScheduler starts the runs that are due and takes over lost tasks, until ctx ends or the store
// has a fatal error. It runs on every node, so it never has to wait for the election of a leader.
func (n *Node) runScheduler(ctx context.Context) error {
	interval := n.pollInterval()
	for _, in := range n.inputs {
		if in.schedule.every > 0 {
			interval = min(interval, in.schedule.every/4)
		}
	}
	var lastFailure time.Time
	for ctx.Err() == nil {
		// No node could send a heartbeat while the store was down, so takeovers wait after a failure.
		err := n.scheduleOnce(ctx, time.Since(lastFailure) > n.takeoverTimeout/2)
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
func (n *Node) scheduleOnce(ctx context.Context, mayTakeOver bool) error {
	var due []string
	var lost, setBack bool
	err := n.store.View(ctx, func(t *store.Tx) {
		n.loadCallDefaults(t)
		n.checkRoutes(t)
		due, lost = t.DueInputs(noCheckpoint), mayTakeOver && len(n.lostTasks(t)) > 0
		setBack = t.ClockSetBack() > clockTolerance
	})
	if setBack {
		return n.store.Update(ctx, n.recoverFromClockSetBack)
	}
	for _, id := range due {
		if in, declared := n.workers[id].(*collector); declared {
			err = errors.Join(err, n.store.Update(ctx, in.startRunIfDue))
		}
	}
	if err == nil && lost {
		err = n.store.Update(ctx, n.takeOver)
	}
	return err
}

// startRunIfDue checks again under the lock, since another node may have started the run already.
// An input with a checkpoint starts no run while an earlier run is unfinished.
func (c *collector) startRunIfDue(t *store.Tx) (err error) {
	state := t.Flow(c.id)
	if state.NextRun > t.Now || c.kind != noCheckpoint && t.CountTasks(c.id, store.Unfinished...) > 0 {
		return nil
	}
	state.NextRun = c.nextRun(state.NextRun, t.Now)
	t.DeleteTasks(c.id, store.Failed)
	if c.kind == byTime {
		err = c.startRange(t, state)
	} else if t.CountTasks(c.id, store.Waiting) == 0 && c.freeTaskSlots(t) > 0 {
		// The condition keeps slow or failing runs from piling up.
		t.AddTask(c.id, 0, 0)
	}
	t.SaveFlow(state)
	return err
}

// freeTaskSlots returns how many more tasks the input may have. The limit is four times its
// Concurrency, which is enough to keep several nodes busy.
func (c *collector) freeTaskSlots(t *store.Tx) int {
	return 4**c.settings.Concurrency - t.CountTasks(c.id, store.Waiting, store.Running, store.Parked, store.Failed)
}

func (c *collector) nextRun(due, now store.Time) store.Time {
	return store.TimeOf(c.schedule.next(due.UTC(), now.UTC()))
}
