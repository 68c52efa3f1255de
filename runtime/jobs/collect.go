package jobs

import (
	"context"
	"errors"
	"fmt"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// A collector is an input at work.
type collector struct {
	*flow
	kind     kind
	collect  collectFunc
	settings InputSettings
	schedule schedule
	outputs  []*sender
}

func (c *collector) begin(t *tx, a *attempt) bool {
	c.node.loadCallDefaults(t)
	t.row(`SELECT checkpoint FROM sturdy_flow WHERE flow = $1`, c.id).into(&a.checkpoint)
	return true
}

func (c *collector) run(ctx context.Context, a *attempt) error {
	ctx = resilience.WithCallDefaults(ctx, func() resilience.CallDefaults { return *c.node.calls.Load() })
	s := newStage(ctx, c, a)
	// A function that is left behind may still return, so it must not write to a.
	next := make(chan string, 1)
	err := s.finish(guard(ctx, func() error {
		checkpoint, err := c.collect(ctx, a, s)
		next <- checkpoint
		return err
	}))
	if err == nil {
		a.next = <-next
	}
	return err
}

// succeed moves the checkpoint and publishes the batches.
func (c *collector) succeed(t *tx, a *attempt) error {
	var staged int64
	if t.row(`SELECT count(*) FROM sturdy_batch WHERE token = $1`, a.token).into(&staged); staged != a.batches {
		return fmt.Errorf("the store has only %d of the %d batches that were written to it", staged, a.batches)
	}
	moved := true
	switch {
	case c.kind == byTime:
		moved = c.finishRange(t, a.task)
	case c.swapCheckpoint(t, a.checkpoint, a.next):
		t.deleteTask(a.id)
	default:
		return errors.New("the checkpoint was changed while the input ran")
	}
	if moved && !t.hasTask(c.flow, `state = 'failed'`) {
		t.exec(`UPDATE sturdy_flow SET exhausted = 0 WHERE flow = $1 AND exhausted <> 0`, c.id)
	}
	for _, out := range c.outputs {
		added := t.exec(`INSERT INTO sturdy_delivery (batch, flow, input, records, published)
			SELECT id, $2, $3, records, $4 FROM sturdy_batch WHERE token = $1`, a.token, out.id, c.name, t.now)
		if added > 0 {
			out.wake(t)
		}
	}
	return nil
}

func (c *collector) swapCheckpoint(t *tx, from, to string) bool {
	return t.exec(`UPDATE sturdy_flow SET checkpoint = $3 WHERE flow = $1 AND checkpoint = $2`, c.id, from, to) == 1
}

// giveUp leaves the checkpoint where it is, so the next run covers what this one missed.
func (c *collector) giveUp(t *tx, a *attempt, _ string, notBefore stamp) Exhausted {
	t.exec(`UPDATE sturdy_task SET state = 'failed', token = '' WHERE id = $1`, a.id)
	var due stamp
	t.row(`SELECT next_run FROM sturdy_flow WHERE flow = $1`, c.id).into(&due)
	t.exec(`UPDATE sturdy_flow SET exhausted = $2, next_run = $3 WHERE flow = $1`, c.id, t.now, max(c.nextRun(due, t.now), notBefore))
	if c.kind == byTime {
		return Exhausted{Input: c.name, From: a.from.time(), To: a.to.time()}
	}
	return Exhausted{Input: c.name}
}
