package space

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// ErrFull means that the store has no room for a batch.
var ErrFull = errors.New("the store has no room for more records")

// A refusal is ErrFull for a batch of a certain size.
type refusal struct {
	reason string
	bytes  int64
}

func (r refusal) Error() string { return ErrFull.Error() + ": " + r.reason }
func (r refusal) Unwrap() error { return ErrFull }

// StageBatch is [store.Store.StageBatch], but returns [ErrFull] if the inputs are paused or the
// batch does not fit.
func (g *Guard) StageBatch(ctx context.Context, id, token string, records int, lines []byte) error {
	size := int64(len(lines))
	// The pause is read for each batch, or this node would fill the room that another has just made.
	if p, err := g.loadPause(ctx); err != nil {
		return err
	} else if p.Reason != "" {
		return refusal{p.Reason, size}
	}
	if err := g.Admit(ctx, len(lines)); err != nil {
		return err
	}
	err := g.store.StageBatch(ctx, id, token, records, lines)
	if store.IsDiskFull(err) {
		return refusal{diskIsFull, size}
	}
	return err
}

// Admit returns [ErrFull] unless there is room for that many more bytes of results.
func (g *Guard) Admit(ctx context.Context, bytes int) error {
	size := int64(bytes)
	if err := g.CheckFull(bytes); err != nil || size == 0 || g.budget.Add(-size) >= 0 {
		return err
	}
	r, err := g.measure(ctx)
	if err == nil && r.bytes < size {
		return refusal{r.reason, size}
	}
	g.budget.Add(-size)
	return err
}

// CheckFull is the part of [Guard.Admit] that can be called in a transaction. It keeps the retries of a
// commit that found the disk full from using up the reserve.
func (g *Guard) CheckFull(bytes int) error {
	if bytes > 0 && g.store.Disk.IsFull() {
		return refusal{diskIsFull, int64(bytes)}
	}
	return nil
}

// Stop handles an attempt that has failed with [ErrFull]. It pauses the inputs and returns nil,
// unless waiting cannot help. That is so if the task was stopped before, and has now used up the
// room nearly alone. The returned error then says what to do.
func (g *Guard) Stop(t *store.Tx, task store.Task, failure error) error {
	refused, _ := errors.AsType[refusal](failure)
	p, size := pauseOf(t), t.StagedBytes(task.Token)+refused.bytes
	// Inputs resume only with a margin, so an attempt that took less lost its room to something else.
	margin := int64(store.SpareBytes)
	if g.limit > 0 {
		margin = min(margin, g.limit/10)
	}
	least := margin / 2
	if refused.reason == storeIsFull {
		least = g.limit / 2 // the backlog that took the rest may have been sent since the refusal
	}
	stoppedBefore := slices.Contains(p.Stopped, task.ID)
	if stoppedBefore && size >= least && t.OtherBytes(task.Token) <= size/8 {
		return fmt.Errorf("the job's records do not fit in the store even without a backlog: after %.1f MB, %s; "+
			"give the store more room, or collect less in one job", float64(size)/store.MB, refused.reason)
	}
	p.Stopped = slices.DeleteFunc(p.Stopped, func(id string) bool { _, found := t.Task(id); return !found })
	if !stoppedBefore {
		p.Stopped = append(p.Stopped, task.ID)
	}
	p.Needed, p.StoppedAt = max(p.Needed, size*5/4), t.Now
	g.savePause(t, p, refused.reason)
	return nil
}
