package splunk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/sturdy/sturdy/generated/splunkhec"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/wire"
)

// A request holds consecutive events of a batch that are sent in one HTTP request.
type request struct {
	events []splunkhec.Event
	// first is the index of its first event in the batch, and size is the length of its body.
	first, size int
}

// requests splits a batch into as few requests as MaxRequestBytes allows.
func (c Config) requests(batch jobs.Batch) ([]request, error) {
	var requests []request
	for i, record := range batch.All() {
		event, size, err := c.event(batch.ID, i, record)
		if err != nil {
			return nil, recordError(batch.ID, i, err)
		}
		if len(requests) == 0 || requests[len(requests)-1].size+size > *c.MaxRequestBytes {
			requests = append(requests, request{first: i})
		}
		last := &requests[len(requests)-1]
		last.events, last.size = append(last.events, event), last.size+size
	}
	return requests, nil
}

func recordError(batch string, index int, err error) error {
	return fmt.Errorf("record %d of batch %s: %w", index, batch, err)
}

// event converts a record to an event, and returns its encoded size too.
func (c Config) event(batch string, index int, record json.RawMessage) (e splunkhec.Event, size int, err error) {
	e = splunkhec.Event{
		Index: nilIfEmpty(c.Index), Source: nilIfEmpty(c.Source), Sourcetype: nilIfEmpty(c.Sourcetype), Host: nilIfEmpty(c.Host),
		Fields: map[string]string{"batch_id": batch, "batch_index": strconv.Itoa(index)},
	}
	if text := string(record); text == "null" || text == `""` {
		return e, 0, fmt.Errorf("it is %s, and Splunk takes no blank event; leave such records out, or wrap them in an object", text)
	}
	if isMetricMarker(record) {
		return e, 0, errors.New(`it is "metric", which a collector takes for a metric without values and may drop; ` +
			`wrap such records in an object`)
	}
	if err := e.Event.UnmarshalJSON(record); err != nil {
		return e, 0, err
	}
	if c.Time != nil {
		when, err := c.Time(record)
		if err == nil {
			e.Time, err = epochSeconds(when)
		}
		if err != nil {
			return e, 0, fmt.Errorf("its time cannot be used: %w", err)
		}
	}
	line, err := wire.Marshal(&e)
	if size = len(line) + len("\n"); err == nil && size > *c.MaxRequestBytes {
		err = fmt.Errorf("its event has %d bytes, and MaxRequestBytes is %d; raise that if the collector takes more",
			size, *c.MaxRequestBytes)
	}
	return e, size, err
}

// isMetricMarker reports whether a record is the string "metric", which marks a metric event.
func isMetricMarker(record json.RawMessage) bool {
	var text string
	return bytes.HasPrefix(record, []byte(`"`)) && json.Unmarshal(record, &text) == nil && text == "metric"
}

func nilIfEmpty(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// epochSeconds returns a decimal, because a float64 cannot hold every microsecond exactly.
func epochSeconds(t time.Time) (*wire.Decimal, error) {
	if t.IsZero() {
		return nil, nil
	}
	if t.Unix() < 0 {
		return nil, fmt.Errorf("%s is before 1970, where Splunk's times start", t.Format(time.RFC3339))
	}
	// A collector may infer the unit from the number of digits. Seconds reach 11 digits in 2286.
	if t.Unix() >= 1e10 {
		return nil, fmt.Errorf("%s is so late that a collector may read its seconds as milliseconds", t.Format(time.RFC3339))
	}
	return new(wire.Decimal(fmt.Sprintf("%d.%06d", t.Unix(), t.Nanosecond()/1000))), nil
}
