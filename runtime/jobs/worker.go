package jobs

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/sturdy/sturdy/runtime/jobs/internal/callerror"
	"github.com/sturdy/sturdy/runtime/jobs/internal/space"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

const (
	// maxSnooze keeps a wait that a source asked for within what River can store.
	maxSnooze = 24 * time.Hour
	// maxJobReuse is how long a River job goes on to further tasks. After that the next task goes
	// through the queue, where other inputs and other nodes get their turn.
	maxJobReuse = time.Second
)

// riverWorker runs the River jobs of a node.
type riverWorker struct {
	river.WorkerDefaults[store.JobArgs]
	node *Node
}

// NextRetry is called after Work has failed, which means that the store failed. The time must be
// in the future, or River would use its own policy, whose waits grow to days.
func (r *riverWorker) NextRetry(*river.Job[store.JobArgs]) time.Time {
	return time.Now().Add(r.node.heartbeatInterval())
}

// Work makes attempts for as long as the job has a task that is due. It reads the task again before
// each attempt, because a commit can report a failure and yet have taken effect.
func (r *riverWorker) Work(ctx context.Context, job *river.Job[store.JobArgs]) error {
	n, w, started := r.node, r.node.workers[job.Args.Flow], time.Now()
	if w == nil {
		return n.passOn(ctx, job)
	}
	var last *attempt
	var lastErr error
	for {
		var a *attempt
		var snooze error
		err := n.updateWithRetry(ctx, func(t *store.Tx) error {
			if last != nil {
				last.finish(ctx, t, w, lastErr)
			}
			a, snooze = n.claim(t, w, job.ID)
			return nil
		})
		if err != nil || a == nil {
			return cmp.Or(err, snooze)
		}
		last, lastErr = a, a.run(ctx, w)
		a.requestedWait, a.reuseJob = callerror.RequestedWait(lastErr), time.Since(started) < maxJobReuse
	}
}

// passOn returns the job of a flow that this node does not declare to the queue, where another node
// may take it. There may be no such node, so the wait grows with the job's age.
func (n *Node) passOn(ctx context.Context, job *river.Job[store.JobArgs]) error {
	var hasTask bool
	if err := n.store.View(ctx, func(t *store.Tx) { _, hasTask = t.TaskOfJob(job.ID) }); err != nil || !hasTask {
		return err
	}
	return river.JobSnooze(min(n.pollInterval()+time.Since(job.CreatedAt).Abs()/10, maxSnooze))
}

// claim starts an attempt at the job's task. If it returns no attempt, then snooze tells River when
// to run the job again, or is nil because the job is over.
func (n *Node) claim(t *store.Tx, w worker, job int64) (a *attempt, snooze error) {
	task, found := t.TaskOfJob(job)
	_, isInput := w.(*collector)
	// A retry waits for a free slot. While the inputs are paused, every task but a recheck gives its slot back.
	if found && task.Due <= t.Now && w.needsSlot(task) && (task.State == store.Parked || task.Kind != store.Recheck && space.PauseReason(t) != "") {
		task.State, task.Token, task.Job = store.Queued, "", 0
		t.SaveTask(task)
		t.OfferJob(task.Flow, job)
		w.dispatch(t)
		task, found = t.TaskOfJob(job)
	}
	if !found || task.Flow != w.base().id {
		return nil, nil
	}
	if task.Due > t.Now || n.stopping.Load() {
		return nil, river.JobSnooze(min(max(task.Due.Sub(t.Now), 0), maxSnooze))
	}
	if isInput && !space.MayStart(t, task) {
		return nil, river.JobSnooze(4 * n.pollInterval())
	}
	a = &attempt{task: task, lastLifetime: task.LeaseExpiry.Sub(task.Started)}
	a.task.State, a.task.Token, a.task.Node, a.task.Delay, a.task.Stake = store.Running, store.NewID(), n.name, "", 0
	a.task.Started, a.task.LeaseExpiry, a.task.Source = t.Now, t.Now.Add(n.takeoverTimeout), ""
	if !w.begin(t, a) {
		t.DeleteTask(task.ID)
		t.AfterCommit(n.requestCleanup)
		return nil, nil
	}
	t.SaveTask(a.task)
	return a, nil
}

// finish stores the outcome of the attempt, if it still owns its task.
func (a *attempt) finish(ctx context.Context, t *store.Tx, w worker, err error) {
	f := w.base()
	stored, _ := t.Task(a.task.ID)
	if stored.Token != a.task.Token {
		t.AfterCommit(func() { f.log.Warn("an attempt no longer holds its task, and its result is dropped") })
		t.AfterCommit(f.node.requestCleanup)
		return
	}
	if a.task = stored; err == nil {
		err = f.node.space.CheckFull(a.result.size())
	}
	if err == nil {
		err = w.succeed(t, a)
	}
	switch in, _ := w.(*collector); {
	case err == nil:
		recordAttempt(t, a.task, Succeeded, a.records, "")
		t.AfterCommit(func() { f.log.Debug("job succeeded", "records", a.records, "took", t.Now.Sub(a.task.Started)) })
		return
	case errors.Is(err, errStopped), errors.Is(err, errTakenOver):
		stored.State, stored.Token, stored.Due = store.Waiting, "", t.Now
		t.SaveTask(stored)
	case errors.Is(err, space.ErrFull):
		a.stopForSpace(ctx, t, w, err)
	case a.sourceIsUp:
		in.narrow(t, a, err)
	default:
		a.parkOrGiveUp(ctx, t, w, err)
	}
	w.dispatch(t)
	t.AfterCommit(f.node.requestCleanup)
}

// release gives up the ownership of the task. The same River job claims it again when it is due.
func release(t *store.Tx, task store.Task, failures int, due store.Time) {
	task.State, task.Token, task.Failures, task.Losses, task.Blame, task.Due = store.Waiting, "", failures, 0, 0, max(due, t.Now)
	if due > t.Now {
		task.State = store.Parked
	}
	t.SaveTask(task)
}

// offerJob lets the River job go on to the flow's next task. The attempt's own task must be over.
func (a *attempt) offerJob(t *store.Tx) {
	if a.reuseJob {
		t.OfferJob(a.task.Flow, a.task.Job)
	}
}
