// Package codec reads and writes JSON for the types that package schema describes. It knows
// nothing of HTTP.
//
// The codec reaches values through unsafe.Pointer, and every cast relies on the value's
// schema.Type. Apart from layout and jsonscan, no other package of wire uses unsafe.
package codec

import (
	"bytes"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// Options are the settings of a connection that affect JSON.
type Options struct {
	// Location is the zone of the server's clock. Requests write times in this zone, and a time
	// without a zone is read in it. If Location is nil, a time without a zone is an error.
	Location *time.Location
	// ODataDates marks an OData version 2 service. Requests write times as /Date(milliseconds)/,
	// and the offset of such a time is read as minutes.
	ODataDates bool
	// ODataV4 adds IEEE754Compatible=true to the media type of a JSON body that quotes a number.
	ODataV4 bool
	// MaxDepth is how deeply the JSON that is read may nest. Zero means 1,000.
	MaxDepth int
	// Envelope unwraps a document from the {"d": ...} of OData version 2.
	Envelope bool
	// Tolerance, if set, lets some required fields be missing.
	Tolerance *Tolerance
	// Inspect is for sturdy probe. It keeps the value of each mismatch, and reports an object that
	// has none of its declared fields as a value of the wrong type.
	Inspect bool
}

// Unmarshal replaces what v points to with the JSON value in data, and keeps no reference to
// data. After an error, v points to the zero value.
func (o Options) Unmarshal(data []byte, v any) error {
	t, dst, err := zeroedTarget(v)
	if err != nil {
		return err
	}
	d := newDecoder(o)
	err = d.document(data, t, dst, o.Envelope)
	d.release()
	return err
}

func zeroedTarget(v any) (*schema.Type, unsafe.Pointer, error) {
	pointer := reflect.ValueOf(v)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return nil, nil, fmt.Errorf("wire: Unmarshal needs a pointer that is not nil, not %T", v)
	}
	pointer.Elem().SetZero()
	return schema.Of(pointer.Elem().Type()), pointer.UnsafePointer(), nil
}

// UnmarshalFunc returns [Options.Unmarshal] for the items of a stream. They share one decoder, and
// its blocks, as the items of an array do. The function is not safe for concurrent use.
func UnmarshalFunc[T any](o Options) func(data []byte) (T, error) {
	t, d := schema.Of(reflect.TypeFor[T]()), newDecoder(o)
	var item, zero T // item escapes to the heap, so all calls share it
	return func(data []byte) (T, error) {
		item = zero
		err := d.document(data, t, unsafe.Pointer(&item), o.Envelope)
		d.endDocument()
		d.blocks.streamed = min(d.blocks.streamed+len(data), 2*blockSize)
		return item, err
	}
}

// document reads all of data into the zero value at dst.
func (d *decoder) document(data []byte, t *schema.Type, dst unsafe.Pointer, envelope bool) error {
	d.Reset(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if envelope && d.Peek() == '{' {
		return d.finish(t, dst, d.envelope(t, dst))
	}
	return d.finish(t, dst, d.value(t, dst))
}

// finish ends a document whose value has been read into dst.
func (d *decoder) finish(t *schema.Type, dst unsafe.Pointer, failure *pathError) (err error) {
	if failure == nil {
		failure = d.check(d.End())
	}
	if failure != nil || d.found != nil {
		layout.ValueAt(t, dst).SetZero()
		err = d.decodeError(failure)
	} else if d.tolerated != nil {
		d.reportTolerated()
	}
	return err
}
