package jobs

import (
	"context"
	"errors"
	"fmt"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// A collector is the worker of an input.
type collector struct {
	*flow
	kind     string // of its checkpoint
	collect  collectFunc
	settings InputSettings
	schedule schedule
	outputs  []*sender
}

func (c *collector) begin(t *store.Tx, a *attempt) bool {
	c.node.loadCallDefaults(t)
	a.checkpoint = t.Flow(c.id).Checkpoint
	return true
}

func (c *collector) run(ctx context.Context, a *attempt) error {
	ctx = resilience.WithCallDefaults(ctx, func() resilience.CallDefaults { return *c.node.callDefaults.Load() })
	w := newBatchWriter(ctx, c, a)
	// An abandoned function may still return later, so its goroutine must not write to the attempt.
	next := make(chan string, 1)
	err := w.close(callUserFunc(ctx, func() error {
		checkpoint, err := c.collect(ctx, a, w)
		next <- checkpoint
		return err
	}))
	if err == nil {
		a.nextCheckpoint = <-next
	}
	return err
}

// succeed moves the checkpoint and publishes the batches.
func (c *collector) succeed(t *store.Tx, a *attempt) error {
	if staged := t.CountBatches(a.task.Token); staged != a.batches {
		return fmt.Errorf("the store has only %d of the %d batches that were written to it", staged, a.batches)
	}
	state, advanced := t.Flow(c.id), true
	switch {
	case c.kind == byTime:
		advanced = c.finishRange(t, state, a.task)
	case state.Checkpoint == a.checkpoint:
		state.Checkpoint = a.nextCheckpoint
		t.DeleteTask(a.task.ID)
	default:
		return errors.New("the checkpoint was changed while the input ran")
	}
	if advanced && state.GaveUpAt != 0 && t.CountTasks(c.id, store.Failed) == 0 {
		state.GaveUpAt = 0
	}
	t.SaveFlow(state)
	for _, out := range c.outputs {
		if t.Publish(out.id, c.name, a.task.Token) > 0 {
			out.ensureTask(t)
		}
	}
	return nil
}

// giveUp leaves the checkpoint where it is, so the next run covers what this run missed.
func (c *collector) giveUp(t *store.Tx, a *attempt, _ string, notBefore store.Time) Exhausted {
	task, state := a.task, t.Flow(c.id)
	task.State, task.Token = store.Failed, ""
	t.SaveTask(task)
	state.GaveUpAt, state.NextRun = t.Now, max(c.nextRun(state.NextRun, t.Now), notBefore)
	t.SaveFlow(state)
	if c.kind == byTime {
		return Exhausted{Input: c.name, From: task.From.UTC(), To: task.To.UTC()}
	}
	return Exhausted{Input: c.name}
}
