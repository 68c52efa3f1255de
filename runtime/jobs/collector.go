package jobs

import (
	"context"
	"errors"
	"fmt"

	"github.com/sturdy/sturdy/runtime/jobs/internal/callerror"
	"github.com/sturdy/sturdy/runtime/jobs/internal/fingerprint"
	"github.com/sturdy/sturdy/runtime/jobs/internal/schedule"
	"github.com/sturdy/sturdy/runtime/jobs/internal/space"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/jobs/internal/usercall"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// A collector is the worker of an input.
type collector struct {
	*flow
	inputFuncs
	settings InputSettings
	schedule schedule.Schedule
	outputs  []*sender
	control  controlReads
}

func (c *collector) begin(t *store.Tx, a *attempt) bool {
	c.node.loadCallDefaults(t)
	if a.task.Kind == store.Whole {
		a.checkpoint = t.Flow(c.id).Checkpoint
	} else if c.kind == byKeyedTime {
		g, _ := t.Group(a.task.Group)
		a.keys, a.suspectKeys = t.Keys(g.ID), g.Suspect
	}
	return true
}

func (c *collector) run(ctx context.Context, a *attempt) error {
	ctx = resilience.WithCallDefaults(ctx, func() resilience.CallDefaults {
		defaults := *c.node.callDefaults.Load()
		defaults.FailOnTimeout = len(a.keys) > 1 // a key that hangs is found sooner by narrowing
		if a.suspectKeys {                       // they must neither keep a slot for long, nor open the breaker for the other keys
			defaults.MaxRetries, defaults.LikelyToFail = 0, true
		}
		return defaults
	})
	if a.task.Kind == store.ListKeys {
		return a.withTimeout(ctx, c.flow, func(ctx context.Context) error { return c.list(ctx, a) })
	}
	var delivered *fingerprint.Set
	if a.task.Kind == store.Recheck {
		if err := c.node.retryStore(ctx, func(ctx context.Context) error {
			list, err := c.node.store.Fingerprints(ctx, a.task)
			delivered = fingerprint.NewSet(list)
			return err
		}); err != nil {
			return err
		}
	}
	err := a.withTimeout(ctx, c.flow, func(ctx context.Context) (err error) {
		w := &batchWriter{ctx: ctx, input: c, attempt: a, delivered: delivered}
		a.nextCheckpoint, err = usercall.For(ctx, func() (string, error) { return c.collect(ctx, a, w.add) })
		return w.close(err)
	})
	if err == nil && len(a.keys) > 0 {
		c.control.succeeded(a)
	} else if len(a.keys) > 1 && ctx.Err() == nil && !callerror.RefusesClient(err) && !errors.Is(err, space.ErrFull) {
		a.sourceIsUp = c.sourceIsUp(ctx, a)
	}
	return err
}

// succeed moves the checkpoint and publishes the batches.
func (c *collector) succeed(t *store.Tx, a *attempt) error {
	state := t.Flow(c.id)
	if want := a.result.batches; want > 0 && t.CountBatches(a.task.Token) != want {
		return fmt.Errorf("the store has only %d of the %d batches that were written to it", t.CountBatches(a.task.Token), want)
	}
	if a.task.Kind == store.Whole && state.Checkpoint != a.checkpoint {
		return errors.New("the checkpoint was changed while the input ran")
	}
	t.DeleteTask(a.task.ID)
	a.offerJob(t)
	switch a.task.Kind {
	case store.Whole:
		if state.Checkpoint = a.nextCheckpoint; state.GaveUpAt != 0 && t.CountTasks(c.id, store.Failed) == 0 {
			state.GaveUpAt = 0
		}
	case store.ListKeys:
		state.GaveUpAt = 0
		c.setKeys(t, a)
		c.startReading(t)
	default:
		c.finishRange(t, a)
	}
	c.publish(t, a.task.Token, a.result, c.startTasks(t))
	return nil
}

func (c *collector) park(t *store.Tx, a *attempt, failed failure) {
	task := a.task
	if readsRanges(c.kind) {
		task.Range = c.failRange(t, a, failed, store.Failing)
	}
	release(t, task, failed.failures, failed.retryAt)
	c.refreshGroup(t, task)
}

// giveUp leaves the checkpoint where it is, so the next run covers what this run missed. After
// crashes, that run is put off.
func (c *collector) giveUp(t *store.Tx, a *attempt, failed failure) Exhausted {
	task, state := a.task, t.Flow(c.id)
	task.State, task.Token, task.Job, task.Due = store.Failed, "", 0, t.Now
	if errors.Is(failed.err, errCrashes) {
		task.Due = t.Now.Add(restAfterCrashes)
	}
	a.offerJob(t)
	if task.Kind == store.Recheck {
		c.giveUpRecheck(t, task, failed.err)
	} else {
		t.SaveTask(task)
	}
	if task.Kind == store.Whole {
		state.NextRun = max(c.nextRun(state.NextRun, t.Now), failed.notBefore, task.Due)
	} else {
		c.failRange(t, a, failed, store.GaveUp)
	}
	if task.Kind <= store.ListKeys {
		state.GaveUpAt = t.Now
		return Exhausted{Input: c.name}
	}
	c.refreshGroup(t, task)
	e := Exhausted{Input: c.name, From: task.From.UTC(), To: task.To.UTC(), Keys: len(a.keys)}
	if e.Keys == 1 {
		e.Key = a.keys[0]
	}
	return e
}
