package jobs

import (
	"context"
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

// delaysName is the key of a flow's delays among the saved settings, where every node can read them.
// They are stored by the attempt's token, so a delay ends with its attempt.
func (f *flow) delaysName() string { return "delays:" + f.id }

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
			d = delayOf(call, maxSilence)
		} else if min(time.Since(lastRecord), time.Since(lastRequest)) >= maxIdle {
			d = Delay{Cause: fmt.Sprintf("no progress for over %v", maxIdle), TimeoutAt: lastRecord.Add(f.timeout)}
		}
		// After an error the next round tries again, and the scheduler reports a failing store.
		if !d.resembles(stored) && f.saveDelay(ctx, a.task.Token, d) == nil {
			stored = d
		}
	}
}

func delayOf(call resilience.Delay, maxSilence time.Duration) Delay {
	failing := !call.At.IsZero()
	if !failing && call.Err == nil {
		call.Err = fmt.Errorf("no response for over %v", maxSilence)
	}
	return Delay{errorText(errors.New(call.Summary())), failing, call.RetryAt, call.TimeoutAt}
}

func (d Delay) resembles(other Delay) bool {
	return d.Cause == other.Cause && d.RetryAt.Sub(other.RetryAt).Abs() < time.Second && d.TimeoutAt.Sub(other.TimeoutAt).Abs() < time.Second
}

// saveDelay stores an attempt's delay, or removes it if it is zero. It drops those of ended attempts.
func (f *flow) saveDelay(ctx context.Context, token string, d Delay) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.node.heartbeatInterval())
	defer cancel()
	return f.node.store.Update(ctx, func(t *store.Tx) error {
		var old map[string]Delay
		t.LoadSetting(f.delaysName(), &old)
		delays := map[string]Delay{}
		for _, task := range t.Tasks(f.id, store.Running) {
			delay := old[task.Token]
			if task.Token == token {
				delay = Delay{d.Cause, d.Failing, byStoreClock(t, d.RetryAt), byStoreClock(t, d.TimeoutAt)}
			}
			if delay.Cause != "" {
				delays[task.Token] = delay
			}
		}
		t.ReplaceSetting(f.delaysName(), delays)
		return nil
	})
}

// byStoreClock converts a time from this node's clock. The zero time stays zero.
func byStoreClock(t *store.Tx, at time.Time) time.Time {
	if at.IsZero() {
		return at
	}
	return t.Now.Add(time.Until(at)).UTC()
}

// delay returns the delay of one of the running attempts, preferably a failing one, or nil.
func (f *flow) delay(t *store.Tx, tokens []string) (worst *Delay) {
	var delays map[string]Delay
	if len(tokens) > 0 {
		t.LoadSetting(f.delaysName(), &delays)
	}
	for _, token := range tokens {
		if d, found := delays[token]; found && (worst == nil || d.Failing && !worst.Failing) {
			worst = &d
		}
	}
	return worst
}
