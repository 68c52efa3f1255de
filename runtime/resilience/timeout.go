package resilience

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// A phase is a part of an exchange that has its own timeout.
type phase uint8

const (
	connecting phase = iota
	awaitingHeaders
	awaitingCaller // to supply the next part of an upload, or to read on in a stream
	readingBody
	readingErrorBody
	wholeAttempt
	wholeHealthCheck
	phaseCount
)

// A timeout is a time limit, and also the error for exceeding it.
type timeout struct {
	what, setting string
	after         time.Duration
}

func (t *timeout) Error() string {
	return fmt.Sprintf("%v: %s %v (%s)", ErrTimeout, t.what, t.after, t.setting)
}
func (t *timeout) Unwrap() error   { return ErrTimeout }
func (t *timeout) Timeout() bool   { return true }
func (t *timeout) Temporary() bool { return true }

// deadlines are the two deadlines of one exchange: for all of it, and for its current phase.
// The watchdog's mutex guards them.
type deadlines struct {
	cancel           context.CancelCauseFunc
	total, phase     *timeout
	totalAt, phaseAt clock.Instant
	receiving        bool // the response's headers have arrived
	place            int  // in the watchdog's list, counted from 1, or 0 if they are not watched
}

// The watchdog cancels the exchanges that pass a deadline, and all of them on Close. A deadline
// moves with every read of a body, so one alarm serves them all and no timer has to be reset.
type watchdog struct {
	clock   clock.Clock
	mu      sync.Mutex
	watched []*deadlines
	alarm   clock.Alarm
	closed  bool
}

func newWatchdog(clock clock.Clock) *watchdog {
	w := &watchdog{clock: clock}
	w.alarm.Fire = w.cancelOverdue
	return w
}

func (w *watchdog) cancelOverdue() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.alarm.Stop()
	now := w.clock.Now()
	for _, d := range w.watched {
		switch {
		case d.totalAt <= now:
			d.cancel(d.total)
		case d.phaseAt <= now:
			d.cancel(d.phase)
		default:
			w.alarm.FireBy(min(d.totalAt, d.phaseAt), now)
		}
	}
}

func (w *watchdog) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.alarm.Stop()
	for _, d := range w.watched {
		d.cancel(ErrClosed)
		d.place = 0
	}
	w.watched = nil
}

func (w *watchdog) remove(d *deadlines) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if last := len(w.watched) - 1; d.place != 0 {
		moved := w.watched[last]
		w.watched[d.place-1], moved.place = moved, d.place
		w.watched[last], w.watched, d.place = nil, w.watched[:last], 0
	}
}

// begin starts the timeouts of an exchange.
func (x *exchange) begin(ctx context.Context) {
	w, d, timeouts, now := x.t.watchdog, &x.deadlines, &x.t.policy.timeouts, x.ticket.SentAt
	x.caller = ctx
	x.ctx, d.cancel = context.WithCancelCause(ctx)
	if d.total, d.phase = &timeouts[wholeAttempt], &timeouts[awaitingHeaders]; x.ticket.HealthCheck {
		d.total = &timeouts[wholeHealthCheck]
	}
	d.totalAt, d.phaseAt = now+d.total.after, now+d.phase.after
	x.monitor.exchangeBegan(x)
	if slot := x.ticket.Slot; slot != nil {
		slot.Watch(d.cancel)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		d.cancel(ErrClosed)
		return
	}
	w.watched = append(w.watched, d)
	d.place = len(w.watched)
	w.alarm.FireBy(min(d.totalAt, d.phaseAt), now)
}

// end stops the timeouts, and cancels whatever is left of the exchange.
func (x *exchange) end() {
	x.monitor.exchangeEnded(x)
	x.t.watchdog.remove(&x.deadlines)
	x.deadlines.cancel(context.Canceled)
}

// startReceivePhase restarts the timeout for a phase of reading the response.
func (x *exchange) startReceivePhase(p phase) { x.startPhase(&x.t.policy.timeouts[p], true) }

// startSendPhase restarts the timeout for a phase of sending the request. An upload may go on
// after the response's headers have arrived, and from then on it has no effect on the timeout.
func (x *exchange) startSendPhase(p phase) { x.startPhase(x.t.policy.timeoutFor(x.caller, p), false) }

func (x *exchange) startPhase(limit *timeout, receiving bool) {
	w, d := x.t.watchdog, &x.deadlines
	w.mu.Lock()
	defer w.mu.Unlock()
	if d.place != 0 && (receiving || !d.receiving) {
		now := w.clock.Now()
		d.phase, d.phaseAt, d.receiving = limit, now+limit.after, receiving
		w.alarm.FireBy(d.phaseAt, now)
	}
}

// removeTotalTimeout lets a stream last for as long as its phases keep to their timeouts.
func (x *exchange) removeTotalTimeout() {
	x.t.watchdog.mu.Lock()
	defer x.t.watchdog.mu.Unlock()
	x.deadlines.totalAt += clock.Never
}
