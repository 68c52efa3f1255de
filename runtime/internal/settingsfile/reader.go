// Package settingsfile reads settings from JSON as people write it. Keys match in any
// letter case, null is unset, and each key that is unknown, repeated or of the wrong
// type is an error that names it. The package imports only internal/spelling of this module.
package settingsfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sturdy/sturdy/internal/spelling"
)

// A Reader gathers the errors of one file.
type Reader struct {
	seen map[any]bool // pointers to the fields that are set
	errs []error
}

// Read gives the JSON value in data to read, and returns the errors that it found.
func Read(data []byte, read func(*Reader, json.RawMessage)) error {
	text, err := DecodeText(data)
	if err != nil {
		return err
	}
	var raw json.RawMessage
	if err := json.Unmarshal(text, &raw); err != nil {
		return locate(err, text)
	}
	r := &Reader{seen: map[any]bool{}}
	read(r, raw)
	return errors.Join(r.errs...)
}

// DecodeText returns data as UTF-8, according to its byte-order mark.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return text, err
}

// locate adds the line and column to a syntax error.
func locate(err error, text []byte) error {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return err
	}
	before := text[:max(syntax.Offset-1, 0)]
	line := bytes.Count(before, []byte("\n")) + 1
	column := len(before) - bytes.LastIndexByte(before, '\n')
	hint := ""
	if bytes.HasSuffix(before, []byte(`\`)) {
		hint = `; write a backslash as \\`
	}
	return fmt.Errorf("line %d, column %d: not valid JSON: %w%s", line, column, err, hint)
}

// Fail records an error for the key at path.
func (r *Reader) Fail(path, format string, args ...any) {
	if path != "" {
		path += ": "
	}
	r.errs = append(r.errs, errors.New(path+fmt.Sprintf(format, args...)))
}

// EachKey visits each key of an object, including repeated keys. Null counts as an empty object.
func (r *Reader) EachKey(path string, raw json.RawMessage, visit func(key, path string, value json.RawMessage)) {
	if raw[0] != '{' {
		if raw[0] != 'n' {
			r.Fail(path, "want an object, not %s", kindOf(raw))
		}
		return
	}
	if path != "" {
		path += "."
	}
	// The whole text has been validated, so nothing below can fail.
	decoder := json.NewDecoder(bytes.NewReader(raw))
	_, _ = decoder.Token()
	for decoder.More() {
		token, _ := decoder.Token()
		key, _ := token.(string)
		var value json.RawMessage
		_ = decoder.Decode(&value)
		visit(key, path+key, value)
	}
}

// Block reads an object into fields. Any other key in it is an error.
func (r *Reader) Block(fields *Fields, path string, raw json.RawMessage) {
	r.block(fields, "", path, raw)
}

func (r *Reader) block(fields *Fields, prefix, path string, raw json.RawMessage) {
	r.EachKey(path, raw, func(key, path string, value json.RawMessage) {
		name := Match(prefix+key, fields.Keys)
		switch field := fields.values[name]; {
		case field.Kind() == reflect.Struct:
			r.block(fields, name+".", path, value)
		case field.Kind() == reflect.Map:
			r.named(field, path, value)
		case name != "":
			r.Assign(name, path, field.Addr().Interface(), value)
		default:
			r.Fail(path, "unknown setting%s", spelling.Suggest(prefix+key, fields.Keys))
		}
	})
}

// named reads an object of blocks into a map of structs, with its keys in lower case.
func (r *Reader) named(blocks reflect.Value, path string, raw json.RawMessage) {
	if blocks.IsNil() {
		blocks.Set(reflect.MakeMap(blocks.Type()))
	}
	r.EachKey(path, raw, func(key, path string, value json.RawMessage) {
		name, block := reflect.ValueOf(strings.ToLower(key)), reflect.New(blocks.Type().Elem())
		if blocks.MapIndex(name).IsValid() {
			r.Fail(path, "%s is set twice", name)
		}
		r.Block(FieldsOf(block.Interface()), path, value)
		blocks.SetMapIndex(name, block.Elem())
	})
}

// Assign reads a value into the setting that into points to. It never quotes the
// value in an error: a URL may hold a password.
func (r *Reader) Assign(name, path string, into any, raw json.RawMessage) {
	if raw[0] == 'n' {
		return
	}
	if r.seen[into] {
		r.Fail(path, "%s is set twice", name)
		return
	}
	r.seen[into] = true
	want := "a string"
	switch into.(type) {
	case **int, **int64:
		want = "a whole number"
		// 3.0 and 6e5 are whole. Plain digits stay as they are, since a float64 may not hold them.
		if n, err := strconv.ParseFloat(string(raw), 64); err == nil && n == math.Trunc(n) && bytes.ContainsAny(raw, ".eE") {
			raw = strconv.AppendFloat(nil, n, 'f', 0, 64)
		}
	case **float64:
		want = "a number"
	case **bool:
		want = "true or false"
	case *[]string:
		want = "a list of strings"
	case *map[string]string:
		want = "an object of strings"
	}
	if json.Unmarshal(raw, into) != nil {
		reflect.ValueOf(into).Elem().SetZero()
		r.Fail(path, "want %s, not %s", want, kindOf(raw))
	}
}

func kindOf(raw json.RawMessage) string {
	switch raw[0] {
	case '"':
		return "a string"
	case '{':
		return "an object"
	case '[':
		return "this list"
	case 't', 'f':
		return string(raw)
	}
	return "this number"
}
