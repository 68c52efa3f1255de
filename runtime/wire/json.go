package wire

import (
	"reflect"
	"strings"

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

// DecodeError reports JSON that could not be read without loss.
type DecodeError struct {
	// Path leads to the value, as in $.items[3].value.
	Path string
	// Excerpt is the start of the value, or "" if that would not help.
	Excerpt string
	// Relax is the line under relax in sturdy.yaml that would accept the value, such as
	// "Sample.Value: optional". It is "" if no line would.
	Relax string
	// Err is the cause.
	Err error
}

func (e *DecodeError) Error() string {
	message := shorten(e.Path) + ": " + shorten(e.Err.Error())
	if e.Excerpt != "" {
		message += " (found " + e.Excerpt + ")"
	}
	if e.Relax != "" {
		message += `; to accept it, add "` + e.Relax + `" under relax in sturdy.yaml`
	}
	return message
}

func (e *DecodeError) Unwrap() error { return e.Err }

// EncodeError reports a Go value that could not be written as JSON.
type EncodeError struct {
	// Path leads to the value, as in $.items[3].value.
	Path string
	// Err is the cause.
	Err error
}

func (e *EncodeError) Error() string { return shorten(e.Path) + ": " + shorten(e.Err.Error()) }

func (e *EncodeError) Unwrap() error { return e.Err }

func init() {
	codec.NewDecodeError = func(path, excerpt, relax string, err error) error { return &DecodeError{path, excerpt, relax, err} }
	codec.NewEncodeError = func(path string, err error) error { return &EncodeError{path, err} }
}

// shorten drops the middle of a long text, because the input decides how long paths and causes are.
func shorten(text string) string {
	const keep = 120
	if len(text) <= 2*keep {
		return text
	}
	return strings.ToValidUTF8(text[:keep]+"…"+text[len(text)-keep:], "")
}
