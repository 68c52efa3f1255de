package jobs

import (
	"context"
	"errors"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/jobs/internal/usercall"
)

// A sender is the worker of an output. It has up to concurrency tasks while batches are pending. Each
// takes the oldest batch that no other has, and keeps it until it is sent or given up. So a destination
// that is down gets few requests, and only few batches use up their retries.
type sender struct {
	*flow
	send        func(context.Context, Batch) error
	concurrency int
}

// dispatch must be called whenever a batch becomes pending.
func (s *sender) dispatch(t *store.Tx) {
	if tasks := t.CountTasks(s.id, store.Unfinished...); tasks < s.concurrency {
		for range t.NextDeliveries(s.id, s.concurrency-tasks) {
			t.StartTask(store.Task{Flow: s.id})
		}
	}
}

func (*sender) needsSlot(store.Task) bool { return false }

func (s *sender) begin(t *store.Tx, a *attempt) (found bool) {
	if a.task.Batch != "" {
		a.delivery, found = t.PendingDelivery(s.id, a.task.Batch)
	}
	// There are too many tasks if Concurrency has been lowered.
	if !found && t.CountTasks(s.id, store.Unfinished...) <= s.concurrency {
		for _, a.delivery = range t.NextDeliveries(s.id, 1) {
			found = true
		}
	}
	a.task.Batch, a.records = a.delivery.Batch, int64(a.delivery.Records)
	return found
}

func (s *sender) run(ctx context.Context, a *attempt) error {
	return a.withTimeout(ctx, s.flow, func(ctx context.Context) error {
		batch := Batch{ID: a.delivery.Batch, Input: a.delivery.Input}
		err := s.node.retryStore(ctx, func(ctx context.Context) (err error) {
			batch.Lines, err = s.node.store.BatchLines(ctx, batch.ID)
			return err
		})
		if err != nil {
			return err
		}
		if batch.Len() != a.delivery.Records {
			return Permanent(errors.New("the batch is missing from the store, or damaged"))
		}
		return usercall.Do(ctx, func() error { return s.send(ctx, batch) })
	})
}

func (s *sender) succeed(t *store.Tx, a *attempt) error {
	t.DeleteDelivery(s.id, a.delivery.Batch)
	if s.moveOn(t, a.task, 0); s.concurrency > 1 {
		s.dispatch(t) // Concurrency may have been raised
	}
	return nil
}

func (*sender) park(t *store.Tx, a *attempt, failed failure) {
	release(t, a.task, failed.failures, failed.retryAt)
}

// giveUp marks the batch as failed, so that the task moves on to the next batch.
func (s *sender) giveUp(t *store.Tx, a *attempt, failed failure) Exhausted {
	t.FailDelivery(s.id, a.delivery.Batch, a.task.Failures+1, failed.cause)
	s.moveOn(t, a.task, failed.notBefore)
	return Exhausted{Input: a.delivery.Input, Output: s.name, Batch: a.delivery.Batch}
}

func (*sender) moveOn(t *store.Tx, task store.Task, notBefore store.Time) {
	task.Batch = ""
	release(t, task, 0, notBefore)
}
