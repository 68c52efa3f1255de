// Package timetext parses and formats the dates and times that servers use: RFC 3339, the
// common departures from it, and /Date(milliseconds)/. It imports only jsonscan.
package timetext

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrNoZone reports a time without a zone on a connection that has no TimeZone.
var ErrNoZone = errors.New("the time has no zone; set the connection's TimeZone to the zone of the server's clock")

var (
	errNotTime     = errors.New("not a date and time")
	errNotDate     = errors.New("not a date")
	errNotMidnight = errors.New("a date is declared, and the time of day would be lost")
	errClockChange = errors.New("the time has no zone, and a clock change")
)

// IsZoneError reports whether err is about a well-formed time whose zone cannot be determined.
func IsZoneError(err error) bool {
	return errors.Is(err, ErrNoZone) || errors.Is(err, errClockChange) || errors.Is(err, errAmbiguousOffset)
}

// Rules are the settings of a connection that affect how times are read.
type Rules struct {
	Zone  *time.Location // the zone of times that are written without one, or nil
	OData bool           // the service speaks OData version 2
}

// timestamp is a time as it was written, before a missing zone is filled in.
type timestamp struct {
	clock   time.Time // what the writer's clock showed, stored as if it were UTC
	offset  int       // seconds east of UTC
	hasZone bool
	isEpoch bool // it was written as /Date(ms)/, without an offset
}

// Parse reads RFC 3339, and the departures from it that have only one meaning. A time without a
// zone is an error unless the rules have a Zone.
func Parse(text []byte, rules *Rules) (time.Time, error) {
	s, err := parseTimestamp(text, rules)
	switch {
	case err != nil:
		return time.Time{}, err
	case !s.hasZone && s.clock.IsZero(): // .NET writes this for "no date", which needs no zone
		return time.Time{}, nil
	case !s.hasZone:
		return inLocation(s.clock, rules.Zone)
	case s.isEpoch && rules.OData && rules.Zone != nil && !s.clock.IsZero():
		return s.clock.In(epochUTC), nil
	case s.offset == 0:
		return s.clock, nil
	}
	return s.clock.Add(-time.Duration(s.offset) * time.Second).In(fixedZone(s.offset)), nil
}

// ParseDate reads a date, or a date and time at midnight.
func ParseDate(text []byte, rules *Rules) (Date, error) {
	s, err := parseTimestamp(text, rules)
	switch {
	case errors.Is(err, errNotTime):
		return Date{}, errNotDate
	case err != nil:
		return Date{}, err
	case s.clock.Unix()%(24*60*60) != 0 || s.clock.Nanosecond() != 0:
		return Date{}, errNotMidnight
	}
	return DateOf(s.clock), nil
}

// inLocation returns the instant at which the clocks of loc show the given time. It is an error
// if a clock change skips or repeats that time.
func inLocation(clock time.Time, loc *time.Location) (time.Time, error) {
	if loc == nil {
		return time.Time{}, ErrNoZone
	}
	// Every offset is less than a day, so the offsets of the day before and the day after are
	// the two sides of any clock change nearby.
	var found time.Time
	matches := 0
	for _, shift := range [...]time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := clock.Add(shift).In(loc).Zone()
		t := clock.Add(-time.Duration(offset) * time.Second).In(loc)
		if _, actual := t.Zone(); actual == offset && (matches == 0 || !t.Equal(found)) {
			found = t
			matches++
		}
	}
	if matches == 1 {
		return found, nil
	}
	change := "skips"
	if matches > 1 {
		change = "repeats"
	}
	return time.Time{}, fmt.Errorf("%w %s it in %s, the connection's TimeZone", errClockChange, change, loc)
}

var fixedZones sync.Map // offset to *time.Location

// fixedZone is time.FixedZone without an allocation for every row. Package time caches only
// the zones of whole hours.
func fixedZone(offset int) *time.Location {
	if offset%3600 == 0 {
		return time.FixedZone("", offset)
	}
	zone, ok := fixedZones.Load(offset)
	if !ok {
		zone, _ = fixedZones.LoadOrStore(offset, time.FixedZone("", offset))
	}
	return zone.(*time.Location)
}

