package httpdec

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// Headers fills the struct that target points to from the headers that its tags name. If a header
// cannot be read, the others still are. No error shows a header's value.
func Headers(o codec.Options, h http.Header, target any) error {
	v := reflect.ValueOf(target)
	if v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("headers are decoded into a pointer to a struct, not a %T", target)
	}
	var errs []error
	for field, value := range v.Elem().Fields() {
		tag, ok := field.Tag.Lookup("header")
		if !ok || !field.IsExported() {
			continue
		}
		name, options := schema.ParseTag(tag)
		switch lines := h.Values(name); {
		case len(lines) == 0 && options.Has("required"):
			errs = append(errs, fmt.Errorf("response header %s is required and missing", name))
		case len(lines) > 0:
			if err := decodeHeader(o, name, lines, options, value.Addr().Interface()); err != nil {
				value.SetZero()
				errs = append(errs, headerError(name, field.Type, err))
			}
		}
	}
	return errors.Join(errs...)
}

// headerError replaces the codec's message, which may quote the value.
func headerError(name string, t reflect.Type, err error) error {
	if errors.Is(err, timetext.ErrNoZone) {
		return fmt.Errorf("response header %s: %w", name, timetext.ErrNoZone)
	}
	return fmt.Errorf("response header %s cannot be read as %s", name, schema.Of(t).Content().Go)
}

func decodeHeader(o codec.Options, name string, lines []string, options schema.TagOptions, target any) error {
	accepts, text := schema.AcceptedBy(target), strings.Join(lines, ", ")
	isSetCookie := strings.EqualFold(name, "Set-Cookie") // each line is one value, even if it has commas
	separator := cmp.Or(httpformat.Delimiters[options.Get("style")], ",")[0]
	switch {
	case options.Has("json"):
		return o.Unmarshal([]byte(text), target)
	case accepts.OnlyList():
		if !isSetCookie {
			lines = splitHeader(lines, separator, accepts.Item(0).Time)
		}
		list := &element{}
		for _, line := range lines {
			list.children = append(list.children, headerElement(line, accepts.Item(0)))
		}
		return decodeElement(o, list, target)
	case !accepts.Scalar() && !isNestedJSON([]byte(text)):
		object, err := headerObject(splitHeader(lines, separator, false), options.Has("explode"))
		if err != nil {
			return err
		}
		return decodeObject(o, object, target)
	case isSetCookie || !accepts.Text && !accepts.Anything:
		text = lines[0] // a proxy may repeat a header
	}
	return decodeElement(o, headerElement(text, accepts), target)
}

// headerElement converts an HTTP date to RFC 3339 if a time is declared.
func headerElement(text string, accepts *schema.Accepts) *element {
	if accepts.Time {
		if t, err := http.ParseTime(text); err == nil {
			text = t.Format(time.RFC3339)
		}
	}
	return &element{text: []byte(text)}
}

// headerObject reads R,100,G,200, or R=100,G=200 if the object is exploded.
func headerObject(items []string, explode bool) (*element, error) {
	object := &element{}
	for ; len(items) > 0; items = items[1:] {
		name, value, ok := strings.Cut(items[0], "=")
		if !explode {
			if name, ok = items[0], len(items) > 1; ok {
				value, items = items[1], items[1:]
			}
		}
		if !ok {
			return nil, errors.New("a field has no value")
		}
		object.children = append(object.children, &element{name: name, text: []byte(value)})
	}
	return object, nil
}

// splitHeader returns the items of a list as RFC 9110 defines it: trimmed, and without empty ones.
// It does not split inside "quotes", inside the <URI> of a Link, or after the weekday of a date.
func splitHeader(lines []string, separator byte, dates bool) (items []string) {
	for _, line := range lines {
		start, closer := 0, byte(0)
		for i := 0; i <= len(line); i++ {
			switch {
			case i == len(line), closer == 0 && line[i] == separator:
				item := strings.TrimSpace(line[start:i])
				if dates && i < len(line) && !strings.ContainsAny(item, "0123456789") && item != "" {
					continue
				}
				if start = i + 1; item != "" {
					items = append(items, item)
				}
			case closer == '"' && line[i] == '\\' && i+1 < len(line):
				i++
			case closer != 0:
				if line[i] == closer {
					closer = 0
				}
			case line[i] == '"':
				closer = '"'
			case line[i] == '<' && strings.TrimSpace(line[start:i]) == "":
				closer = '>'
			}
		}
	}
	return items
}
