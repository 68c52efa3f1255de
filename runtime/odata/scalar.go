package odata

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"sync"
	"time"
)

// GUID is an Edm.Guid, such as "0050568c-901d-1ed9-a1b2-c3d4e5f60718". It is kept as the service
// wrote it. As a key or in a filter, any other form of text is an error.
type GUID string

// Duration is an Edm.Duration, or an Edm.Time of OData 2, which is usually the time since midnight.
// It converts to and from a [time.Duration].
type Duration time.Duration

// String returns the duration as OData writes it, such as PT13H20M00S or -P2DT00H00M01.5S.
func (d Duration) String() string {
	const day = uint64(24 * time.Hour)
	size, sign, days := uint64(d), "", ""
	if d < 0 {
		size, sign = -size, "-"
	}
	if size >= day {
		days = fmt.Sprintf("%dD", size/day)
	}
	return sign + "P" + days + time.Time{}.Add(time.Duration(size%day)).Format("T15H04M05.999999999S")
}

// MarshalText returns the same text as String.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

var durationText = sync.OnceValue(func() *regexp.Regexp {
	const number = `(\d{1,20})`
	return regexp.MustCompile(`^([-+]?)P(?:0+Y)?(?:0+M)?(?:` + number + `D)?(?:T(?:` + number + `H)?(?:` + number + `M)?(?:(\d{1,20}(?:\.\d{1,20})?)S)?)?$`)
})

// UnmarshalText reads a duration in days, hours, minutes and seconds. One that a Duration cannot
// hold exactly is an error.
func (d *Duration) UnmarshalText(text []byte) error {
	match := durationText().FindStringSubmatch(string(text))
	if match == nil || strings.Trim(string(text), "-+PT") == "" {
		return fmt.Errorf("%.60q is not a duration such as PT1H30M", text)
	}
	total := new(big.Rat)
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if n, ok := new(big.Rat).SetString(match[i+2]); ok {
			total.Add(total, n.Mul(n, big.NewRat(int64(unit), 1)))
		}
	}
	if match[1] == "-" {
		total.Neg(total)
	}
	if !total.IsInt() || !total.Num().IsInt64() {
		return fmt.Errorf("%.60q has parts of a nanosecond, or is longer than %d days", text, math.MaxInt64/(24*time.Hour).Nanoseconds())
	}
	*d = Duration(total.Num().Int64())
	return nil
}

// TimeOfDay is an Edm.TimeOfDay: a time on a clock, without a date or a zone.
type TimeOfDay struct{ Hour, Minute, Second, Nanosecond int }

// TimeOfDayOf returns the time that t shows in its own location.
func TimeOfDayOf(t time.Time) TimeOfDay {
	return TimeOfDay{t.Hour(), t.Minute(), t.Second(), t.Nanosecond()}
}

// String returns the time as 13:20:00 or 13:20:00.5.
func (t TimeOfDay) String() string {
	fraction := strings.TrimRight(fmt.Sprintf(".%09d", t.Nanosecond), ".0")
	return fmt.Sprintf("%02d:%02d:%02d%s", t.Hour, t.Minute, t.Second, fraction)
}

// MarshalText returns an error for a time that no clock shows.
func (t TimeOfDay) MarshalText() ([]byte, error) {
	if TimeOfDayOf(time.Date(0, 1, 1, t.Hour, t.Minute, t.Second, t.Nanosecond, time.UTC)) != t {
		return nil, fmt.Errorf("%s is not a time of day", t)
	}
	return []byte(t.String()), nil
}

// UnmarshalText reads 13:20, 13:20:00 or 13:20:00.5. Parts of a nanosecond are an error.
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	layout := time.TimeOnly
	if len(text) == len("15:04") {
		layout = "15:04"
	}
	clock, err := time.Parse(layout, string(text))
	if err != nil || len(strings.TrimRight(string(text), "0")) > len("15:04:05.999999999") {
		return fmt.Errorf("%.60q is not a time of day such as 13:20:00, to the nanosecond", text)
	}
	*t = TimeOfDayOf(clock)
	return nil
}
