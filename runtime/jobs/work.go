package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"
)

// taskWorker runs River's jobs.
type taskWorker struct {
	river.WorkerDefaults[taskArgs]
	node *Node
}

// NextRetry is asked when the store failed. River would replace a time in the past with
// its own policy, whose waits grow to days.
func (w *taskWorker) NextRetry(*river.Job[taskArgs]) time.Time {
	return time.Now().Add(w.node.heartbeat())
}

// longestSnooze keeps a wait that a source asked for within what River can store.
const longestSnooze = 24 * time.Hour

// Work makes attempts for as long as the job's task is due. It decides each step from
// the store and not from the last one's result, since a commit can report a failure and
// yet have taken effect.
func (w *taskWorker) Work(ctx context.Context, job *river.Job[taskArgs]) error {
	n, worker := w.node, w.node.workers[job.Queue]
	for {
		var a *attempt
		var wait time.Duration
		var again bool
		err := n.persist(ctx, func(ctx context.Context) error {
			return n.store.update(ctx, func(t *tx) error {
				a, wait, again = n.claim(t, worker, job.Args.Task, job.ID)
				return nil
			})
		})
		switch {
		case err != nil:
			return err
		case again:
			return river.JobSnooze(min(wait, longestSnooze))
		case a == nil:
			return nil
		}
		failure := a.perform(ctx, worker)
		a.asked = askedWait(failure)
		if errors.Is(failure, errStale) {
			err = errStale
		} else {
			err = n.persist(ctx, func(storing context.Context) error {
				return n.store.update(storing, func(t *tx) error { return a.settle(t, worker, failure) })
			})
		}
		if errors.Is(err, errStale) {
			worker.base().log.Warn("an attempt no longer holds its task, and its result is dropped")
			n.tidySoon()
		} else if err != nil {
			return err
		}
	}
}

// claim starts an attempt, or says that the job is to come again after a wait, or neither.
func (n *Node) claim(t *tx, w worker, id string, job int64) (a *attempt, wait time.Duration, again bool) {
	found := t.tasks(`id = $1 AND job = $2 AND `+unfinished, id, job)
	if len(found) == 0 {
		return nil, 0, false
	}
	k := found[0]
	if k.due > t.now {
		return nil, k.due.sub(t.now), true
	}
	select {
	case <-n.stopping:
		return nil, 0, true
	default:
	}
	k.node, k.started = n.name, t.now
	a = &attempt{task: k, token: randomText()}
	if !w.begin(t, a) {
		t.deleteTask(id)
		t.afterCommit(n.tidySoon)
		return nil, 0, false
	}
	t.exec(`UPDATE sturdy_task SET state = 'running', token = $2, node = $3, started = $4, lease = $5 WHERE id = $1`,
		id, a.token, k.node, t.now, t.now.add(n.lease))
	return a, 0, false
}

// settle records how an attempt ended, if it still holds its task.
func (a *attempt) settle(t *tx, w worker, failure error) error {
	f := w.base()
	if !t.exists(`SELECT 1 FROM sturdy_task WHERE id = $1 AND token = $2`, a.id, a.token) {
		return errStale
	}
	if failure == nil {
		failure = w.succeed(t, a)
	}
	switch {
	case failure == nil:
		t.record(f, a.task, Succeeded, a.records, "")
		t.afterCommit(func() { f.log.Debug("job succeeded", "records", a.records, "took", t.now.sub(a.started)) })
		return nil
	case errors.Is(failure, errStopped):
		t.release(a.id, a.failures, 0)
	default:
		a.fail(t, w, failure)
	}
	t.afterCommit(f.node.tidySoon)
	return nil
}

// fail parks the task or gives it up, by the settings that are in force now.
func (a *attempt) fail(t *tx, w worker, failure error) {
	f, made, cause := w.base(), a.failures+1, errorText(failure)
	wait, retried := f.savedRetry(t).Current.Wait(made)
	asked := a.asked
	if isPermanent(failure) {
		// A client keeps a rejected password from being tried again. One that has been
		// corrected should not have to wait for the end of that rest.
		retried, asked = false, 0
	}
	if asked > 0 {
		asked += time.Millisecond // the store's clock is rounded down
	}
	if retried {
		wait = max(wait, asked)
		t.release(a.id, made, t.now.add(wait))
		t.record(f, a.task, Parked, 0, cause)
		t.afterCommit(func() { f.log.Warn("job failed and is parked", "attempt", made, "wait", wait, "error", cause) })
		return
	}
	report := w.giveUp(t, a, cause, t.now.add(asked))
	report.Attempts, report.Err = made, failure
	t.record(f, a.task, GaveUp, 0, cause)
	t.afterCommit(func() { f.report(t.ctx, report) })
}

func (f *flow) report(ctx context.Context, e Exhausted) {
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
		if err := guard(ctx, func() error { notify(ctx, e); return nil }); err != nil {
			log.Error("OnExhausted failed", "error", errorText(err))
		}
	}
}

const callbackTimeout = 10 * time.Second
