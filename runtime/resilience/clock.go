package resilience

import "time"

// never is longer than any wait, and short enough to add to a moment.
const never = 100 * 365 * 24 * time.Hour

// A moment is the time since a Transport was made. It costs one reading of the
// monotonic clock, where a time.Time costs two readings.
type moment = time.Duration

type clock struct{ epoch time.Time }

func (c clock) now() moment { return time.Since(c.epoch) }

// timeOf goes by the present time of day, which may have been set since the epoch.
func (c clock) timeOf(m moment) time.Time {
	now := time.Now()
	return now.Add(m - now.Sub(c.epoch))
}

// An alarm is a timer that is never postponed: it rings early, and its owner sets
// it again. So most calls to ringBy touch no timer. The owner's mutex guards it.
type alarm struct {
	ring  func()
	timer *time.Timer
	at    moment
	set   bool
}

// ringBy makes the alarm ring at the given moment or sooner.
func (a *alarm) ringBy(at, now moment) {
	if a.set && a.at <= at {
		return
	}
	a.at, a.set = at, true
	if a.timer == nil {
		a.timer = time.AfterFunc(at-now, a.ring)
	} else {
		a.timer.Reset(at - now)
	}
}

// clear stops the alarm. The ring function must call it.
func (a *alarm) clear() {
	if a.set {
		a.set = false
		a.timer.Stop()
	}
}
