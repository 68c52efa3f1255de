// Package clock measures time from the start of one Transport, and wakes its owner at a
// deadline. It imports no other package of this module.
package clock

import "time"

// An Instant is the time that has passed since a Clock was started. As a number it can be
// compared, and kept in an atomic. Zero is never in the future.
type Instant = time.Duration

// Never is longer than any wait, and short enough to add to an Instant without overflow.
const Never = 100 * 365 * 24 * time.Hour

// A Clock reads the monotonic clock.
type Clock struct{ start time.Time }

// Start returns a Clock whose zero is now.
func Start() Clock { return Clock{time.Now()} }

// Now returns the current Instant.
func (c Clock) Now() Instant { return time.Since(c.start) }

// InstantOf converts a time to an Instant.
func (c Clock) InstantOf(t time.Time) Instant { return t.Sub(c.start) }

// TimeOf converts an Instant to a time. It counts from the current time of day, because the
// system's clock may have been set since the start.
func (c Clock) TimeOf(i Instant) time.Time {
	now := time.Now()
	return now.Add(i - c.InstantOf(now))
}

// An Alarm is a timer for the earliest of many deadlines. It is never postponed: it may fire
// early, and its owner then sets it again. The owner's mutex guards it.
type Alarm struct {
	// Fire runs on its own goroutine, and must call Stop.
	Fire func()

	timer *time.Timer
	at    Instant
	set   bool
}

// FireBy makes the alarm fire at the given instant or sooner.
func (a *Alarm) FireBy(at, now Instant) {
	if a.set && a.at <= at {
		return
	}
	a.at, a.set = at, true
	if a.timer == nil {
		a.timer = time.AfterFunc(at-now, a.Fire)
	} else {
		a.timer.Reset(at - now)
	}
}

// Stop clears the alarm.
func (a *Alarm) Stop() {
	if a.set {
		a.set = false
		a.timer.Stop()
	}
}
