package console

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // for a zone with daylight saving time

	"github.com/sturdy/sturdy/internal/expect"
)

func TestABackfillIsAPastRangeInTheConsolesTimeZone(t *testing.T) {
	oslo, err := time.LoadLocation("Europe/Oslo")
	expect.NoError(t, err)
	for _, c := range []struct{ from, to, want string }{
		{"2025-07-01T12:00", "2025-12-01T12:00:30", "2025-07-01 10:00:00 to 2025-12-01 11:00:30"},
		{"2026-03-01T12:59", "", "2026-03-01 11:59:00 to 0001-01-01 00:00:00"},
		{"2026-03-01T13:01", "", "“From” must be in the past"},
		{"", "", "“From” must be a date"},
		{"0026-01-01T00:00", "", "“From” must be a date"},
		{"2025-03-30T02:30", "", "“From” must be a date"}, // the clocks skipped it
		{"2025-07-01T12:00", "soon", "“To” must be a date"},
		{"2025-07-01T12:00", "2025-07-01T12:00", "“To” must be later"},
	} {
		from, to, got := parseBackfill(c.from, c.to, timeFormatter{noon.now, oslo})
		if got == "" {
			got = from.UTC().Format(time.DateTime) + " to " + to.UTC().Format(time.DateTime)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%q to %q: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}
