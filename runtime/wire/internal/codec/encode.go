package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// Encoder writes JSON. The zero Encoder leaves nothing out and fills nothing in, for wire.Marshal.
//
// Its methods append the value at src to b. Their parameter quoted is the tag option "string",
// which applies through pointers, slices and maps, but not to the fields of a nested model.
type Encoder struct {
	// QuotedNumber is set once the option "string" has put a number in quotes.
	QuotedNumber bool

	request    bool
	odataDates bool
	zone       *time.Location // times are written in this zone, or in their own if it is nil

	depth        int // of arrays and objects
	indirections int // through unions and interfaces, which can form a cycle without nesting
	spareCopy    *mapCopy

	separateBlobs bool // see AppendWithoutBlobs
	blobs         []Blob
}

// RequestEncoder returns an Encoder that leaves out readonly fields, and fills in constants and
// discriminators that are unset.
func (o Options) RequestEncoder() *Encoder {
	return &Encoder{request: true, odataDates: o.ODataDates, zone: o.Location}
}

// DepthLimit is the highest MaxJsonDepth that a connection may set. The encoder allows the same
// depth, so that whatever was read can be written.
const DepthLimit = 10_000

const maxIndirections = 10 * DepthLimit

var errCycle = fmt.Errorf("%w; does the value contain itself?", jsonscan.ErrDepth)

// Append appends the JSON of v. After an error it returns dst unchanged.
func (e *Encoder) Append(dst []byte, v any, quoted bool) ([]byte, error) {
	b, failure := e.anyValue(dst, v, quoted)
	e.keepSpare(nil)
	if failure != nil {
		return dst, &EncodeError{failure.path(), failure.cause}
	}
	return b, nil
}

func (e *Encoder) anyValue(b []byte, v any, quoted bool) ([]byte, *pathError) {
	pointer := reflect.ValueOf(v)
	switch {
	case v == nil, pointer.Kind() == reflect.Pointer && pointer.IsNil():
		return append(b, "null"...), nil
	case e.indirections >= maxIndirections:
		return b, encodeError(errCycle)
	case pointer.Kind() != reflect.Pointer:
		value := pointer
		pointer = reflect.New(value.Type())
		pointer.Elem().Set(value)
	}
	e.indirections++
	b, failure := e.value(b, schema.Of(pointer.Type().Elem()), pointer.UnsafePointer(), quoted)
	e.indirections--
	return b, failure
}

// value writes any value. It writes a nil slice or map as an empty one.
func (e *Encoder) value(b []byte, t *schema.Type, src unsafe.Pointer, quoted bool) ([]byte, *pathError) {
	var err error
	switch t.Kind {
	case schema.String:
		b, err = jsonscan.AppendString(b, *(*string)(src))
	case schema.Bool:
		b = strconv.AppendBool(b, *(*bool)(src))
	case schema.Int:
		if !quoted {
			return jsonscan.AppendInt(b, layout.LoadInt(src, t.Size)), nil
		}
		fallthrough
	case schema.Uint, schema.Float, schema.Decimal:
		b, err = appendNumber(b, t, src, quoted)
		e.QuotedNumber = e.QuotedNumber || quoted
	case schema.Time:
		instant := *(*time.Time)(src)
		if e.zone != nil {
			instant = timetext.InServerZone(instant, e.zone)
		}
		b, err = timetext.AppendJSON(b, instant, e.odataDates)
	case schema.Date:
		b, err = appendDate(b, *(*timetext.Date)(src), e.request)
	case schema.Bytes:
		b = e.bytes(b, *(*[]byte)(src))
	case schema.Value:
		b = append(b, (*(**RawValue)(src)).Text()...)
	case schema.Pointer, schema.Nullable:
		if src = *(*unsafe.Pointer)(src); src == nil {
			return append(b, "null"...), nil
		}
		return e.value(b, t.Elem, src, quoted)
	case schema.Union:
		return e.union(b, t.Model(), src)
	case schema.Custom:
		return e.custom(b, t, src, quoted)
	default:
		return e.nested(b, t, src, quoted)
	}
	return b, encodeError(err)
}

// valueOrNull is like value, but writes a nil slice or map as null.
func (e *Encoder) valueOrNull(b []byte, t *schema.Type, src unsafe.Pointer, quoted bool) ([]byte, *pathError) {
	if t.IsNilable && layout.IsUnset(t, src) {
		return append(b, "null"...), nil
	}
	return e.value(b, t, src, quoted)
}

// nested writes an array or an object. The methods that write its content put a comma after every
// child, and closeNested replaces the last comma with the closing bracket.
func (e *Encoder) nested(b []byte, t *schema.Type, src unsafe.Pointer, quoted bool) (_ []byte, failure *pathError) {
	if e.depth >= DepthLimit {
		return b, encodeError(errCycle)
	}
	e.depth++
	closer := byte('}')
	switch t.Kind {
	case schema.Object:
		b, failure = e.fields(append(b, '{'), t.Model(), src)
	case schema.Map:
		b, failure = e.mapEntries(append(b, '{'), t, src, quoted, nil)
	case schema.Slice:
		closer = ']'
		b, failure = e.items(append(b, '['), t, (*layout.Slice)(src), quoted, 0)
	default:
		closer = ']'
		b, failure = e.tuple(append(b, '['), t.Model(), src)
	}
	e.depth--
	return closeNested(b, closer), failure
}

func closeNested(b []byte, closer byte) []byte {
	if last := len(b) - 1; b[last] == ',' {
		b[last] = closer
		return b
	}
	return append(b, closer)
}

