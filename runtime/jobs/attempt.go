package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// An attempt is one execution of a task on this node. It owns the task for as long as the stored
// task has the same Token.
type attempt struct {
	task store.Task
	// emitted counts an input's records while the attempt runs.
	emitted atomic.Int64
	// records is the final number of records that were collected or sent.
	records int64
	// requestedWait is the time from the failure until its RetryAt. It is measured on this node's
	// clock before the store's clock is read, so adding the two never gives too early a time.
	requestedWait time.Duration

	// For an input: the checkpoints before and after, and the number of batches that were staged.
	checkpoint, nextCheckpoint string
	batches                    int64
	// For an output: the batch to send.
	delivery store.Delivery
}

// The reasons for which an attempt is cancelled.
var (
	errStopped   = errors.New("the node is stopping")
	errTimedOut  = errors.New("timed out")
	errTakenOver = errors.New("the task has been taken over")
)

// run runs the attempt. It cancels it if the node stops, if the attempt makes no progress for
// TimeoutSeconds, or if its task is taken over.
func (a *attempt) run(ctx context.Context, w worker) error {
	running, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { cancel(errStopped) })()
	var watchers sync.WaitGroup
	watchers.Go(func() { cancel(a.sendHeartbeats(running, w.base().node)) })
	watchers.Go(func() { cancel(a.watchProgress(running, w.base().timeout)) })
	calls := new(resilience.Monitor)
	watchers.Go(func() { a.reportDelays(running, w, calls) })
	err := w.run(resilience.WithMonitor(running, calls), a)
	// A cancelled attempt has failed even if its function returned nil, since the function may
	// have done only a part of its work.
	switch cause := context.Cause(running); {
	case errors.Is(cause, errTimedOut) && err != nil && !errors.Is(err, cause):
		err = fmt.Errorf("%w: %w", cause, err) // err may explain the timeout, and carry a RetryAt
	case cause != nil:
		err = cause
	}
	cancel(nil)
	watchers.Wait()
	return err
}

func (a *attempt) sendHeartbeats(ctx context.Context, n *Node) error {
	for wait.For(ctx, n.heartbeatInterval()) {
		// An error is ignored: the next heartbeat follows, and the scheduler reports a failing store.
		beat, cancel := context.WithTimeout(context.WithoutCancel(ctx), n.takeoverTimeout)
		renewed, err := n.store.RenewLease(beat, a.task, n.takeoverTimeout)
		if cancel(); err == nil && !renewed {
			return errTakenOver
		}
	}
	return nil
}

func (a *attempt) watchProgress(ctx context.Context, timeout time.Duration) error {
	const checks = 10
	for seen, idleChecks := int64(0), 0; wait.For(ctx, timeout/checks); {
		if emitted := a.emitted.Load(); emitted != seen {
			seen, idleChecks = emitted, 0
		} else if idleChecks++; idleChecks == checks {
			return fmt.Errorf("%w: no progress for %v (TimeoutSeconds)", errTimedOut, timeout)
		}
	}
	return nil
}

// abandonAfter is how long a connector's function may keep running after its context has ended.
const abandonAfter = 2 * time.Second

// callUserFunc calls one of the connector's functions. It turns a panic into an error, and abandons
// a function that ignores the end of ctx, which could otherwise block its task for ever.
func callUserFunc(ctx context.Context, call func() error) error {
	done := make(chan error, 1)
	go func() {
		err := errors.New("the function ended its goroutine")
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
			}
			done <- err
		}()
		if err = call(); err != nil {
			_ = err.Error() // so that a typed nil error panics here, and not later in a transaction
		}
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(abandonAfter):
		return context.Cause(ctx)
	}
}
