package jobs

import (
	"context"
	"database/sql"
	"errors"
)

// A sender is an output at work. It has one task, for as long as batches wait for it,
// and each attempt sends the oldest. So a destination that is down meets one request at
// a time, and only one batch uses up its retries.
type sender struct {
	*flow
	send func(context.Context, Batch) error
}

// wake follows the adding of a delivery.
func (s *sender) wake(t *tx) {
	if !t.hasTask(s.flow, unfinished) {
		t.addTask(s.flow, 0, 0)
	}
}

func (s *sender) begin(t *tx, a *attempt) bool {
	return t.row(`SELECT batch, input, records FROM sturdy_delivery WHERE flow = $1 AND failed = 0 ORDER BY published, batch LIMIT 1`, s.id).
		into(&a.batch, &a.input, &a.records)
}

func (s *sender) run(ctx context.Context, a *attempt) error {
	batch := Batch{ID: a.batch, Input: a.input}
	err := s.node.persist(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		err := s.node.store.db.QueryRowContext(ctx, `SELECT lines FROM sturdy_batch WHERE id = $1`, a.batch).Scan(&batch.Lines)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	if int64(batch.Len()) != a.records {
		return Permanent(errors.New("the batch is missing from the store, or damaged"))
	}
	return guard(ctx, func() error { return s.send(ctx, batch) })
}

func (s *sender) succeed(t *tx, a *attempt) error {
	t.exec(`DELETE FROM sturdy_delivery WHERE batch = $1 AND flow = $2`, a.batch, s.id)
	t.release(a.id, 0, 0)
	return nil
}

// giveUp sets the batch aside, and goes on to the next.
func (s *sender) giveUp(t *tx, a *attempt, cause string, notBefore stamp) Exhausted {
	t.exec(`UPDATE sturdy_delivery SET failed = $3, attempts = $4, error = $5 WHERE batch = $1 AND flow = $2`, a.batch, s.id, t.now, a.failures+1, cause)
	t.release(a.id, 0, notBefore)
	return Exhausted{Input: a.input, Output: s.name, Batch: a.batch}
}
