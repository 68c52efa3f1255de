package console

import (
	"strconv"
	"strings"
	"time"
)

// A moment is a time in the ways that a page gives it.
type moment struct{ Relative, Absolute, Machine string }

// A clock words times as seen from now.
type clock struct {
	now  time.Time
	zone *time.Location
}

// at returns nil for the zero time.
func (c clock) at(t time.Time) *moment {
	if t.IsZero() {
		return nil
	}
	m := &moment{"now", t.In(c.zone).Format("2 Jan 2006 15:04:05 MST"), t.UTC().Format(time.RFC3339Nano)}
	if ahead := t.Sub(c.now); ahead >= time.Second {
		m.Relative = "in " + rough(ahead)
	} else if ahead <= -time.Second {
		m.Relative = rough(c.now.Sub(t)) + " ago"
	}
	return m
}

// millis is a length of time. A million waits of a day would not fit a time.Duration.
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
			parts = append(parts, count(int64(m/unit.length), unit.one, unit.many))
			m %= unit.length
		}
	}
	if m > 0 || parts == nil {
		parts = append(parts, decimal(float64(m)/float64(second))+" s")
	}
	return strings.Join(parts, " ")
}

// rough leaves out what is too small to matter beside the rest.
func rough(d time.Duration) string {
	m := millisOf(d)
	for _, scale := range []struct{ from, step millis }{{year, day}, {day, hour}, {2 * minute, minute}, {second, second}} {
		if m >= scale.from {
			return ((m + scale.step/2) / scale.step * scale.step).String()
		}
	}
	return m.String()
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// grouped returns a number that is not negative as in "12,345".
func grouped[N int | int64 | uint64](n N) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count[N int | int64 | uint64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return grouped(n) + " " + many
}

func batches(n int64) string { return count(n, "batch", "batches") }
func records(n int64) string { return count(n, "record", "records") }
