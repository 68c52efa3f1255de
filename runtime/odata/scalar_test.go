package odata

import (
	"math"
	"testing"
	"time"
)

func TestDurationReadsEveryFormExactly(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"PT13H20M": 13*time.Hour + 20*time.Minute, "PT08H09M010S": 8*time.Hour + 9*time.Minute + 10*time.Second, "P1D": 24 * time.Hour,
		"-PT0.000000001000S": -1, "PT90M": 90 * time.Minute, "P0Y0M0DT1S": time.Second, "-P106751DT23H47M16.854775808S": math.MinInt64,
	} {
		var got Duration
		if err := got.UnmarshalText([]byte(text)); err != nil || time.Duration(got) != want {
			t.Errorf("%s: got %v and %v, want %v", text, time.Duration(got), err, want)
		}
	}
	for _, text := range []string{"", "P", "PT", "P1M", "P1Y", "1H", "PT1.5H", "PT0.0000000001S", "P106752D", "PT1S\n"} {
		if err := new(Duration).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was read", text)
		}
	}
}

func TestTimeOfDayReadsEveryFormExactly(t *testing.T) {
	for text, want := range map[string]TimeOfDay{"06:30": {6, 30, 0, 0}, "23:59:59.999999999000": {23, 59, 59, 999999999}, "10:00:00": {Hour: 10}} {
		var got TimeOfDay
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%s: got %v and %v", text, got, err)
		}
	}
	for _, text := range []string{"", "24:00:00", "06:30:00Z", "06:30:00.0000000001"} {
		if err := new(TimeOfDay).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was read", text)
		}
	}
}

func FuzzWhatIsReadIsWrittenBack(f *testing.F) {
	for _, text := range []string{"P2DT3H4M5.6S", "-PT1S", "13:20:00.5", `{"error":{"code":"1"}}`, "<error><code>1</code></error>"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var duration, sameDuration Duration
		if duration.UnmarshalText([]byte(text)) == nil && (sameDuration.UnmarshalText([]byte(duration.String())) != nil || sameDuration != duration) {
			t.Errorf("%q became %s", text, duration)
		}
		var clock, sameClock TimeOfDay
		if clock.UnmarshalText([]byte(text)) == nil && (sameClock.UnmarshalText([]byte(clock.String())) != nil || sameClock != clock) {
			t.Errorf("%q became %s", text, clock)
		}
		if e := ParseError([]byte(text)); e != nil && e.Code+e.Message == "" {
			t.Errorf("%q is an error that says nothing", text)
		}
	})
}
