package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// A Delay says why a running attempt is held up. A call can retry for minutes before its job fails.
type Delay struct {
	// Cause is the error of the last request, or says what the attempt is waiting for.
	Cause string
	// Failing is true if a request has failed, and false if the attempt is only slow so far.
	Failing bool
	// RetryAt is when the request is sent again, or zero if a request is in progress.
	RetryAt time.Time
	// TimeoutAt is when the wait counts as a failure, or zero.
	TimeoutAt time.Time
}

// reportDelays keeps the attempt's stored delay current until ctx ends. It writes nothing for an
// attempt that is not held up.
func (a *attempt) reportDelays(ctx context.Context, w worker, calls *resilience.Monitor) {
	f, n := w.base(), w.base().node
	maxSilence, maxIdle := n.takeoverTimeout/2, n.takeoverTimeout*3/2
	_, isOutput := w.(*sender)
	var stored Delay
	var emitted int64
	var requests uint64
	lastRecord, lastRequest := time.Now(), time.Now()
	for wait.For(ctx, n.pollInterval()) {
		if count := a.emitted.Load(); count != emitted {
			emitted, lastRecord = count, time.Now()
		}
		// An output's requests are no progress, as it may be polling for an acknowledgement.
		if count := calls.Requests(); count != requests && !isOutput {
			requests, lastRequest = count, time.Now()
		}
		var d Delay
		if call, found := calls.Delay(maxSilence); found {
			d = n.delayOf(call, maxSilence)
		} else if min(time.Since(lastRecord), time.Since(lastRequest)) >= maxIdle {
			d = Delay{Cause: fmt.Sprintf("no progress for over %v", maxIdle), TimeoutAt: lastRecord.Add(f.timeout)}
		}
		// After an error the next round tries again, and the scheduler reports a failing store.
		if !d.resembles(stored) && a.saveDelay(ctx, n, d) == nil {
			stored = d
		}
	}
}

func (n *Node) delayOf(call resilience.Delay, maxSilence time.Duration) Delay {
	failing := !call.At.IsZero()
	if !failing && call.Err == nil {
		call.Err = fmt.Errorf("no response for over %v", maxSilence)
	}
	return Delay{n.errorText(errors.New(call.Summary())), failing, call.RetryAt, call.TimeoutAt}
}

func (d Delay) resembles(other Delay) bool {
	return d.Cause == other.Cause && d.RetryAt.Sub(other.RetryAt).Abs() < time.Second && d.TimeoutAt.Sub(other.TimeoutAt).Abs() < time.Second
}

// saveDelay stores the attempt's delay in its task, where every node can read it.
func (a *attempt) saveDelay(ctx context.Context, n *Node, d Delay) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), n.heartbeatInterval())
	defer cancel()
	return n.store.Update(ctx, func(t *store.Tx) error {
		text, err := json.Marshal(Delay{d.Cause, d.Failing, byStoreClock(t, d.RetryAt), byStoreClock(t, d.TimeoutAt)})
		a.changeTask(t, func(task *store.Task) { task.Delay = string(text) })
		return err
	})
}

// byStoreClock converts a time from this node's clock. The zero time stays zero.
func byStoreClock(t *store.Tx, at time.Time) time.Time {
	if at.IsZero() {
		return at
	}
	return t.Now.Add(time.Until(at)).UTC()
}

// worseDelay returns the delay of a running task if it has one and it says more than worst.
func worseDelay(worst *Delay, task store.Task) *Delay {
	var d Delay
	if task.Delay != "" && json.Unmarshal([]byte(task.Delay), &d) == nil && d.Cause != "" && (worst == nil || d.Failing && !worst.Failing) {
		return &d
	}
	return worst
}
