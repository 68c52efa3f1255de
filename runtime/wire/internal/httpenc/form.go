package httpenc

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"sync"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// formEncoding says how the fields of an object become the pairs of a form, or multipart parts.
type formEncoding struct {
	defaultStyle *style // form, exploded
	fields       map[string]fieldEncoding
}

// fieldEncoding is OpenAPI's Encoding Object. The zero value has its defaults.
type fieldEncoding struct {
	style     *style // if not nil, the field is serialized like a query parameter
	asJSON    bool   // the whole field is one JSON text, even if it is a list
	mediaType string // of the field, or of each item if it is a list
}

func newFormEncoding(in location, tag string) (_ *formEncoding, err error) {
	f := &formEncoding{fields: map[string]fieldEncoding{}}
	f.defaultStyle, _ = newStyle(in, nil) // only an unknown style is an error
	for name, options := range schema.ParseTagList(tag) {
		e := fieldEncoding{asJSON: options.Has("json"), mediaType: concreteType(options.Get("type"), "")}
		if !e.asJSON && slices.ContainsFunc([]string{"style", "explode", "noexplode", "reserved"}, options.Has) {
			if e.style, err = newStyle(in, options); err != nil {
				return nil, fmt.Errorf("field %q: %w", name, err)
			}
		}
		f.fields[name] = e
	}
	return f, nil
}

// values returns one value for each pair or part that a field without a style sends. A value's text
// is JSON if it is an object or an array, or if the encoding declares JSON.
func (e fieldEncoding) values(v jsonValue) ([]jsonValue, error) {
	if e.asJSON {
		return []jsonValue{v.asString()}, nil
	}
	items, err := v.items()
	if mediatype.IsJSON(e.mediaType) {
		for i, item := range items {
			items[i] = item.asString()
		}
	}
	return items, err
}

// append writes the fields of an object. Every pair has an "&" in front, including the first.
func (f *formEncoding) append(dst []byte, object jsonValue) ([]byte, error) {
	fields, err := object.definedChildren()
	if err != nil {
		return nil, err
	}
	for _, field := range fields {
		if dst, err = f.appendField(dst, field); err != nil {
			return nil, fmt.Errorf("field %q: %w", field.name, err)
		}
	}
	return dst, nil
}

func (f *formEncoding) appendField(dst []byte, field jsonValue) ([]byte, error) {
	key, err := f.defaultStyle.key(field.name)
	if err != nil {
		return nil, err
	}
	e := f.fields[field.name]
	if e.style != nil {
		return e.style.append(dst, key, field)
	}
	values, err := e.values(field)
	for i := 0; err == nil && i < len(values); i++ {
		dst, err = f.defaultStyle.appendItem(dst, key, values[i].text, i == 0)
	}
	return dst, err
}

var escapedNonASCII = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(%[89A-F][0-9A-F])+`) })

// convertFormCharset converts the percent-encoded bytes of a form from UTF-8 to the charset.
func convertFormCharset(form []byte, charset string) (_ []byte, err error) {
	if httpformat.IsUTF8(charset) {
		return form, nil
	}
	form = escapedNonASCII().ReplaceAllFunc(form, func(escaped []byte) []byte {
		text, _ := url.QueryUnescape(string(escaped)) // the pattern matches only valid escapes
		converted, convertErr := httpformat.FromUTF8([]byte(text), charset)
		err = cmp.Or(err, convertErr)
		return []byte(url.QueryEscape(string(converted)))
	})
	return form, err
}
