package wire

import (
	"io"
	"iter"
	"net/http"
	"reflect"
	"time"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpdec"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpenc"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
)

// NoCompare is the type of a blank field that stops a generated struct from being compared with ==.
// The struct can then gain a slice field without breaking a caller.
type NoCompare [0]func()

// Format is the way in which a body holds a value. Only generated code and the runtime use it.
type Format = httpformat.Format

// The formats of a body.
const (
	FormatJSON      Format = httpformat.JSON
	FormatText      Format = httpformat.Text      // a string or another scalar
	FormatXML       Format = httpformat.XML       // an XML document
	FormatForm      Format = httpformat.Form      // application/x-www-form-urlencoded
	FormatMultipart Format = httpformat.Multipart // any multipart/* type
	FormatBinary    Format = httpformat.Binary    // bytes that are not interpreted
	FormatLines     Format = httpformat.Lines     // NDJSON, JSON Lines or a JSON text sequence
	FormatEvents    Format = httpformat.Events    // server-sent events
)

// Options are the settings of a connection that affect encoding and decoding, such as its time
// zone. Only the runtime uses them.
type Options codec.Options

// Unmarshal is like the function [Unmarshal], but reads data as a response on the connection.
func (o Options) Unmarshal(data []byte, v any) error { return codec.Options(o).Unmarshal(data, v) }

// DecodeBody reads a whole response body of the declared format into what target points to, and
// keeps no reference to body. For FormatBinary, target is a *[]byte.
func (o Options) DecodeBody(format Format, contentType string, body []byte, target any) error {
	return httpdec.Body(codec.Options(o), format, contentType, body, target)
}

// DecodeHeaders fills the struct that target points to from the headers that its tags name.
func (o Options) DecodeHeaders(h http.Header, target any) error {
	return httpdec.Headers(codec.Options(o), h, target)
}

// Request holds the path, query, header and body of a request. Only the runtime uses it.
type Request = httpenc.Request

// RequestPlan encodes the requests of one operation. It is safe for concurrent use.
type RequestPlan httpenc.Plan

// PlanRequest matches the tags of a params struct with the operation's path, which may have a query
// but no fragment. Only the runtime calls it.
func PlanRequest(pathTemplate string, params reflect.Type) (*RequestPlan, error) {
	plan, err := httpenc.NewPlan(pathTemplate, params)
	return (*RequestPlan)(plan), err
}

// Encode takes a pointer to the params struct, which may be nil if no parameter is required.
func (p *RequestPlan) Encode(params any, o Options) (Request, error) {
	return (*httpenc.Plan)(p).Encode(params, codec.Options(o))
}

// ErrItemTooLarge ends a stream at an item that is over the size limit. Only the runtime uses it.
var ErrItemTooLarge = httpdec.ErrItemTooLarge

// ReadLines yields the items of an NDJSON, JSON Lines or json-seq stream as they arrive. If maxItem
// is positive, a larger item is an error. An error ends the iteration. Only the runtime calls it.
func ReadLines[T any](r io.Reader, o Options, maxItem int64) iter.Seq2[T, error] {
	return httpdec.Lines[T](r, codec.Options(o), maxItem)
}

// Event is one server-sent event.
type Event[T any] struct {
	// ID is the last ID that the stream has given, with this event or an earlier one. To resume
	// after this event, send it to the server as Last-Event-ID.
	ID string
	// Type is "message" if the server gave no type.
	Type string
	Data T
	// Retry is how long the server has last asked clients to wait before they reconnect, or 0.
	Retry time.Duration
}

// ReadEvents is like [ReadLines], for a text/event-stream. If T is string, Data is the text itself.
// For any other T the data is JSON: an event with empty data is skipped, and [DONE] ends the stream.
func ReadEvents[T any](r io.Reader, o Options, maxItem int64) iter.Seq2[Event[T], error] {
	return func(yield func(Event[T], error) bool) {
		httpdec.Events[T](r, codec.Options(o), maxItem)(func(e httpdec.Event[T], err error) bool { return yield(Event[T](e), err) })
	}
}
