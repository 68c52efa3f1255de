package jobs

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
	"github.com/sturdy/sturdy/runtime/jobs/internal/space"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

func (n *Node) newSpaceGuard(cfg Config) *space.Guard {
	return space.NewGuard(n.store, n.log, *cmp.Or(cfg.MaxStoreMB, new(0)), n.pollInterval(), n.sampleInterval())
}

func (n *Node) sampleInterval() time.Duration { return 3 * n.takeoverTimeout }

// watchSpace checks the store's room and the outputs' backlogs in the background, until stop is
// called. It starts before River and ends after it, as River cannot start or stop on a full disk.
func (n *Node) watchSpace(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var loops sync.WaitGroup
	repeat := func(interval time.Duration, do func(context.Context) error) {
		for running := true; running; running = wait.For(ctx, interval) {
			limited, cancel := context.WithTimeout(ctx, time.Minute)
			err := do(limited)
			if cancel(); err != nil && ctx.Err() == nil && !store.IsFatal(err) {
				n.reportStoreFailure(err)
				wait.For(ctx, n.heartbeatInterval())
			}
		}
	}
	loops.Go(func() { repeat(n.pollInterval(), n.space.Check) })
	loops.Go(func() {
		repeat(n.takeoverTimeout, func(ctx context.Context) error { return n.sampleBacklogs(ctx, n.sampleInterval()) })
	})
	return func() {
		cancel()
		loops.Wait()
	}
}

func (n *Node) sampleBacklogs(ctx context.Context, interval time.Duration) (err error) {
	for _, out := range n.outputs {
		began, sampleErr := space.SampleBacklog(ctx, n.store, out.id, interval)
		if err = errors.Join(err, sampleErr); began {
			out.log.Warn("the backlog keeps growing, because records are collected faster than they are sent")
		}
	}
	return err
}

// stopForSpace handles [space.ErrFull]. It uses up no retry, unless the attempt can never fit.
func (a *attempt) stopForSpace(ctx context.Context, t *store.Tx, w worker, err error) {
	if tooLarge := w.base().node.space.Stop(t, a.task, err); tooLarge != nil {
		a.parkOrGiveUp(ctx, t, w, tooLarge)
	} else {
		release(t, a.task, a.task.Failures, 0)
	}
}
