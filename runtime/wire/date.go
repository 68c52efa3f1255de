package wire

import (
	"time"

	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// Date is a calendar day, without a time zone.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf returns the day on which t falls in t's own location.
func DateOf(t time.Time) Date { return Date(timetext.DateOf(t)) }

// ParseDate reads a date such as 2024-03-01. It also accepts a date and time at midnight, which is
// how many servers write a date.
func ParseDate(text string) (Date, error) {
	d, err := timetext.ParseDate([]byte(text), &timetext.Rules{})
	return Date(d), err
}

// In returns the time at which the day begins in loc.
func (d Date) In(loc *time.Location) time.Time {
	t := time.Date(d.Year, d.Month, d.Day, 0, 0, 0, 0, loc)
	if d.IsValid() && DateOf(t) != d {
		// A clock change skips this midnight, and time.Date chose the evening before.
		_, t = t.ZoneBounds()
	}
	return t
}

// IsZero reports whether d is unset.
func (d Date) IsZero() bool { return d == Date{} }

// IsValid reports whether d is a real day in the years 0 to 9999.
func (d Date) IsValid() bool { return timetext.Date(d).IsValid() }

// String returns the date as 2024-03-01.
func (d Date) String() string { return timetext.Date(d).String() }

// MarshalText returns an error for a date that is unset or not valid.
func (d Date) MarshalText() ([]byte, error) { return timetext.Date(d).AppendText(nil) }

// UnmarshalText accepts the same text as [ParseDate].
func (d *Date) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDate(string(text))
	return err
}

// MarshalJSON writes the zero Date as "0000-00-00". In a request, the zero Date is an error.
func (d Date) MarshalJSON() ([]byte, error) { return Marshal(&d) }

// UnmarshalJSON reads a string that [ParseDate] accepts or that MarshalJSON wrote.
func (d *Date) UnmarshalJSON(data []byte) error { return Unmarshal(data, d) }
