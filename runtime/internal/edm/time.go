package edm

import (
	"errors"
	"strconv"
	"time"
)

const (
	clockLayout = "2006-01-02T15:04:05.999999999"
	// v2Precision is the most decimal places that version 2 allows in a time.
	v2Precision = 7
)

var errYear = errors.New("the time is not in the years 1 to 9999")

// Step returns the difference between two neighbouring times of the type. Services refuse a time
// that has more digits than its type.
func (t Type) Step(v Version) time.Duration {
	digits := 9
	if v == V2 {
		digits = v2Precision
	}
	if t.Precision >= 0 {
		digits = min(digits, t.Precision)
	}
	step := time.Second
	for range digits {
		step /= 10
	}
	return step
}

// Instant returns the time in UTC that stands for value. SAP writes a date as midnight in UTC, so
// for a type that holds only dates, midnight in any zone stands for that day, and not the day before.
func (t Type) Instant(value time.Time) time.Time {
	year, month, day := value.Date()
	if t.DateOnly && value.Equal(time.Date(year, month, day, 0, 0, 0, 0, value.Location())) {
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	return value.UTC()
}

// TimeLiteral is [Type.Literal] for a time. It drops no digits, because the literal may be a key.
func (t Type) TimeLiteral(v Version, value time.Time) (string, error) {
	value = t.Instant(value)
	if year := value.Year(); year < 1 || year > 9999 {
		return "", errYear
	}
	if v == V4 {
		return value.Format(clockLayout) + "Z", nil
	}
	clock := value.Truncate(Type{Precision: v2Precision}.Step(V2)).Format(clockLayout)
	if t.Name == "DateTime" {
		return "datetime'" + clock + "'", nil
	}
	return "datetimeoffset'" + clock + "Z'", nil
}

// AppendTime appends a time as JSON, with no more digits than the type holds.
func (t Type) AppendTime(b []byte, v Version, value time.Time) ([]byte, error) {
	if _, offset := value.Zone(); v == V2 || offset%60 != 0 {
		value = t.Instant(value)
	}
	if year := value.Year(); year < 1 || year > 9999 {
		return b, errYear
	}
	value, b = value.Truncate(t.Step(v)), append(b, '"')
	// /Date(ms)/ is the form that every version 2 service reads. The other form is used only
	// where that one would drop digits which the type declares.
	needsMoreDigits := t.Precision > 3 && value.Nanosecond()%int(time.Millisecond) != 0
	switch {
	case v == V4, needsMoreDigits && t.Name == "DateTimeOffset":
		b = value.AppendFormat(b, time.RFC3339Nano)
	case needsMoreDigits:
		b = value.AppendFormat(b, clockLayout)
	case t.Name == "DateTimeOffset":
		b = append(strconv.AppendInt(append(b, "/Date("...), value.UnixMilli(), 10), "+0000)/"...)
	default:
		b = append(strconv.AppendInt(append(b, "/Date("...), value.UnixMilli(), 10), ")/"...)
	}
	return append(b, '"'), nil
}
