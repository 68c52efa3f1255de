package timetext

import (
	"errors"
	"fmt"
	"time"
)

// Date has the same fields as wire.Date, so each converts to the other.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf returns the day on which t falls in t's own location.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{year, month, day}
}

// IsValid reports whether d is a real day in the years 0 to 9999.
func (d Date) IsValid() bool {
	if d.Year < 0 || d.Year > 9999 || d.Month < time.January || d.Month > time.December || d.Day < 1 {
		return false
	}
	return d.Day <= 28 || d.Day <= time.Date(d.Year, d.Month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// String returns the date as 2024-03-01, even if it is not valid.
func (d Date) String() string { return fmt.Sprintf("%04d-%02d-%02d", d.Year, int(d.Month), d.Day) }

// AppendText appends the date as 2024-03-01. A date that is unset or not valid is an error.
func (d Date) AppendText(b []byte) ([]byte, error) {
	switch {
	case d == Date{}:
		return b, errors.New("the date is not set")
	case !d.IsValid():
		return b, fmt.Errorf("%s is not a day of the years 0 to 9999", d)
	}
	return d.appendValid(b), nil
}

func (d Date) appendValid(b []byte) []byte {
	year := uint(d.Year)
	b = append(b, byte('0'+year/1000), byte('0'+year/100%10), byte('0'+year/10%10), byte('0'+year%10))
	return appendTwoDigits(appendTwoDigits(b, '-', int(d.Month)), '-', d.Day)
}

func appendTwoDigits(b []byte, separator byte, n int) []byte {
	return append(b, separator, '0'+byte(n)/10, '0'+byte(n)%10)
}
