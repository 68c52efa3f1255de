package httpdec

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"math"
	"strconv"
	"time"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
)

// Event has the same fields as wire.Event, so each converts to the other.
type Event[T any] struct {
	ID, Type string
	Data     T
	Retry    time.Duration
}

// Events yields the events of a text/event-stream. See wire.ReadEvents.
func Events[T any](r io.Reader, o codec.Options, maxItem int64) iter.Seq2[Event[T], error] {
	return func(yield func(Event[T], error) bool) {
		events, unmarshal := eventReader{lines: newLineReader(r, "\r\n", maxItem)}, codec.UnmarshalFunc[T](o)
		yieldAll(yield, "event", func() (Event[T], error) {
			for {
				data, err := events.next()
				event := Event[T]{ID: events.id, Type: cmp.Or(events.typ, "message"), Retry: events.retry}
				switch text, isText := any(&event.Data).(*string); {
				case err != nil:
				case isText:
					*text = string(data)
				case len(bytes.TrimSpace(data)) == 0:
					continue
				case string(bytes.TrimSpace(data)) == "[DONE]":
					err = io.EOF
				default:
					event.Data, err = unmarshal(data)
				}
				return event, err
			}
		})
	}
}

// eventReader parses an event stream as the HTML standard does, with one exception: an unfinished
// event at the end is an error, whereas a browser silently drops it.
type eventReader struct {
	lines   *lineReader
	id, typ string
	retry   time.Duration
	data    []byte // the data lines, each followed by a line feed
	// A stream that has only unknown lines, and no comment or known field, is not an event stream.
	sawKnown, sawUnknown bool
}

// next returns an event's data, which is valid until the next call, or io.EOF after the last event.
func (r *eventReader) next() ([]byte, error) {
	r.data, r.typ = r.data[:0], ""
	for unfinished := false; ; {
		switch line, err := r.lines.next(); {
		case isEnd(err) && r.sawUnknown && !r.sawKnown:
			return nil, errors.New("the response is text, and not an event stream")
		case isEnd(err) && unfinished:
			return nil, errTruncated
		case err != nil:
			return nil, err
		case len(line) == 0 && len(r.data) > 0:
			return r.data[:len(r.data)-1], nil
		case len(line) == 0:
			r.typ, unfinished = "", false
		case line[0] == ':':
			r.sawKnown = true
		default:
			unfinished = true
			if r.readField(line); len(r.data)-1 > r.lines.maxItem {
				return nil, r.lines.tooLarge()
			}
		}
	}
}

func (r *eventReader) readField(line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "data":
		r.data = append(append(r.data, value...), '\n')
	case "event":
		r.typ = string(value)
	case "id":
		if bytes.IndexByte(value, 0) < 0 {
			r.id = string(value)
		}
	case "retry":
		if ms, err := strconv.ParseUint(string(value), 10, 64); err == nil {
			r.retry = time.Duration(min(ms, math.MaxInt64/uint64(time.Millisecond))) * time.Millisecond
		}
	default:
		r.sawUnknown = true
		return
	}
	r.sawKnown = true
}
