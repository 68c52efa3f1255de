package jobs

import (
	"errors"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// A schedule is an interval or a cron line.
type schedule struct {
	every time.Duration
	line  cron.Schedule
}

const minInterval = 100 * time.Millisecond

func parseSchedule(text string) (schedule, error) {
	const want = `want an interval such as "90s" or "5m", or a cron line such as "0 6 * * *"`
	text = strings.TrimSpace(text)
	if every, err := time.ParseDuration(strings.TrimPrefix(text, "@every ")); err == nil {
		if every < minInterval {
			return schedule{}, fmt.Errorf("want an interval of at least %v", minInterval)
		}
		return schedule{every: every}, nil
	}
	if !strings.ContainsAny(text, " \t@") {
		return schedule{}, errors.New(want)
	}
	// The library would default to the host's time zone, which may differ between the nodes.
	if !strings.HasPrefix(text, "CRON_TZ=") && !strings.HasPrefix(text, "TZ=") {
		text = "CRON_TZ=UTC " + text
	}
	const syntax = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom
	line, err := cron.MustNewParser(syntax).Parse(text)
	if err != nil {
		return schedule{}, fmt.Errorf("%w; %s", err, want)
	}
	if line.Next(time.Now()).IsZero() {
		return schedule{}, errors.New("this cron line never comes due")
	}
	return schedule{line: line}, nil
}

// first returns when a new input first runs.
func (s schedule) first(now time.Time) time.Time {
	if s.line != nil {
		return s.line.Next(now)
	}
	return now
}

// next returns the first scheduled time after now. Intervals are counted from due, so they do not
// drift. Missed runs are not made up.
func (s schedule) next(due, now time.Time) time.Time {
	switch {
	case due.After(now):
		return due
	case s.line != nil:
		return s.line.Next(now)
	}
	return now.Add(s.every - now.Sub(due)%s.every)
}
