package codec

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// Undeclared is documented in package dynamic.
func Undeclared(v any, report func(typeName, key string)) {
	pointer := reflect.ValueOf(v)
	undeclared(schema.Of(pointer.Type().Elem()), pointer.UnsafePointer(), report)
}

func undeclared(t *schema.Type, src unsafe.Pointer, report func(typeName, key string)) {
	switch {
	case t.Elem != nil && t.Content().IsScalar(), layout.IsUnset(t, src):
	case t.Kind == schema.Pointer, t.Kind == schema.Nullable:
		undeclared(t.Elem, *(*unsafe.Pointer)(src), report)
	case t.Kind == schema.Slice:
		for i, items := 0, (*layout.Slice)(src); i < items.Len; i++ {
			undeclared(t.Elem, items.Item(i, t.Elem.Size), report)
		}
	case t.Kind == schema.Map:
		elem := layout.New(t.Elem)
		for _, key := range accessMap(t).appendKeys(nil, src) {
			accessMap(t).load(src, key, elem)
			undeclared(t.Elem, elem, report)
		}
	case t.IsModel():
		m := t.Model()
		for i := range m.Fields {
			undeclared(m.Fields[i].Type, unsafe.Add(src, m.Fields[i].Offset), report)
		}
		switch extra := unsafe.Add(src, m.Extra.Offset); {
		case t.Kind == schema.Union && !layout.IsUnset(m.Extra.Type, extra):
			report(t.Name, "")
		case t.Kind == schema.Object && m.ExtraHoldsAnyValue():
			for key := range extraOf(m, src) { // a declared key is here if it holds a deferred link
				if key != "" && m.Field(key) == nil && !slices.Contains(m.RequiredKeys, key) {
					report(t.Name, key)
				}
			}
		default:
			undeclared(m.Extra.Type, extra, report)
		}
	}
}
