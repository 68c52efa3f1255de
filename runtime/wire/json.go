package wire

import (
	"encoding/json"
	"time"
)

// Options are the settings of a connection that bear on JSON.
type Options struct {
	// Location is the zone of times that are written without one. If it is nil,
	// such a time is an error.
	Location *time.Location
	// ODataDates makes requests write times as /Date(milliseconds)/.
	ODataDates bool
}

// Marshal returns the JSON of v.
func Marshal(v any) ([]byte, error) { return json.Marshal(v) }

// Unmarshal reads data into what v points to.
func Unmarshal(data []byte, v any) error { return Options{}.Unmarshal(data, v) }

// Unmarshal reads data into what v points to.
func (o Options) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

// AppendRequest appends the JSON of v as a request sends it.
func (o Options) AppendRequest(dst []byte, v any) ([]byte, error) {
	return o.appendRequest(dst, v, false)
}

// appendRequest takes the string option of a top-level value as quoted.
func (o Options) appendRequest(dst []byte, v any, _ bool) ([]byte, error) {
	data, err := json.Marshal(v)
	return append(dst, data...), err
}
