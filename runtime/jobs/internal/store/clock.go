package store

import "time"

// A Time is a number of milliseconds since 1970. All nodes take the current time from the store,
// because their own clocks may differ.
type Time int64

// TimeOf rounds t down to a millisecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// UTC converts t to a [time.Time].
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

// UTCOrZero is [Time.UTC] for the columns in which 0 means that there is no time.
func (t Time) UTCOrZero() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.UTC()
}

// Add rounds up, so that no wait is cut short.
func (t Time) Add(d time.Duration) Time {
	return t + Time(d/time.Millisecond) + Time(min(max(d%time.Millisecond, 0), 1))
}

// Sub returns the duration from earlier to t.
func (t Time) Sub(earlier Time) time.Duration { return t.UTC().Sub(earlier.UTC()) }

// ClockSetBack returns how far the clock is behind the latest time that was recorded. It is
// positive only if the clock has been set back.
func (t *Tx) ClockSetBack() time.Duration { return t.lastUpdate.Sub(t.Now) }

// RecordTime records the current time. [Store.Update] calls it too, but only to move it forward.
func (t *Tx) RecordTime() { t.exec(`UPDATE sturdy_store SET seen = $1`, t.Now) }
