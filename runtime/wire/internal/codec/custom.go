package codec

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// custom reads a user's type through its own methods, or else through encoding/json.
func (d *decoder) custom(t *schema.Type, dst unsafe.Pointer) *pathError {
	if d.isHelper {
		d.metCustom = true
		return d.check(d.Skip())
	}
	first, start := d.Peek(), d.Pos
	target := reflect.NewAt(t.Go, dst).Interface()
	unmarshaler, readsJSON := target.(json.Unmarshaler)
	var err error
	if textUnmarshaler, ok := target.(encoding.TextUnmarshaler); ok && !readsJSON {
		text, failure := d.scalarText(first)
		if failure != nil {
			return failure
		}
		err = textUnmarshaler.UnmarshalText(bytes.Clone(text))
	} else {
		raw, scanErr := d.Raw()
		switch {
		case scanErr != nil:
			return d.check(scanErr)
		case !hasValidUnicode(raw):
			err = jsonscan.ErrUnicode
		case readsJSON:
			err = unmarshaler.UnmarshalJSON(bytes.Clone(raw))
		default:
			standard := json.NewDecoder(bytes.NewReader(raw))
			standard.UseNumber()
			err = standard.Decode(target)
		}
	}
	if failure := errorAt(start, err); failure != nil {
		failure.fromCustom = true
		return failure
	}
	if first == 'n' {
		// Most types silently ignore null. A type has only kept it if it writes null back.
		if written, err := json.Marshal(target); err != nil || string(written) != "null" {
			return errorAt(noExcerpt, errNull)
		}
	}
	return nil
}

// hasValidUnicode checks the strings in valid JSON. encoding/json would silently replace bad bytes.
func hasValidUnicode(raw []byte) bool {
	s := jsonscan.Scanner{Data: raw}
	for s.Pos < len(raw) {
		if raw[s.Pos] != '"' {
			s.Pos++
		} else if _, err := s.Text(); err != nil {
			return false
		}
	}
	return true
}

// custom writes a user's type, or the content of an interface.
func (e *Encoder) custom(b []byte, t *schema.Type, src unsafe.Pointer, quoted bool) ([]byte, *pathError) {
	pointer := reflect.NewAt(t.Go, src)
	if t.Go.Kind() == reflect.Interface {
		return e.anyValue(b, pointer.Elem().Interface(), quoted)
	}
	var data []byte
	var err error
	switch source := pointer.Interface().(type) {
	case json.Marshaler:
		data, err = source.MarshalJSON()
	case encoding.TextMarshaler:
		if data, err = source.MarshalText(); err == nil {
			b, err = jsonscan.AppendString(b, string(data))
		}
		return b, encodeError(err)
	default:
		data, err = json.Marshal(source)
	}
	if err != nil {
		return b, encodeError(err)
	}
	if data, err = jsonscan.Compact(data); err != nil {
		return b, encodeError(fmt.Errorf("the MarshalJSON of %s: %w", t.Go, err))
	}
	return appendRaw(e, b, data, quoted), nil
}
