package httpenc

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// style serializes values in one OpenAPI style for one location. Every style except deepObject is
// the expansion of RFC 6570 with different punctuation.
type style struct {
	// first comes before a value. In a query or a cookie it is the separator, which the caller
	// removes from the front of the finished text.
	first   string
	between string // separates exploded items
	join    string // separates items that are not exploded
	inner   string // separates the items of a list inside a list; if empty, that list is JSON
	named   bool   // values follow "name="
	matrix  bool   // an empty value has no "="
	explode bool
	deep    bool

	name, scalar, item escaper
}

// newStyle reads the tag options style, explode, noexplode, inner, reserved, encoded and quoted.
// If OpenAPI does not define the style for the location, only the style's separator is used.
func newStyle(in location, options schema.TagOptions) (*style, error) {
	name := options.Get("style")
	delimiter := httpformat.Delimiters[name]
	if delimiter == "" && !slices.Contains([]string{"", "simple", "label", "matrix", "form", "deepObject", "cookie"}, name) {
		return nil, fmt.Errorf("unknown style %q", name)
	}
	s := &style{join: cmp.Or(delimiter, ",")}
	if options.Has("inner") {
		s.inner = cmp.Or(httpformat.Delimiters[options.Get("inner")], ",")
	}
	s.setEscapers(in, name, options)
	s.setPunctuation(in, name)
	explodesByDefault := name == "form" || name == "cookie" || name == "" && s.named
	s.explode = options.Has("explode") || explodesByDefault && !options.Has("noexplode")

	if delimiter != "" && !s.scalar.verbatim {
		s.join = escapeLiteral(delimiter, unreserved)
	}
	if !s.named && name != "label" {
		s.between = s.join
	}
	switch {
	case s.explode && s.between != s.join:
		s.item = s.scalar.escaping(s.between[:1])
	case delimiter != "" || in == inPart:
		s.item = s.scalar.rejecting(cmp.Or(delimiter, ","))
	default:
		s.item = s.scalar.escaping(",")
	}
	if in == inPath || in == inHeader {
		s.name = s.item
	}
	s.name, s.item.onlyUTF8 = s.name.escaping("="), true
	return s, nil
}

func (s *style) setEscapers(in location, name string, options schema.TagOptions) {
	s.scalar = escaper{keep: unreserved, spaceAsPlus: in == inForm, doubleQuotes: options.Has("quoted")}
	s.name = escaper{keep: unreserved.with("$@"), spaceAsPlus: in == inForm}
	reserved := options.Has("reserved") || options.Has("encoded")
	switch {
	case in == inHeader:
		s.scalar = escaper{keep: headerBytes, verbatim: true}
	case in == inCookie && name == "cookie":
		s.scalar = escaper{keep: cookieBytes, verbatim: true}
		s.name = s.scalar
	case in == inCookie:
		s.name.keep = cookieBytes.without(`"%`)
		if reserved {
			s.scalar.keep, s.scalar.keepEncoded = queryBytes.with("#[]").without(",;"), true
		}
	case reserved && in == inPath:
		s.scalar.keep, s.scalar.keepEncoded = pathBytes, true
	case options.Has("encoded") && in == inQuery: // the caller has encoded a space as "+"
		s.scalar.keep, s.scalar.keepEncoded = queryValueBytes.with("+"), true
	case reserved && in != inPart:
		s.scalar.keep, s.scalar.keepEncoded = queryValueBytes, true
	}
}

func (s *style) setPunctuation(in location, name string) {
	switch {
	case in == inCookie:
		s.first, s.named = "; ", true
	case in == inPath && name == "label":
		s.first = "."
	case in == inPath && name == "matrix":
		s.first, s.named, s.matrix = ";", true, true
		s.scalar = s.scalar.escaping(";")
	case in != inPath && in != inHeader:
		s.first, s.named, s.deep = "&", true, name == "deepObject"
	}
	s.between = s.first
}

