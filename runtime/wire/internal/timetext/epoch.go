package timetext

import (
	"bytes"
	"errors"
	"strconv"
	"time"
)

// Two conventions share the notation /Date(ms+nnnn)/. In .NET's serializers, ms is the instant
// and nnnn is the writer's offset as hhmm. In OData version 2, as Olingo and datajs read it,
// nnnn is an offset in minutes and ms is what a clock at that offset shows.

var errAmbiguousOffset = errors.New("OData and .NET read this offset as different times, and it does not match the convention " +
	"that the spec implies; set the connection's TimeZone to the zone of the server's clock")

// epochUTC equals UTC but has its own address. It marks a time that was read from /Date(ms)/,
// for [ODataKey].
var epochUTC = time.FixedZone("UTC", 0)

// parseEpoch reads /Date(ms[offset])/.
func parseEpoch(text []byte, rules *Rules) (timestamp, error) {
	text, opened := bytes.CutPrefix(text, []byte("/Date("))
	text, closed := bytes.CutSuffix(text, []byte(")/"))
	var offset []byte
	if sign := bytes.LastIndexAny(text, "+-"); sign > 0 {
		text, offset = text[:sign], text[sign:]
	}
	ms, err := strconv.ParseInt(string(text), 10, 64)
	if !opened || !closed || err != nil {
		return timestamp{}, errNotTime
	}
	s := timestamp{clock: time.UnixMilli(ms).UTC(), hasZone: true, isEpoch: offset == nil}
	if offset != nil {
		s, err = rules.applyOffset(s.clock, offset)
	}
	if err == nil && !DateOf(s.clock).IsValid() {
		return s, errNotTime
	}
	return s, err
}

// applyOffset prefers the convention under which the offset is that of the server's zone, and
// otherwise uses the convention that the spec implies. It returns an error if only the other
// convention gives a real zone, as with +0100 from an OData service.
func (r *Rules) applyOffset(ms time.Time, text []byte) (timestamp, error) {
	const minute, hour = 60, 60 * 60
	hhmm, isHHMM := parseOffset(text)
	minutes, err := strconv.Atoi(string(text))
	dotNet := timestamp{clock: ms.Add(time.Duration(hhmm) * time.Second), offset: hhmm, hasZone: true}
	switch {
	case err != nil && !isHHMM:
		return timestamp{}, errNotTime
	case err != nil: // the offset has a colon, so it is not minutes
		return dotNet, nil
	case !isHHMM:
		dotNet = timestamp{clock: ms, hasZone: true} // .NET ignores the number
	}
	odata := timestamp{clock: ms, offset: minutes * minute, hasZone: true}
	size, pastHour := max(minutes, -minutes), max(hhmm, -hhmm)%hour
	dotNetIsReal := isHHMM && (pastHour == 0 || pastHour == 30*minute || pastHour == 45*minute)
	odataIsReal := size%15 == 0 && size <= 14*60

	switch {
	case odataIsReal && r.isServerZone(odata):
		return odata, nil
	case isHHMM && r.isServerZone(dotNet):
		return dotNet, nil
	case r.OData && dotNetIsReal && !odataIsReal, !r.OData && odataIsReal && !dotNetIsReal:
		return timestamp{}, errAmbiguousOffset
	case !r.OData:
		return dotNet, nil
	case size >= 24*60:
		return timestamp{}, errNotTime
	}
	return odata, nil
}

// isServerZone reports whether s has the offset that the server's zone had at that time.
func (r *Rules) isServerZone(s timestamp) bool {
	if r.Zone == nil {
		return false
	}
	_, offset := s.clock.Add(-time.Duration(s.offset) * time.Second).In(r.Zone).Zone()
	return offset == s.offset
}
