package codec

import (
	"bytes"
	"encoding/base64"
	"strings"
	"time"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/internal/edm"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// ODataVersion returns the version whose forms the values of Edm types take.
func (o Options) ODataVersion() edm.Version { return odataVersion(o.ODataDates) }

func odataVersion(odataDates bool) edm.Version {
	if odataDates {
		return edm.V2
	}
	return edm.V4
}

// edmValue is like value, for a request's field that has the option edm.
func (e *Encoder) edmValue(b []byte, as *edm.Type, t *schema.Type, src unsafe.Pointer, quoted bool) ([]byte, *pathError) {
	version := odataVersion(e.odataDates)
	switch t.Kind {
	case schema.Pointer, schema.Nullable:
		if elem := *(*unsafe.Pointer)(src); elem != nil {
			return e.edmValue(b, as, t.Elem, elem, quoted)
		}
	case schema.Slice:
		return e.edmItems(b, as, t, (*layout.Slice)(src), quoted)
	case schema.Time:
		b, err := as.AppendTime(b, version, *(*time.Time)(src))
		return b, encodeError(err)
	case schema.Bytes:
		if version == edm.V4 {
			return append(base64.URLEncoding.AppendEncode(append(b, '"'), *(*[]byte)(src)), '"'), nil
		}
	case schema.Float:
		number, err := appendNumber(nil, t, src, version == edm.V2)
		return append(b, bytes.Replace(number, []byte("Infinity"), []byte("INF"), 1)...), encodeError(err)
	}
	return e.value(b, t, src, quoted)
}

func (e *Encoder) edmItems(b []byte, as *edm.Type, t *schema.Type, items *layout.Slice, quoted bool) (_ []byte, failure *pathError) {
	b = append(b, '[')
	for i := range items.Len {
		if b, failure = e.edmValue(b, as, t.Elem, items.Item(i, t.Elem.Size), quoted); failure != nil {
			return b, failure.inItem(i)
		}
		b = append(b, ',')
	}
	return closeNested(b, ']'), nil
}

// isDeferredInExtra reports whether Extra holds, in place of a field, the link that OData v2 sends
// for an entity that was not expanded.
func isDeferredInExtra(m *schema.Model, f *schema.Field, src unsafe.Pointer) bool {
	return isHeldInExtra(m, f, src) && strings.HasPrefix(extraOf(m, src)[f.Name].Text(), `{"`+deferredKey+`":`)
}
