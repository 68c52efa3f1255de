package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// lastLifetime is at least as long as the task's previous attempt lasted.
	lastLifetime time.Duration
	// reuseJob says that the River job may go on to another task.
	reuseJob bool

	// For an input: the checkpoints before and after, the keys that are read or were listed, and the result.
	checkpoint, nextCheckpoint string
	keys                       []string
	result                     result
	// sourceIsUp says that a read of several keys failed although the source works, and suspectKeys
	// that an earlier read of these keys did.
	sourceIsUp, suspectKeys bool
	// For an output: the batch to send.
	delivery store.Delivery
}

// The reasons for which an attempt is cancelled.
var (
	errStopped   = errors.New("the node is stopping")
	errTimedOut  = errors.New("timed out")
	errTakenOver = errors.New("the task has been taken over")
)

// run runs the attempt. It cancels it if the node stops, or if its task is taken over.
func (a *attempt) run(ctx context.Context, w worker) error {
	running, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { cancel(errStopped) })()
	var watchers sync.WaitGroup
	watchers.Go(func() { cancel(a.sendHeartbeats(running, w.base().node)) })
	err := a.inTurn(running, w, func(ctx context.Context) error {
		calls := new(resilience.Monitor)
		watchers.Go(func() { a.reportDelays(ctx, w, calls) })
		return w.run(resilience.WithMonitor(ctx, calls), a)
	})
	// A cancelled attempt has failed even if its function returned nil, since the function may
	// have done only a part of its work.
	err = cmp.Or(context.Cause(running), err)
	cancel(nil)
	watchers.Wait()
	return err
}

// withTimeout calls do, and fails it if the attempt makes no progress for TimeoutSeconds.
func (a *attempt) withTimeout(ctx context.Context, f *flow, do func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(a.watchProgress(ctx, f.timeout)) }()
	err, cause := do(ctx), context.Cause(ctx)
	if cause != nil && err != nil && !errors.Is(err, cause) {
		return fmt.Errorf("%w: %w", cause, err) // err may explain the timeout, and carry a RetryAt
	}
	return cmp.Or(cause, err)
}

// changeTask changes the stored task, if the attempt still owns it.
func (a *attempt) changeTask(t *store.Tx, change func(*store.Task)) {
	if task, _ := t.Task(a.task.ID); task.Token == a.task.Token {
		change(&task)
		t.SaveTask(task)
	}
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
