package layout

import (
	"reflect"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// TextList gives the items of a slice of strings or integers as text. It saves a long list in a
// parameter from being written as JSON and read back.
type TextList struct {
	elem   *schema.Type
	items  Slice
	digits [len("-9223372036854775808")]byte
}

// TextListOf returns nil unless v is such a slice.
func TextListOf(v reflect.Value) *TextList {
	if v.Kind() != reflect.Slice {
		return nil
	}
	t := schema.Of(v.Type())
	if t.Kind != schema.Slice || t.Elem.Kind != schema.String && t.Elem.Kind != schema.Int {
		return nil
	}
	return &TextList{elem: t.Elem, items: Slice{Data: v.UnsafePointer(), Len: v.Len()}}
}

// Len returns the number of items.
func (l *TextList) Len() int { return l.items.Len }

// Text returns the text of an item. It may be invalid UTF-8, must not be changed, and lasts until
// the next call.
func (l *TextList) Text(i int) []byte {
	item := l.items.Item(i, l.elem.Size)
	if l.elem.Kind == schema.Int {
		return jsonscan.AppendInt(l.digits[:0], LoadInt(item, l.elem.Size))
	}
	text := *(*string)(item)
	return unsafe.Slice(unsafe.StringData(text), len(text))
}
