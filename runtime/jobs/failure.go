package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/callerror"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/jobs/internal/usercall"
)

// callbackTimeout limits a call of Connector.OnExhausted.
const callbackTimeout = 10 * time.Second

// A failure is a failed attempt, with what is to follow it.
type failure struct {
	err   error
	cause string // err as it is stored
	// failures counts those of the task, and retryAt is when it is retried unless it is given up.
	failures int
	retryAt  store.Time
	// notBefore is the end of a wait that the source has asked for.
	notBefore store.Time
}

// parkOrGiveUp handles a failed attempt, by the retry settings that are in force now.
func (a *attempt) parkOrGiveUp(ctx context.Context, t *store.Tx, w worker, err error) {
	f, failed := w.base(), failure{err: err, cause: w.base().node.errorText(err), failures: a.task.Failures + 1}
	rejected, permanent := callerror.RejectedCall(err), callerror.IsPermanent(err)
	if rejected != nil && !permanent {
		failed.failures-- // the client held the call back, so this does not use up a retry
	}
	// The RetryAt of rejected credentials is ignored. The client already refuses to send them
	// again, and a corrected password should not have to wait.
	if a.requestedWait > 0 && !permanent {
		failed.notBefore = t.Now.Add(a.requestedWait + time.Millisecond) // the store's clock is rounded down
	}
	if backoff, retry := f.retrySettings(t).Current.Wait(max(failed.failures, 1)); retry && !permanent {
		failed.retryAt, a.task.Source = max(t.Now.Add(backoff), failed.notBefore), f.node.sourceToWaitFor(err)
		w.park(t, a, failed)
		recordAttempt(t, a.task, Parked, 0, failed.cause)
		t.AfterCommit(func() {
			f.logWithKeys(a).Warn("job failed and is parked", "attempt", a.task.Failures+1, "wait", failed.retryAt.Sub(t.Now), "error", failed.cause)
		})
	} else {
		a.giveUp(ctx, t, w, failed)
	}
	if rejected != nil {
		t.Flow(f.id).RejectedUntil = t.Now.Add(time.Until(rejected.RetryAt))
	}
}

func (a *attempt) giveUp(ctx context.Context, t *store.Tx, w worker, failed failure) {
	exhausted := w.giveUp(t, a, failed)
	exhausted.Attempts, exhausted.Err = a.task.Failures+1, failed.err
	recordAttempt(t, a.task, GaveUp, 0, failed.cause)
	t.AfterCommit(func() { w.base().reportExhausted(ctx, w.base().logWithKeys(a), exhausted) })
}

// logWithKeys returns the flow's logger, with the key that an attempt reads or the number of them.
func (f *flow) logWithKeys(a *attempt) *slog.Logger {
	switch {
	case len(a.keys) == 1:
		return f.log.With("key", a.keys[0])
	case len(a.keys) > 1:
		return f.log.With("keys", len(a.keys))
	}
	return f.log
}

func (f *flow) reportExhausted(ctx context.Context, log *slog.Logger, e Exhausted) {
	if e.Batch != "" {
		log = log.With("batch", e.Batch)
	} else if !e.To.IsZero() {
		log = log.With("from", e.From, "to", e.To)
	}
	log.Error("job failed and is given up", "attempts", e.Attempts, "error", f.node.errorText(e.Err))
	if notify := f.node.connector.OnExhausted; notify != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callbackTimeout)
		defer cancel()
		if err := usercall.Do(ctx, func() error { notify(ctx, e); return nil }); err != nil {
			log.Error("OnExhausted failed", "error", f.node.errorText(err))
		}
	}
}
