package jobs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A job that kills its process takes the jobs beside it along, and a process can be killed for other
// reasons. So a task whose node was lost twice in a row is only a suspect. It waits, and then runs while
// its node runs nothing else. It gets the blame for the loss of that node if the node had been up for a
// while, since a node that dies every few seconds says nothing about the task.

const (
	// A crash is blamed on the task in full, unless the task was waiting for an HTTP response.
	fullBlame, blameWhileWaiting = 4, 1
	// maxCrashes is the number of such crashes after which a task is given up. It is also the number of
	// such tasks, with no success between them, after which the whole input or output rests.
	maxCrashes = 3
	// restAfterCrashes is how long such work is not tried again, unless an operator asks for it.
	restAfterCrashes = 24 * time.Hour
	allTurns         = math.MaxInt32
)

var errCrashes = errors.New("the job kills its process")

func isSuspect(task store.Task) bool { return task.Losses >= store.SuspectLosses }

// inTurn calls run once no suspect runs alone on the node. A suspect tries to run alone. It gives way
// if another job keeps running, and that job then becomes a suspect too if the process dies.
func (a *attempt) inTurn(ctx context.Context, w worker, run func(context.Context) error) error {
	n := w.base().node
	if isSuspect(a.task) {
		waiting, cancel := context.WithTimeout(ctx, n.takeoverTimeout)
		defer cancel()
		if n.turns.Acquire(waiting, allTurns) == nil {
			return a.runAlone(ctx, w, run)
		}
	}
	if err := n.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer n.turns.Release(1)
	return run(ctx)
}

// runAlone holds all turns. An attempt that lasts twice as long as the one that was lost is no longer a
// suspect, and lets the others go on.
func (a *attempt) runAlone(ctx context.Context, w worker, run func(context.Context) error) error {
	n := w.base().node
	letOthersRun := sync.OnceFunc(func() { n.turns.Release(allTurns - 1) })
	defer n.turns.Release(1)
	defer letOthersRun()
	owner := &attempt{task: a.task} // the functions below may outlive this call
	var cleared atomic.Bool
	change := func(change func(*store.Task)) {
		// This fails only if the attempt is ending anyway.
		_ = n.updateWithRetry(ctx, func(t *store.Tx) error {
			owner.changeTask(t, change)
			w.dispatch(t)
			return nil
		})
	}
	defer time.AfterFunc(2*max(a.lastLifetime, n.takeoverTimeout), func() {
		cleared.Store(true)
		change(func(task *store.Task) { task.Losses, task.Blame, task.Stake = 0, 0, 0 })
		letOthersRun()
	}).Stop()
	if time.Since(n.opened) < n.takeoverTimeout*3/2 {
		return run(ctx)
	}
	stake := func(blame int) {
		if !cleared.Load() {
			change(func(task *store.Task) { task.Stake = blame })
		}
	}
	stake(fullBlame)
	return run(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { stake(blameWhileWaiting) }, GotFirstResponseByte: func() { stake(fullBlame) },
	}))
}

// takeOverSuspect decides what becomes of a suspect whose node was lost.
func (n *Node) takeOverSuspect(ctx context.Context, t *store.Tx, w worker, task store.Task) {
	crashed := task.Stake == fullBlame
	task.Blame += task.Stake
	t.CancelJob(&task)
	a := &attempt{task: task}
	w.begin(t, a)
	in, _ := w.(*collector)
	failed := failure{err: fmt.Errorf("%w: the process died during %d attempts in a row, also when it ran no other job", errCrashes, task.Losses)}
	failed.cause = n.errorText(failed.err)
	switch {
	case task.Blame >= fullBlame && len(a.keys) > 1:
		in.divide(t, task.Group)
	case task.Blame >= maxCrashes*fullBlame:
		state := t.Flow(task.Flow)
		if state.Crashes++; state.Crashes >= maxCrashes {
			failed.notBefore = t.Now.Add(restAfterCrashes)
		}
		a.giveUp(ctx, t, w, failed)
		if next, found := t.Task(task.ID); found && next.State != store.Failed {
			t.Requeue(next) // an output's task goes on to the next batch
		}
	default:
		if crashed && task.Kind > store.ListKeys {
			task.Range = in.failRange(t, a, failed, store.Failing) // a shorter range may fit in memory
		}
		task.State, task.Due = store.Parked, t.Now.Add(2*n.takeoverTimeout)
		if t.Requeue(task); in != nil {
			in.refreshGroup(t, task)
		}
	}
	w.dispatch(t)
}
