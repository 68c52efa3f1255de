package timetext

import (
	"errors"
	"strconv"
	"time"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// ODataLayout is the layout of an Edm.DateTime literal, which has no offset.
const ODataLayout = "2006-01-02T15:04:05.9999999"

var errYear = errors.New("the time is not in the years 0 to 9999")

// InServerZone returns the instant t as the server's clock shows it. The zero time and times on
// 9999-12-31 stand for "no time" and "never", so they are returned unchanged.
func InServerZone(t time.Time, zone *time.Location) time.Time {
	local := t.In(zone)
	if year := local.Year(); t.IsZero() || year < 1 || year > 9999 || DateOf(t.UTC()) == (Date{9999, time.December, 31}) {
		return t
	}
	// The offset of a historical local mean time has seconds, which RFC 3339 cannot express.
	if _, offset := local.Zone(); offset%60 != 0 {
		return t.In(fixedZone(offset - offset%60))
	}
	return local
}

// AppendJSON appends t as an RFC 3339 string in t's own zone, or in UTC if RFC 3339 cannot
// express that offset. With odata it writes "/Date(ms)/", which drops anything below a millisecond.
func AppendJSON(b []byte, t time.Time, odata bool) ([]byte, error) {
	_, offset := t.Zone()
	if offset%60 != 0 || offset <= -24*3600 || offset >= 24*3600 {
		t, offset = t.UTC(), 0
	}
	clock := time.Unix(t.Unix()+int64(offset), 0).UTC()
	day := DateOf(clock)
	switch {
	case day.Year < 0 || day.Year > 9999:
		return b, errYear
	case odata:
		return append(strconv.AppendInt(append(b, `"/Date(`...), t.UnixMilli(), 10), `)/"`...), nil
	}
	hour, minute, second := clock.Clock()
	b = day.appendValid(append(b, '"'))
	b = appendTwoDigits(appendTwoDigits(appendTwoDigits(b, 'T', hour), ':', minute), ':', second)
	b = jsonscan.AppendFraction(b, uint32(t.Nanosecond()))
	sign := byte('+')
	switch {
	case offset == 0:
		return append(b, 'Z', '"'), nil
	case offset < 0:
		sign, offset = '-', -offset
	}
	return append(appendTwoDigits(appendTwoDigits(b, sign, offset/3600), ':', offset/60%60), '"'), nil
}

// ODataKey formats an Edm.DateTime key as the clocks of zone show it, or in UTC if zone is nil.
// A key that the service sent as /Date(ms)/ goes back in UTC, or it would name another entity.
// A time that a clock change repeats is an error.
func ODataKey(t time.Time, zone *time.Location) (string, error) {
	if zone == nil || t.Location() == epochUTC {
		return t.UTC().Format(ODataLayout), nil
	}
	t = InServerZone(t.UTC(), zone)
	if _, offset := t.Zone(); t.Location() == zone {
		if _, err := inLocation(t.UTC().Add(time.Duration(offset)*time.Second), zone); err != nil {
			return "", err
		}
	}
	return t.Format(ODataLayout), nil
}
