package wire

import (
	"strings"
	"time"
)

const odataTimeLayout = "2006-01-02T15:04:05.9999999"

// ODataString returns s as a string literal for a $filter or a function's
// parameter, so that no text in it can end the literal. Keys in a path need none of
// this; the client quotes those.
func ODataString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// ODataDateTime returns t, in UTC, as an Edm.DateTime literal of OData version 2.
func ODataDateTime(t time.Time) string {
	return "datetime'" + t.UTC().Format(odataTimeLayout) + "'"
}

// ODataDateTimeOffset returns t as an Edm.DateTimeOffset literal of OData version 2.
// Version 4 takes plain RFC 3339.
func ODataDateTimeOffset(t time.Time) string {
	return "datetimeoffset'" + t.Format(odataTimeLayout+"Z07:00") + "'"
}
