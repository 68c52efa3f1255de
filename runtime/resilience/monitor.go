package resilience

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// A Monitor shows why the unfinished calls of a context are held up, whichever source they go to.
// The zero value is ready to use, and it is safe for concurrent use.
type Monitor struct {
	mu        sync.Mutex
	requests  uint64
	exchanges map[*exchange]bool
	retrying  map[*call]Delay
	waiting   map[*call]time.Time // the calls of a cluster that are queued, and since when
}

// A Delay describes a call that is being retried, whose source is silent, or that waits for its
// share of a cluster's limits.
type Delay struct {
	// Failure is the call's last failed request. If none has failed, only Operation is set,
	// and Err for a call that waits for its share.
	Failure
	// RetryAt is when the retry is due, or zero if it has been sent.
	RetryAt time.Time
	// TimeoutAt is when a request to a silent source fails, or zero if the source is not silent.
	TimeoutAt time.Time
}

type monitorKey struct{}

// WithMonitor returns a context whose calls report to m.
func WithMonitor(ctx context.Context, m *Monitor) context.Context {
	return context.WithValue(ctx, monitorKey{}, m)
}

// monitorOf returns nil if ctx has no Monitor. The unexported methods then do nothing.
func monitorOf(ctx context.Context) *Monitor {
	m, _ := ctx.Value(monitorKey{}).(*Monitor)
	return m
}

// Requests returns how many requests have been started.
func (m *Monitor) Requests() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

// Delay describes the call that failed last, or else a request whose source has been silent for
// minSilence, or else a call that has waited as long for its share. It returns false if there is none.
func (m *Monitor) Delay(minSilence time.Duration) (d Delay, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, retry := range m.retrying {
		if !found || retry.At.After(d.At) {
			d, found = retry, true
		}
	}
	if d.RetryAt.After(time.Now()) {
		return d, true
	}
	d.RetryAt = time.Time{}
	failed := d.Operation
	for x := range m.exchanges {
		at, silent := x.timeoutIfSilent(minSilence)
		if silent && x.ticket.Operation == cmp.Or(failed, x.ticket.Operation) && (d.TimeoutAt.IsZero() || at.Before(d.TimeoutAt)) {
			d.Operation, d.TimeoutAt, found = x.ticket.Operation, at, true
		}
	}
	if found {
		return d, true
	}
	for c, since := range m.waiting {
		if time.Since(since) < minSilence {
			continue
		}
		if reason := c.t.admission.SharedWait(); reason != "" {
			return Delay{Failure: Failure{Operation: c.Operation, Err: errors.New(reason)}}, true
		}
	}
	return d, false
}

func (m *Monitor) update(change func()) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.exchanges == nil {
		m.exchanges, m.retrying, m.waiting = map[*exchange]bool{}, map[*call]Delay{}, map[*call]time.Time{}
	}
	change()
}

func (m *Monitor) exchangeBegan(x *exchange) {
	m.update(func() { m.exchanges[x] = true; m.requests++ })
}
func (m *Monitor) exchangeEnded(x *exchange) { m.update(func() { delete(m.exchanges, x) }) }
func (m *Monitor) waitBegan(c *call)         { m.update(func() { m.waiting[c] = time.Now() }) }
func (m *Monitor) waitEnded(c *call)         { m.update(func() { delete(m.waiting, c) }) }
func (m *Monitor) callEnded(c *call)         { m.update(func() { delete(m.retrying, c) }) }

func (m *Monitor) retryPlanned(c *call) {
	if m == nil {
		return
	}
	d := Delay{Failure: c.failure(&c.last), RetryAt: time.Now().Add(c.retryDelay)}
	if pauseEnd := c.t.admission.Stats().PausedUntil; pauseEnd.After(d.RetryAt) {
		d.RetryAt = pauseEnd
	}
	m.update(func() { m.retrying[c] = d })
}

// timeoutIfSilent returns when the exchange times out, if it has waited for its source for minSilence.
func (x *exchange) timeoutIfSilent(minSilence time.Duration) (at time.Time, silent bool) {
	w, d := x.t.watchdog, &x.deadlines
	w.mu.Lock()
	defer w.mu.Unlock()
	now := w.clock.Now()
	silent = d.phase != &x.t.policy.timeouts[awaitingCaller] && now-(d.phaseAt-d.phase.after) >= minSilence
	return time.Now().Add(min(d.phaseAt, d.totalAt) - now), silent
}