// parseTimestamp reads date[Thh:mm[:ss[.fraction]]][zone], or else /Date(ms)/.
func parseTimestamp(text []byte, rules *Rules) (s timestamp, _ error) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return parseEpoch(text, rules)
	}
	century, year := twoDigits(text, 0), twoDigits(text, 2)
	date := Date{century*100 + year, time.Month(twoDigits(text, 5)), twoDigits(text, 8)}
	rest, ok := text[10:], century|year >= 0 && date.IsValid()
	var seconds, nanos int
	if ok && len(rest) > 0 && (rest[0] == 'T' || rest[0] == 't' || rest[0] == ' ') {
		seconds, nanos, rest, ok = parseClock(rest[1:])
	}
	if ok && len(rest) > 0 {
		s.offset, ok = parseOffset(rest)
		s.hasZone = true
	}
	if !ok {
		return s, errNotTime
	}
	s.clock = time.Unix(daysSinceEpoch(date)*24*60*60+int64(seconds), int64(nanos)).UTC()
	return s, nil
}

// daysSinceEpoch starts each year in March, so that the leap day comes last. It adds 400 years
// first, so that every division is of a positive number.
func daysSinceEpoch(d Date) int64 {
	year, month := uint32(d.Year)+400, uint32(d.Month)
	if month < 3 {
		year, month = year-1, month+12
	}
	const epoch = 719468 + 146097
	return int64(year*365+year/4-year/100+year/400+(153*(month-3)+2)/5+uint32(d.Day)-1) - epoch
}

// parseClock reads hh:mm[:ss[.fraction]]. It drops decimals past the ninth and reads a leap
// second as the following second, because time.Time can hold neither.
func parseClock(text []byte) (seconds, nanos int, rest []byte, ok bool) {
	hour, minute := twoDigits(text, 0), twoDigits(text, 3)
	if hour|minute < 0 || text[2] != ':' || hour > 23 || minute > 59 {
		return 0, 0, nil, false
	}
	seconds = hour*3600 + minute*60
	if len(text) == 5 || text[5] != ':' {
		return seconds, 0, text[5:], true
	}
	second := twoDigits(text, 6)
	if second < 0 || second > 60 {
		return 0, 0, nil, false
	}
	end := 8
	if len(text) > 9 && (text[8] == '.' || text[8] == ',') && text[9]-'0' <= 9 {
		unit := int(1e8)
		for end = 9; end < len(text) && text[end]-'0' <= 9; end++ {
			nanos += int(text[end]-'0') * unit
			unit /= 10
		}
	}
	return seconds + second, nanos, text[end:], true
}

// parseOffset reads Z, +hh, +hhmm or +hh:mm, with an optional space in front.
func parseOffset(text []byte) (seconds int, ok bool) {
	if len(text) > 1 && text[0] == ' ' {
		text = text[1:]
	}
	if len(text) == 1 {
		return 0, text[0] == 'Z' || text[0] == 'z'
	}
	hour, minute := twoDigits(text, 1), -1
	switch {
	case len(text) == 3:
		minute = 0
	case len(text) == 5, len(text) == 6 && text[3] == ':':
		minute = twoDigits(text, len(text)-2)
	}
	if hour|minute < 0 || hour > 23 || minute > 59 {
		return 0, false
	}
	seconds = hour*3600 + minute*60
	if text[0] == '-' {
		return -seconds, true
	}
	return seconds, text[0] == '+'
}

// twoDigits returns the number at text[i:i+2], or -1.
func twoDigits(text []byte, i int) int {
	if i+1 >= len(text) || text[i]-'0' > 9 || text[i+1]-'0' > 9 {
		return -1
	}
	return int(text[i]-'0')*10 + int(text[i+1]-'0')
}
