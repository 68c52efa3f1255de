package schedule

import (
	"testing"
	"time"
)

func TestNextRun(t *testing.T) {
	at := func(text string) time.Time {
		parsed, err := time.Parse("2006-01-02 15:04", text)
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	for _, c := range []struct{ why, schedule, due, now, want string }{
		{"an interval does not drift", "5m", "2026-03-01 10:00", "2026-03-01 10:02", "2026-03-01 10:05"},
		{"missed runs are not made up", "@every 5m", "2026-03-01 10:00", "2026-03-09 10:10", "2026-03-09 10:15"},
		{"a run that is not due stays", "5m", "2026-03-01 11:00", "2026-03-01 10:00", "2026-03-01 11:00"},
		{"cron is in UTC", "0 6 * * *", "2026-03-01 06:00", "2026-03-01 06:00", "2026-03-02 06:00"},
		{"either day matches, as in POSIX", "0 0 13 * 5", "2026-03-01 00:00", "2026-03-01 00:00", "2026-03-06 00:00"},
		{"a descriptor", "@hourly", "2026-03-01 10:00", "2026-03-01 10:30", "2026-03-01 11:00"},
		{"a time that summer time skips", "CRON_TZ=Europe/Oslo 30 2 * * *", "2026-03-28 01:30", "2026-03-28 01:30", "2026-03-29 01:30"},
		{"a time that comes twice runs twice", "CRON_TZ=Europe/Oslo 30 2 * * *", "2026-10-25 00:30", "2026-10-25 00:30", "2026-10-25 01:30"},
	} {
		s, err := Parse(c.schedule)
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Next(at(c.due), at(c.now)); !got.Equal(at(c.want)) {
			t.Errorf("%s: got %v, want %s", c.why, got.UTC(), c.want)
		}
	}
}