// append serializes v under key, which is an escaped name. An empty array or object adds nothing.
// A value that is nested more deeply than the style can express is written as JSON.
func (s *style) append(dst []byte, key string, v jsonValue) (_ []byte, err error) {
	if !v.kind.IsNested() {
		return s.scalar.append(s.appendPrefix(dst, s.first, key, len(v.text) == 0), v.text)
	}
	if s.deep {
		return s.appendDeep(dst, key, v, 0)
	}
	if v.list != nil {
		for i := 0; err == nil && i < v.list.Len(); i++ {
			dst, err = s.appendItem(dst, key, v.list.Text(i), i == 0)
		}
		return dst, err
	}
	r, child := v.readChildren(), jsonValue{}
	for first := true; err == nil && r.nextDefined(&child); first = false {
		if s.inner != "" {
			if child.text, err = joinItems(child, s.inner); err != nil {
				return nil, err
			}
		}
		if v.isObject() {
			dst, err = s.appendField(dst, key, child, first)
		} else {
			dst, err = s.appendItem(dst, key, child.text, first)
		}
	}
	return dst, cmp.Or(err, r.err)
}

func joinItems(list jsonValue, separator string) ([]byte, error) {
	items, err := list.items()
	texts := make([][]byte, len(items))
	for i, item := range items {
		if texts[i] = item.text; bytes.Contains(item.text, []byte(separator)) {
			return nil, fmt.Errorf("an item holds %q, which separates the items", separator)
		}
	}
	return bytes.Join(texts, []byte(separator)), err
}

// appendPrefix writes what comes before a value, such as "&key=".
func (s *style) appendPrefix(dst []byte, separator, key string, emptyValue bool) []byte {
	dst = appendSeparator(dst, separator)
	if !s.named {
		return dst
	}
	if dst = append(dst, key...); emptyValue && s.matrix {
		return dst
	}
	return append(dst, '=')
}

// appendItem writes one item of an array.
func (s *style) appendItem(dst []byte, key string, text []byte, first bool) ([]byte, error) {
	switch {
	case first:
		dst = s.appendPrefix(dst, s.first, key, s.explode && len(text) == 0)
	case s.explode:
		dst = s.appendPrefix(dst, s.between, key, len(text) == 0)
	default:
		dst = appendSeparator(dst, s.join)
	}
	return s.item.append(dst, text)
}

// appendField writes one field of an object.
func (s *style) appendField(dst []byte, key string, field jsonValue, first bool) (_ []byte, err error) {
	if !s.explode {
		if dst, err = s.appendItem(dst, key, []byte(field.name), first); err != nil {
			return nil, err
		}
		return s.appendItem(dst, key, field.text, false)
	}
	switch key, err = s.key(field.name); {
	case err != nil:
		return nil, err
	case s.named && field.isArray():
		// Each field acts as a separate parameter, so a list repeats the field's name.
		return s.append(dst, key, field)
	case s.named:
		return s.appendItem(dst, key, field.text, first)
	}
	dst, _ = s.appendItem(dst, "", nil, first) // only the separator
	return s.item.append(append(append(dst, key...), '='), field.text)
}

// appendSeparator avoids a call to memmove for the usual separator, which is one byte.
func appendSeparator(dst []byte, separator string) []byte {
	if len(separator) == 1 {
		return append(dst, separator[0])
	}
	return append(dst, separator...)
}

// appendDeep writes a[b][0]=1. It writes an empty array or object inside another one as a[b]=,
// which is what servers that read brackets expect.
func (s *style) appendDeep(dst []byte, key string, v jsonValue, depth int) ([]byte, error) {
	if !v.kind.IsNested() {
		return s.append(dst, key, v)
	}
	children, err := v.children()
	if err != nil {
		return nil, err
	}
	if len(children) == 0 && depth > 0 {
		return s.appendPrefix(dst, s.first, key, true), nil
	}
	inBrackets := s.name.rejecting("[]")
	for i, child := range children {
		if !child.defined() {
			continue
		}
		if v.isArray() {
			child.name = strconv.Itoa(i)
		}
		name, err := inBrackets.append([]byte(key+"%5B"), []byte(child.name))
		if err == nil {
			dst, err = s.appendDeep(dst, string(name)+"%5D", child, depth+1)
		}
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// key escapes the name of a parameter or a field.
func (s *style) key(name string) (string, error) {
	key, err := s.name.append(nil, []byte(name))
	return string(key), err
}
