package resilience

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A phase is a stretch of an exchange with a timeout of its own.
type phase uint8

const (
	connecting phase = iota
	awaitingHeaders
	awaitingCaller // to supply the next part of an upload, or to read on in a stream
	readingBody
	readingErrorBody
	wholeAttempt
	wholeHealthCheck
	phases
)

// A timeout is a limit, and the error for passing it.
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

// A watch holds the deadlines of one exchange. The watchdog's mutex guards it.
type watch struct {
	cancel           context.CancelCauseFunc
	whole, part      *timeout
	wholeAt, partAt  moment
	watched, replied bool
	index            int
}

// The watchdog cancels exchanges that pass a deadline. One alarm serves them all,
// because a timer for each would be a large part of the cost of a quick call.
type watchdog struct {
	clock
	mu      sync.Mutex
	watches []*watch
	alarm   alarm
	closed  bool
}

func newWatchdog(clock clock) *watchdog {
	d := &watchdog{clock: clock}
	d.alarm.ring = d.sweep
	return d
}

func (d *watchdog) start(w *watch, whole, part *timeout, now moment) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		w.cancel(ErrClosed)
		return
	}
	w.whole, w.wholeAt, w.part, w.partAt = whole, now+whole.after, part, now+part.after
	w.watched, w.index = true, len(d.watches)
	d.watches = append(d.watches, w)
	d.alarm.ringBy(min(w.wholeAt, w.partAt), now)
}

// extend replaces the deadline of the current phase. Once the replying side has
// set one, the sending side cannot.
func (d *watchdog) extend(w *watch, part *timeout, replying bool, now moment) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if w.watched && (replying || !w.replied) {
		w.part, w.partAt, w.replied = part, now+part.after, replying
		d.alarm.ringBy(w.partAt, now)
	}
}

// unbound lifts the deadline on the whole exchange.
func (d *watchdog) unbound(w *watch) {
	d.mu.Lock()
	defer d.mu.Unlock()
	w.wholeAt += never
}

func (d *watchdog) stop(w *watch) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.remove(w)
}

func (d *watchdog) remove(w *watch) {
	if !w.watched {
		return
	}
	end := len(d.watches) - 1
	moved := d.watches[end]
	d.watches[w.index], moved.index = moved, w.index
	d.watches[end], d.watches, w.watched = nil, d.watches[:end], false
}

func (d *watchdog) sweep() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.alarm.clear()
	now := d.now()
	// Backward, because abort moves the last watch into the place that it frees.
	for _, w := range slices.Backward(d.watches) {
		switch {
		case w.wholeAt <= now:
			d.abort(w, w.whole)
		case w.partAt <= now:
			d.abort(w, w.part)
		default:
			d.alarm.ringBy(min(w.wholeAt, w.partAt), now)
		}
	}
}

func (d *watchdog) abort(w *watch, cause error) {
	w.cancel(cause)
	d.remove(w)
}

func (d *watchdog) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	d.alarm.clear()
	for len(d.watches) > 0 {
		d.abort(d.watches[0], ErrClosed)
	}
}
