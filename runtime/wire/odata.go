package wire

import (
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// ODataString returns s as a string literal for a $filter or a function's parameter, so that no
// text in s can end the literal. Do not use it for keys in a path, which the client quotes itself.
func ODataString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// ODataDateTime returns t, in UTC, as an Edm.DateTime literal of OData version 2. That matches the
// times that a service sends as /Date(milliseconds)/.
func ODataDateTime(t time.Time) string { return ODataDateTimeIn(t, time.UTC) }

// ODataDateTimeIn is like [ODataDateTime], for a service that stores local times in zone.
func ODataDateTimeIn(t time.Time, zone *time.Location) string {
	return "datetime'" + t.In(zone).Format(timetext.ODataLayout) + "'"
}

// ODataDateTimeOffset returns t as an Edm.DateTimeOffset literal of OData version 2.
// Version 4 takes plain RFC 3339.
func ODataDateTimeOffset(t time.Time) string {
	return "datetimeoffset'" + t.Format(timetext.ODataLayout+"Z07:00") + "'"
}
