// Package records writes an input's records as lines of JSON, and refuses those that would not arrive as
// they were emitted.
package records

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// maxBytes is far below what either store can hold in one value.
const maxBytes = 64 << 20

// Lines is a buffer of records. The zero value is empty.
type Lines struct {
	bytes.Buffer
	encoder *json.Encoder
}

// Add appends a record. number is for the error, which a retry would not fix.
func (l *Lines) Add(record any, number int64) error {
	before := l.Len()
	err := l.encode(record)
	if err == nil {
		err = checkUTF8(record, l.Bytes()[before:])
	}
	if err != nil {
		return fmt.Errorf("record %d cannot be written as JSON: %w", number, err)
	}
	if size := l.Len() - before; size > maxBytes {
		return fmt.Errorf("record %d has %d bytes, and the limit is %d MiB", number, size, maxBytes>>20)
	}
	return nil
}

var onlyCompact = jsonv2.JoinOptions(jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// encode writes the line that encoding/json would, since fingerprints of lines are stored. For a record that
// encodes itself, as generated models do, encoding/json takes longer to check the JSON than the record to write it.
func (l *Lines) encode(record any) error {
	if marshaler, ok := record.(json.Marshaler); ok && !isNilPointer(record) {
		data, err := marshaler.MarshalJSON()
		if err == nil {
			data, err = jsontext.AppendFormat(l.AvailableBuffer(), data, onlyCompact)
		}
		if err == nil {
			l.Write(append(data, '\n'))
		}
		return err
	}
	if l.encoder == nil {
		l.encoder = json.NewEncoder(&l.Buffer)
		l.encoder.SetEscapeHTML(false)
	}
	return l.encoder.Encode(record)
}

func isNilPointer(record any) bool {
	v := reflect.ValueOf(record)
	return v.Kind() == reflect.Pointer && v.IsNil()
}

// checkUTF8 rejects a record with invalid UTF-8. encoding/json silently writes such bytes as \ufffd,
// or copies them from a json.RawMessage. The source may also have sent \ufffd itself, so a line that
// contains it is encoded again with a strict encoder.
func checkUTF8(record any, line []byte) error {
	if utf8.Valid(line) && !bytes.Contains(line, []byte(`\ufffd`)) {
		return nil
	}
	return jsonv2.MarshalWrite(io.Discard, record, jsonv1.DefaultOptionsV1(),
		jsontext.AllowInvalidUTF8(false), jsonv1.ReportErrorsWithLegacySemantics(false))
}

// CheckType rejects the types that encoding/json encodes without an error, but not in the
// way that the user intends.
func CheckType(t reflect.Type) (problem string) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch p := reflect.PointerTo(t); {
	case p.Implements(reflect.TypeFor[json.Marshaler]()), p.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "would be sent as base64; emit a json.RawMessage for JSON, a string for text, or a struct that holds the bytes"
	case t.Kind() == reflect.Struct && !slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported):
		return "would be sent as {}, since it has no exported field"
	}
	return ""
}