func (e *Encoder) fields(b []byte, m *schema.Model, src unsafe.Pointer) ([]byte, *pathError) {
	if m.RequiredKeys != nil && e.request {
		for key := range missingKeys(m, src) {
			return b, encodeError(fmt.Errorf(`%w; put it in %s, or add "%[2]s: optional" under relax in sturdy.yaml`,
				ErrRequired, m.Type.Go.Name()+"."+m.Extra.GoName)).inKey(key)
		}
	}
	extra := unsafe.Add(src, m.Extra.Offset)
	hasExtra := *(*unsafe.Pointer)(extra) != nil
	for i := range m.Fields {
		f := &m.Fields[i]
		at := unsafe.Add(src, f.Offset)
		if (!f.Required || f.ReadOnly) && e.omits(f, at) || hasExtra && isHeldInExtra(m, f, src) {
			continue
		}
		start := len(b)
		b = append(b, f.Key...)
		var failure *pathError
		switch {
		case f.Default != "" && e.request && layout.IsUnset(f.Type, at):
			b = appendRaw(e, b, f.Default, f.Quoted)
		case f.NilIsNull:
			b, failure = e.valueOrNull(b, f.Type, at, f.Quoted)
		case f.Edm != nil && e.request:
			b, failure = e.edmValue(b, f.Edm, f.Type, at, f.Quoted)
		default:
			b, failure = e.value(b, f.Type, at, f.Quoted)
		}
		switch {
		case failure == nil:
			b = append(b, ',')
		case f.ReadOnly && layout.IsUnset(f.Type, at):
			b = b[:start] // only the server can set this field, so leave it out instead of failing
		default:
			return b, failure.inKey(f.Name)
		}
	}
	if !hasExtra {
		return b, nil
	}
	// A key in Extra is skipped if its declared field was written above, or must not be sent, like
	// the __deferred link of an entity that was read.
	return e.mapEntries(b, m.Extra.Type, extra, m.Extra.Quoted, func(key string) bool {
		f := m.Field(key)
		return f != nil && (e.request && (f.ReadOnly || isDeferredInExtra(m, f, src)) || !e.omits(f, unsafe.Add(src, f.Offset)) && !isHeldInExtra(m, f, src))
	})
}

// omits reports whether a field is left out. Outside a request that includes an unset writeonly
// field: responses lack such fields, so the zero value did not come from the server.
func (e *Encoder) omits(f *schema.Field, src unsafe.Pointer) bool {
	if e.request {
		return f.ReadOnly || f.Optional && f.Default == "" && layout.IsUnset(f.Type, src)
	}
	return !f.Required && layout.IsUnset(f.Type, src)
}

// isHeldInExtra reports whether a field that is an array or an object is unset while Extra has
// its key. The decoder stores an OData __deferred link that way.
func isHeldInExtra(m *schema.Model, f *schema.Field, src unsafe.Pointer) bool {
	if !f.Type.Content().IsNested() || !m.ExtraHoldsAnyValue() {
		return false
	}
	_, held := extraOf(m, src)[f.Name]
	return held && layout.IsUnset(f.Type, unsafe.Add(src, f.Offset))
}

// items writes the items of a slice. In the JSON array, the first of them has the index firstIndex.
func (e *Encoder) items(b []byte, t *schema.Type, items *layout.Slice, quoted bool, firstIndex int) (_ []byte, failure *pathError) {
	start := len(b)
	for i := range items.Len {
		before := len(b)
		if item := items.Item(i, t.Elem.Size); t.Elem.Kind == schema.Union { // saves two calls for each item
			b, failure = e.union(b, t.Elem.Model(), item)
		} else {
			b, failure = e.valueOrNull(b, t.Elem, item, quoted)
		}
		if failure != nil {
			return b, failure.inItem(firstIndex + i)
		}
		if b = append(b, ','); cap(b)-len(b) < 2*(len(b)-before) {
			b = growFor(b, len(b)-start, i+1, items.Len-i-1)
		}
	}
	return b, nil
}

// growFor makes room for the children that are left, estimating their size from the children that
// are done. Growing by appending would allocate five times the final size.
func growFor(b []byte, bytesWritten, done, left int) []byte {
	if left <= 8 {
		return b
	}
	// Growth is limited to a factor of 32, in case the first children are the largest.
	return slices.Grow(b, min(bytesWritten/done+1, 32*bytesWritten/left+1)*(left+left/16+2))
}

// tuple leaves out the unset optional items at the end, and writes null for earlier ones.
func (e *Encoder) tuple(b []byte, m *schema.Model, src unsafe.Pointer) (_ []byte, failure *pathError) {
	fields, rest := m.Fields, (*layout.Slice)(unsafe.Add(src, m.Extra.Offset))
	for rest.Len == 0 && len(fields) > 0 {
		last := &fields[len(fields)-1]
		if !last.Optional || !layout.IsUnset(last.Type, unsafe.Add(src, last.Offset)) {
			break
		}
		fields = fields[:len(fields)-1]
	}
	for i := range fields {
		f := &fields[i]
		write := e.value
		if f.NilIsNull || f.Optional {
			write = e.valueOrNull
		}
		if b, failure = write(b, f.Type, unsafe.Add(src, f.Offset), f.Quoted); failure != nil {
			return b, failure.inItem(i)
		}
		b = append(b, ',')
	}
	return e.items(b, m.Extra.Type, rest, m.Extra.Quoted, len(fields))
}
