package wire

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"
)

// DecodeHeaders fills the struct that into points to from the headers that its
// tags name. A header that cannot be read does not keep it from reading the rest,
// and no error shows a value.
func (o Options) DecodeHeaders(h http.Header, into any) error {
	v := reflect.ValueOf(into)
	if v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("headers are decoded into a pointer to a struct, not a %T", into)
	}
	var errs []error
	for field, value := range v.Elem().Fields() {
		tag, ok := field.Tag.Lookup("header")
		if !ok || !field.IsExported() {
			continue
		}
		name, options := parseNamedTag(tag)
		switch lines := h.Values(name); {
		case len(lines) == 0 && options.has("required"):
			errs = append(errs, fmt.Errorf("response header %s is required and missing", name))
		case len(lines) > 0:
			if err := o.decodeHeader(name, lines, options, value.Addr().Interface()); err != nil {
				value.SetZero()
				errs = append(errs, headerError(name, field.Type, err))
			}
		}
	}
	return errors.Join(errs...)
}

// headerError drops the codec's message, which may quote the value.
func headerError(name string, t reflect.Type, err error) error {
	if errors.Is(err, errNoZone) {
		return fmt.Errorf("response header %s: %w", name, errNoZone)
	}
	return fmt.Errorf("response header %s cannot be read as %s", name, contentType(t))
}

func (o Options) decodeHeader(name string, lines []string, options tagOptions, into any) error {
	target := outlineOf(reflect.TypeOf(into))
	text := strings.Join(lines, ", ")
	// Each Set-Cookie line is one value, whatever commas it holds.
	whole := strings.EqualFold(name, "Set-Cookie")
	separator := cmp.Or(delimiters[options.get("style")], ",")[0]
	switch {
	case options.has("json"):
		return o.Unmarshal([]byte(text), into)
	case target.onlyList():
		item := outlineOf(target.itemType(0))
		if !whole {
			lines = splitHeader(lines, separator, item.time)
		}
		list := &element{}
		for _, line := range lines {
			list.children = append(list.children, headerElement(line, item))
		}
		return o.decodeElement(list, false, into)
	case !target.scalar() && !isJSONStructure([]byte(text)):
		object, err := headerObject(splitHeader(lines, separator, false), options.has("explode"))
		if err != nil {
			return err
		}
		return o.decodeMembers(object, into)
	case whole || !target.text && !target.open:
		text = lines[0] // a proxy may repeat a header
	}
	return o.decodeElement(headerElement(text, target), false, into)
}

func headerElement(text string, target *outline) *element {
	if target.time {
		if t, err := http.ParseTime(text); err == nil {
			text = t.Format(time.RFC3339)
		}
	}
	return &element{text: []byte(text)}
}

// headerObject reads R,100,G,200, or R=100,G=200 if it is exploded.
func headerObject(items []string, explode bool) (*element, error) {
	object := &element{}
	for len(items) > 0 {
		name, value, ok := strings.Cut(items[0], "=")
		if !explode {
			if name, ok = items[0], len(items) > 1; ok {
				value, items = items[1], items[1:]
			}
		}
		if !ok {
			return nil, errors.New("a member has no value")
		}
		object.children = append(object.children, &element{name: name, text: []byte(value)})
		items = items[1:]
	}
	return object, nil
}

// splitHeader returns the items of a list by RFC 9110: trimmed, and without the
// empty ones. It does not split inside "quotes", inside the <URI> of a Link, or
// after the weekday of a date.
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
