package jobs

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

const (
	// maxSnooze keeps a wait that a source asked for within what River can store.
	maxSnooze = 24 * time.Hour
	// callbackTimeout limits a call of Connector.OnExhausted.
	callbackTimeout = 10 * time.Second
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

// Work makes attempts for as long as the job's task is due. It reads the task again before each
// attempt, because a commit can report a failure and yet have taken effect.
func (r *riverWorker) Work(ctx context.Context, job *river.Job[store.JobArgs]) error {
	n, w := r.node, r.node.workers[job.Queue]
	for {
		var a *attempt
		var snooze error
		err := n.updateWithRetry(ctx, func(t *store.Tx) error {
			a, snooze = n.claim(t, w, job)
			return nil
		})
		if err != nil || a == nil {
			return cmp.Or(err, snooze)
		}
		failure := a.run(ctx, w)
		a.requestedWait = requestedWait(failure)
		if err = failure; !errors.Is(failure, errTakenOver) {
			err = n.updateWithRetry(ctx, func(t *store.Tx) error { return a.finish(ctx, t, w, failure) })
		}
		if errors.Is(err, errTakenOver) {
			w.base().log.Warn("an attempt no longer holds its task, and its result is dropped")
			n.requestCleanup()
		} else if err != nil {
			return err
		}
	}
}

// claim starts an attempt at the job's task. If it returns no attempt, then snooze tells River when
// to run the job again, or is nil because the job is over.
func (n *Node) claim(t *store.Tx, w worker, job *river.Job[store.JobArgs]) (a *attempt, snooze error) {
	task := t.UnfinishedTask(job.Args.Task)
	if task.Job != job.ID {
		return nil, nil
	}
	if task.Due > t.Now || n.stopping.Load() {
		return nil, river.JobSnooze(min(max(task.Due.Sub(t.Now), 0), maxSnooze))
	}
	if waitsForSpace(t, w, task) {
		return nil, river.JobSnooze(4 * n.pollInterval())
	}
	task.State, task.Token, task.Node = store.Running, store.NewID(), n.name
	task.Started, task.LeaseExpiry = t.Now, t.Now.Add(n.takeoverTimeout)
	if a = (&attempt{task: task}); !w.begin(t, a) {
		t.DeleteTask(task.ID)
		t.AfterCommit(n.requestCleanup)
		return nil, nil
	}
	t.SaveTask(task)
	return a, nil
}

// finish stores the outcome of the attempt, or returns errTakenOver if it no longer owns its task.
func (a *attempt) finish(ctx context.Context, t *store.Tx, w worker, failure error) error {
	f, stored := w.base(), t.UnfinishedTask(a.task.ID)
	if stored.Token != a.task.Token {
		return errTakenOver
	}
	a.task.LeaseExpiry = stored.LeaseExpiry // as the heartbeats have renewed it
	if failure == nil {
		failure = w.succeed(t, a)
	}
	switch {
	case failure == nil:
		recordAttempt(t, a.task, Succeeded, a.records, "")
		t.AfterCommit(func() { f.log.Debug("job succeeded", "records", a.records, "took", t.Now.Sub(a.task.Started)) })
		return nil
	case errors.Is(failure, errStopped):
		a.release(t, a.task.Failures, 0)
	case errors.Is(failure, errStoreFull):
		a.stopForSpace(ctx, t, w, failure)
	default:
		a.parkOrGiveUp(ctx, t, w, failure)
	}
	t.AfterCommit(f.node.requestCleanup)
	return nil
}

// release gives up the ownership of the task. The same River job claims it again when it is due.
func (a *attempt) release(t *store.Tx, failures int, due store.Time) {
	task := a.task
	task.State, task.Token, task.Failures, task.Due = store.Waiting, "", failures, max(due, t.Now)
	if due > t.Now {
		task.State = store.Parked
	}
	t.SaveTask(task)
}

// parkOrGiveUp handles a failed attempt, by the retry settings that are in force now.
func (a *attempt) parkOrGiveUp(ctx context.Context, t *store.Tx, w worker, failure error) {
	f, attempts, cause := w.base(), a.task.Failures+1, errorText(failure)
	if call := rejectedCall(failure); call != nil {
		f.recordRejection(t, call.RetryAt)
		if !isPermanent(failure) {
			attempts-- // the client held the call back, so this does not use up a retry
		}
	}
	backoff, retry := f.retrySettings(t).Current.Wait(max(attempts, 1))
	requested := a.requestedWait
	if isPermanent(failure) {
		// The RetryAt of rejected credentials is ignored. The client already refuses to send them
		// again, and a corrected password should not have to wait.
		retry, requested = false, 0
	}
	if requested > 0 {
		requested += time.Millisecond // the store's clock is rounded down
	}
	if retry {
		wait := max(backoff, requested)
		a.release(t, attempts, t.Now.Add(wait))
		recordAttempt(t, a.task, Parked, 0, cause)
		t.AfterCommit(func() {
			f.log.Warn("job failed and is parked", "attempt", a.task.Failures+1, "wait", wait, "error", cause)
		})
		return
	}
	exhausted := w.giveUp(t, a, cause, t.Now.Add(requested))
	exhausted.Attempts, exhausted.Err = a.task.Failures+1, failure
	recordAttempt(t, a.task, GaveUp, 0, cause)
	t.AfterCommit(func() { f.reportExhausted(ctx, exhausted) })
}

func (f *flow) reportExhausted(ctx context.Context, e Exhausted) {
	log := f.log
	if e.Batch != "" {
		log = log.With("batch", e.Batch)
	} else if !e.To.IsZero() {
		log = log.With("from", e.From, "to", e.To)
	}
	log.Error("job failed and is given up", "attempts", e.Attempts, "error", errorText(e.Err))
	if notify := f.node.connector.OnExhausted; notify != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callbackTimeout)
		defer cancel()
		if err := callUserFunc(ctx, func() error { notify(ctx, e); return nil }); err != nil {
			log.Error("OnExhausted failed", "error", errorText(err))
		}
	}
}
