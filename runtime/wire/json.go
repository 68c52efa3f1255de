package wire

import (
	"reflect"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// Marshal returns the JSON of v. Unlike a request, it leaves nothing out and fills nothing in, so
// [Unmarshal] gives v back. The error is an [*EncodeError].
func Marshal(v any) ([]byte, error) { return Append(make([]byte, 0, 256), v) }

// Append is like [Marshal], but appends to dst. Only the runtime calls it.
func Append(dst []byte, v any) ([]byte, error) {
	data, err := new(codec.Encoder).Append(dst, v, false)
	if err != nil {
		return nil, err
	}
	return data, nil
}

// Unmarshal replaces what v points to with the JSON value in data, and keeps no reference to data.
// If data cannot be read without loss, it leaves the zero value and returns a [*DecodeError].
// Unlike in a response, null is accepted for a union: [Marshal] writes it if no variant is set.
func Unmarshal(data []byte, v any) error {
	if target := reflect.ValueOf(v); string(data) == "null" && target.Kind() == reflect.Pointer && !target.IsNil() &&
		schema.Of(target.Type().Elem()).Kind == schema.Union {
		target.Elem().SetZero()
		return nil
	}
	return Options{}.Unmarshal(data, v)
}

// DecodeError reports JSON that could not be read without loss. These are its fields:
//
//	Mismatches  everything that is wrong, each kind once, up to 100 kinds
//	Body        the start of the response's body without secrets, if a client made the call
//	Path, Excerpt, Relax and Err are those of the first mismatch
type DecodeError = codec.DecodeError

// Mismatch is one way in which JSON differs from its Go type. These are its fields:
//
//	Path     leads to the first such value, as in $.items[3].value
//	Excerpt  the start of that value, or "" if that would not help
//	Field    the field that holds it, as in "Sample.Value", or "" at the top level
//	Relax    a line for relax in sturdy.yaml that would accept it, or ""
//	Count    how often the document has this mismatch
//	Err      the cause
type Mismatch = codec.Mismatch

// Tolerance lets required fields be missing. Only the runtime uses it.
type Tolerance = codec.Tolerance

// EncodeError reports a Go value that could not be written as JSON. It has a Path and an Err.
type EncodeError = codec.EncodeError
