package console

import (
	"strconv"
	"strings"
	"time"
)

// A displayTime is a time in the three formats that a page uses.
type displayTime struct{ Relative, Absolute, RFC3339 string }

// A timeFormatter formats times relative to now, and in a time zone.
type timeFormatter struct {
	now  time.Time
	zone *time.Location
}

// format returns nil for the zero time.
func (f timeFormatter) format(t time.Time) *displayTime {
	if t.IsZero() {
		return nil
	}
	m := &displayTime{"now", t.In(f.zone).Format("2 Jan 2006 15:04:05 MST"), t.UTC().Format(time.RFC3339Nano)}
	if ahead := t.Sub(f.now); ahead >= time.Second {
		m.Relative = "in " + approximate(ahead)
	} else if ahead <= -time.Second {
		m.Relative = approximate(f.now.Sub(t)) + " ago"
	}
	return m
}

// millis is a duration. A time.Duration would overflow on a million waits of a day each.
type millis int64

const (
	second millis = 1000
	minute        = 60 * second
	hour          = 60 * minute
	day           = 24 * hour
	year          = 365 * day
)

func millisOf(d time.Duration) millis { return millis(d.Round(time.Millisecond).Milliseconds()) }

// String is exact, as in "1 h 4 min 0.5 s".
func (m millis) String() string {
	var parts []string
	for _, unit := range []struct {
		length    millis
		one, many string
	}{{year, "year", "years"}, {day, "day", "days"}, {hour, "h", "h"}, {minute, "min", "min"}} {
		if m >= unit.length {
			parts = append(parts, plural(int64(m/unit.length), unit.one, unit.many))
			m %= unit.length
		}
	}
	if m > 0 || parts == nil {
		parts = append(parts, decimal(float64(m)/float64(second))+" s")
	}
	return strings.Join(parts, " ")
}

// approximate formats a duration with less precision the longer it is, as in "2 days 2 h".
func approximate(d time.Duration) string {
	m := millisOf(d)
	for _, scale := range []struct{ from, step millis }{{year, day}, {day, hour}, {2 * minute, minute}, {second, second}} {
		if m >= scale.from {
			return ((m + scale.step/2) / scale.step * scale.step).String()
		}
	}
	return m.String()
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// withCommas formats a non-negative number as in "12,345".
func withCommas[N int | int64 | uint64](n N) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural[N int | int64 | uint64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return withCommas(n) + " " + many
}

func batches(n int64) string { return plural(n, "batch", "batches") }
func records(n int64) string { return plural(n, "record", "records") }
