package jobs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// ErrNotFound means that the connector has no input, output or key with the given name, or that
// the given batch is not among those that were given up.
var ErrNotFound = errors.New("not found")

// RunNow retries an input's parked jobs at once, even if the source asked for the wait. If none
// is parked, it makes the next run due now.
func (n *Node) RunNow(ctx context.Context, input string) error {
	return withWorker(n, "input", input, func(in *collector) error {
		return n.store.Update(ctx, func(t *store.Tx) error {
			state := t.Flow(in.id)
			if state.Hold = 0; !makeDue(t, in, t.Tasks(in.id, store.Parked)) {
				state.NextRun = t.Now
				t.DeleteFailedTasks(in.id, math.MaxInt64)
			}
			in.startDueWork(t)
			return nil
		})
	})
}

// SendNow retries a parked output at once.
func (n *Node) SendNow(ctx context.Context, output string) error {
	return n.updateOutput(ctx, output, func(t *store.Tx, out *sender) error {
		makeDue(t, out, t.Tasks(out.id, store.Parked))
		return nil
	})
}

// makeDue makes tasks due now, and reports whether there were any. Call the worker's dispatch next.
func makeDue(t *store.Tx, w worker, tasks []store.Task) bool {
	for _, task := range tasks {
		if t.CancelJob(&task); w.needsSlot(task) {
			task.State, task.Due = store.Queued, t.Now
			t.SaveTask(task)
		} else {
			t.StartTask(task)
		}
	}
	return len(tasks) > 0
}

func (n *Node) updateOutput(ctx context.Context, name string, change func(*store.Tx, *sender) error) error {
	return withWorker(n, "output", name, func(out *sender) error {
		return n.store.Update(ctx, func(t *store.Tx) error { return change(t, out) })
	})
}

// A FailedBatch is a batch that an output gave up, and that the store still keeps.
type FailedBatch struct {
	ID, Input         string
	Records, Attempts int
	FailedAt          time.Time
	Error             string
}

func failedBatchOf(d store.Delivery) FailedBatch {
	return FailedBatch{d.Batch, d.Input, d.Records, d.Attempts, d.FailedAt.UTCOrZero(), d.Error}
}

func batchNotFound(batch string) error { return fmt.Errorf("failed batch %q: %w", batch, ErrNotFound) }

// FailedBatches lists the batches that an output gave up, oldest first. It skips offset of them
// and returns up to limit. [OutputStatus] has their total number.
func (n *Node) FailedBatches(ctx context.Context, output string, offset, limit int) (batches []FailedBatch, err error) {
	err = withWorker(n, "output", output, func(out *sender) error {
		return n.store.View(ctx, func(t *store.Tx) {
			for _, d := range t.FailedDeliveries(out.id, max(offset, 0), max(limit, 0)) {
				batches = append(batches, failedBatchOf(d))
			}
		})
	})
	return batches, err
}

// FailedBatch returns one of the batches that an output gave up.
func (n *Node) FailedBatch(ctx context.Context, output, batch string) (FailedBatch, error) {
	var d store.Delivery
	var found bool
	err := withWorker(n, "output", output, func(out *sender) error {
		return n.store.View(ctx, func(t *store.Tx) { d, found = t.FailedDelivery(out.id, batch) })
	})
	if err == nil && !found {
		err = batchNotFound(batch)
	}
	return failedBatchOf(d), err
}

// Resend puts a batch that was given up at the end of its output's queue. The batch keeps its ID,
// and gets all its retries again.
func (n *Node) Resend(ctx context.Context, output, batch string) error {
	return n.updateOutput(ctx, output, func(t *store.Tx, out *sender) error {
		if !t.Resend(out.id, batch) {
			return batchNotFound(batch)
		}
		out.dispatch(t)
		return nil
	})
}

// ResendAll is [Node.Resend] for every batch that an output gave up, and returns their number.
func (n *Node) ResendAll(ctx context.Context, output string) (batches int64, err error) {
	err = n.updateOutput(ctx, output, func(t *store.Tx, out *sender) error {
		if batches = t.ResendAll(out.id); batches > 0 {
			out.dispatch(t)
		}
		return nil
	})
	return batches, err
}

// Discard drops a batch that was given up. That output will never get the batch's records.
func (n *Node) Discard(ctx context.Context, output, batch string) error {
	return n.updateOutput(ctx, output, func(t *store.Tx, out *sender) error {
		if _, found := t.FailedDelivery(out.id, batch); !found {
			return batchNotFound(batch)
		}
		t.DeleteDelivery(out.id, batch)
		t.AfterCommit(func() { out.log.Warn("a batch that was given up is discarded", "batch", batch) })
		return nil
	})
}
