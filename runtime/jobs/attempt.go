package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// An attempt is one node's turn at a task.
type attempt struct {
	task
	// token is in the task's row for as long as this attempt holds it.
	token string
	// emitted counts an input's records while it runs, and records those published or sent.
	emitted atomic.Int64
	records int64
	// asked is the wait until the error's RetryAt. It is measured by this node's clock
	// before the store's is read, so that the two together never fall short.
	asked time.Duration

	// An input's checkpoint before and after, and the number of batches that it staged.
	checkpoint, next string
	batches          int64
	// What an output sends.
	batch, input string
}

// errStopped ends an attempt whose node is stopping.
var errStopped = errors.New("the node is stopping")

// errStalled ends one that has passed TimeoutSeconds.
var errStalled = errors.New("timed out")

// heartbeat is how often an attempt shows that it is alive.
func (n *Node) heartbeat() time.Duration { return n.lease / 4 }

// perform runs the attempt, and ends it early if it stalls or its task is taken over.
func (a *attempt) perform(ctx context.Context, w worker) error {
	f := w.base()
	running, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { end(errStopped) })()
	var watchers sync.WaitGroup
	watchers.Go(func() { end(a.keepAlive(running, f.node)) })
	watchers.Go(func() { end(a.watchProgress(running, f.timeout)) })
	err := w.run(running, a)
	// A function may take the end of its context for the end of its work, and return
	// nil with only a part of it done.
	switch cause := context.Cause(running); {
	case errors.Is(cause, errStalled) && err != nil && !errors.Is(err, cause):
		err = fmt.Errorf("%w: %w", cause, err) // which may say why, and until when
	case cause != nil:
		err = cause
	}
	end(nil)
	watchers.Wait()
	return err
}

func (a *attempt) keepAlive(ctx context.Context, n *Node) error {
	for sleep(ctx, n.heartbeat()) {
		// One that fails is followed by the next, and Node.watch reports the store.
		beat, cancel := context.WithTimeout(context.WithoutCancel(ctx), n.lease)
		held, err := n.store.exec(beat, `UPDATE sturdy_task SET lease = `+n.store.clock+` + $3 WHERE id = $1 AND token = $2`,
			a.id, a.token, n.lease.Milliseconds())
		if cancel(); err == nil && held == 0 {
			return errStale
		}
	}
	return nil
}

func (a *attempt) watchProgress(ctx context.Context, timeout time.Duration) error {
	const looks = 10
	for seen, still := int64(0), 0; sleep(ctx, timeout/looks); {
		if now := a.emitted.Load(); now != seen {
			seen, still = now, 0
		} else if still++; still == looks {
			return fmt.Errorf("%w: no progress for %v (TimeoutSeconds)", errStalled, timeout)
		}
	}
	return nil
}

// abandonAfter is how long a function may go on after its context has ended.
const abandonAfter = 2 * time.Second

// guard calls a connector's function. A panic becomes an error, and a function that
// ignores the end of ctx is left behind, so that it cannot hold a task for ever.
func guard(ctx context.Context, call func() error) error {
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
			_ = err.Error() // a nil pointer in an error panics here, and not in a transaction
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
