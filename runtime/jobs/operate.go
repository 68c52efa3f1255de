package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrNotFound means that the connector has no input or output of a name, or that a
// batch is not among those that were given up.
var ErrNotFound = errors.New("not found")

// RunNow ends the wait of an input's parked jobs, even one that the source asked for.
// With none parked, it brings the next run forward.
func (n *Node) RunNow(ctx context.Context, input string) error {
	in, err := find(n.inputs, "input", input)
	if err != nil {
		return err
	}
	return n.store.update(ctx, func(t *tx) error {
		if in.unpark(t) {
			return nil
		}
		t.exec(`UPDATE sturdy_flow SET next_run = $2 WHERE flow = $1`, in.id, t.now)
		return in.startRun(t)
	})
}

// SendNow ends the wait of an output that is parked.
func (n *Node) SendNow(ctx context.Context, output string) error {
	return n.updateOutput(ctx, output, func(t *tx, out *sender) error {
		out.unpark(t)
		return nil
	})
}

func (f *flow) unpark(t *tx) (found bool) { return f.startNow(t, `state = 'parked'`) }

// startNow makes the tasks that meet a condition due.
func (f *flow) startNow(t *tx, condition string) (found bool) {
	for _, k := range t.tasks(`flow = $1 AND `+condition, f.id) {
		k.state, k.due, found = "waiting", t.now, true
		t.requeue(f, k)
	}
	return found
}

func (n *Node) updateOutput(ctx context.Context, name string, change func(*tx, *sender) error) error {
	out, err := find(n.outputs, "output", name)
	if err != nil {
		return err
	}
	return n.store.update(ctx, func(t *tx) error { return change(t, out) })
}

// A FailedBatch is one that an output gave up, and that the store keeps.
type FailedBatch struct {
	ID, Input         string
	Records, Attempts int
	FailedAt          time.Time
	Error             string
}

// FailedBatches returns up to limit of those that an output gave up, oldest first,
// after skipping offset of them. [OutputStatus] has their number.
func (n *Node) FailedBatches(ctx context.Context, output string, offset, limit int) ([]FailedBatch, error) {
	return n.failedBatches(ctx, output, `ORDER BY failed, published, batch LIMIT $2 OFFSET $3`, max(limit, 0), max(offset, 0))
}

// FailedBatch returns one that an output gave up.
func (n *Node) FailedBatch(ctx context.Context, output, batch string) (FailedBatch, error) {
	found, err := n.failedBatches(ctx, output, `AND batch = $2`, storable(batch))
	if len(found) == 0 {
		return FailedBatch{}, cmp.Or(err, notFailed(batch))
	}
	return found[0], err
}

func notFailed(batch string) error { return fmt.Errorf("failed batch %q: %w", batch, ErrNotFound) }

func (n *Node) failedBatches(ctx context.Context, output, which string, args ...any) (batches []FailedBatch, err error) {
	out, err := find(n.outputs, "output", output)
	if err != nil {
		return nil, err
	}
	err = n.store.view(ctx, func(t *tx) error {
		for r := range t.rows(`SELECT batch, input, records, attempts, failed, error FROM sturdy_delivery WHERE flow = $1 AND failed > 0 `+which,
			append([]any{out.id}, args...)...) {
			var b FailedBatch
			var failed stamp
			r.into(&b.ID, &b.Input, &b.Records, &b.Attempts, &failed, &b.Error)
			b.FailedAt = failed.time()
			batches = append(batches, b)
		}
		return nil
	})
	return batches, err
}

const resend = `UPDATE sturdy_delivery SET failed = 0, attempts = 0, error = '', published = $2 WHERE flow = $1 AND failed > 0`

// Resend puts a batch that was given up at the end of its output's line, with the same
// ID and all its retries.
func (n *Node) Resend(ctx context.Context, output, batch string) error {
	return n.updateOutput(ctx, output, func(t *tx, out *sender) error {
		if t.exec(resend+` AND batch = $3`, out.id, t.now, storable(batch)) == 0 {
			return notFailed(batch)
		}
		out.wake(t)
		return nil
	})
}

// ResendAll is [Node.Resend] for every batch that an output gave up, and returns their number.
func (n *Node) ResendAll(ctx context.Context, output string) (batches int64, err error) {
	err = n.updateOutput(ctx, output, func(t *tx, out *sender) error {
		if batches = t.exec(resend, out.id, t.now); batches > 0 {
			out.wake(t)
		}
		return nil
	})
	return batches, err
}

// Discard drops a batch that was given up. That output will never get its records.
func (n *Node) Discard(ctx context.Context, output, batch string) error {
	return n.updateOutput(ctx, output, func(t *tx, out *sender) error {
		if t.exec(`DELETE FROM sturdy_delivery WHERE flow = $1 AND failed > 0 AND batch = $2`, out.id, storable(batch)) == 0 {
			return notFailed(batch)
		}
		t.afterCommit(func() { out.log.Warn("a batch that was given up is discarded", "batch", batch) })
		return nil
	})
}
