package jobs

import (
	"context"
	"errors"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A sender is the worker of an output. It has a single task for as long as batches are pending,
// and each attempt sends the oldest batch. So a destination that is down gets one request at a
// time, and only one batch uses up its retries.
type sender struct {
	*flow
	send func(context.Context, Batch) error
}

// ensureTask must be called whenever a batch becomes pending.
func (s *sender) ensureTask(t *store.Tx) {
	if t.CountTasks(s.id, store.Unfinished...) == 0 {
		t.AddTask(s.id, 0, 0)
	}
}

func (s *sender) begin(t *store.Tx, a *attempt) (found bool) {
	a.delivery, found = t.NextDelivery(s.id)
	a.records = int64(a.delivery.Records)
	return found
}

func (s *sender) run(ctx context.Context, a *attempt) error {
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
	return callUserFunc(ctx, func() error { return s.send(ctx, batch) })
}

func (s *sender) succeed(t *store.Tx, a *attempt) error {
	t.DeleteDelivery(s.id, a.delivery.Batch)
	a.release(t, 0, 0)
	return nil
}

// giveUp marks the batch as failed, so that the task moves on to the next batch.
func (s *sender) giveUp(t *store.Tx, a *attempt, cause string, notBefore store.Time) Exhausted {
	t.FailDelivery(s.id, a.delivery.Batch, a.task.Failures+1, cause)
	a.release(t, 0, notBefore)
	return Exhausted{Input: a.delivery.Input, Output: s.name, Batch: a.delivery.Batch}
}
