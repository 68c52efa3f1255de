// Package schedule says when an input runs.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// A Schedule is an interval or a cron line.
type Schedule struct {
	every time.Duration
	line  cron.Schedule
}

const minInterval = 100 * time.Millisecond

// Parse returns an error that says what a schedule looks like.
func Parse(text string) (Schedule, error) {
	const want = `want an interval such as "90s" or "5m", or a cron line such as "0 6 * * *"`
	text = strings.TrimSpace(text)
	if every, err := time.ParseDuration(strings.TrimPrefix(text, "@every ")); err == nil {
		if every < minInterval {
			return Schedule{}, fmt.Errorf("want an interval of at least %v", minInterval)
		}
		return Schedule{every: every}, nil
	}
	if !strings.ContainsAny(text, " \t@") {
		return Schedule{}, errors.New(want)
	}
	// The library would default to the host's time zone, which may differ between the nodes.
	if !strings.HasPrefix(text, "CRON_TZ=") && !strings.HasPrefix(text, "TZ=") {
		text = "CRON_TZ=UTC " + text
	}
	const syntax = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom
	line, err := cron.MustNewParser(syntax).Parse(text)
	if err != nil {
		return Schedule{}, fmt.Errorf("%w; %s", err, want)
	}
	if line.Next(time.Now()).IsZero() {
		return Schedule{}, errors.New("this cron line never comes due")
	}
	return Schedule{line: line}, nil
}

// Interval returns 0 for a cron line.
func (s Schedule) Interval() time.Duration { return s.every }

// First returns when a new input first runs.
func (s Schedule) First(now time.Time) time.Time {
	if s.line != nil {
		return s.line.Next(now)
	}
	return now
}

// Next returns the first scheduled time after now. Intervals are counted from due, so they do not
// drift. Missed runs are not made up.
func (s Schedule) Next(due, now time.Time) time.Time {
	switch {
	case due.After(now):
		return due
	case s.line != nil:
		return s.line.Next(now)
	}
	return now.Add(s.every - now.Sub(due)%s.every)
}
