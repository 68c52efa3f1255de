package wire

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// formEncoding says how the members of an object become the pairs of a form or
// the parts of a multipart body.
type formEncoding struct {
	plain   *style // form, exploded
	members map[string]memberEncoding
}

// memberEncoding is OpenAPI's Encoding Object. The zero value is its defaults.
type memberEncoding struct {
	style     *style // if not nil, the member is spelled like a query parameter
	json      bool   // the whole member is one JSON text, even if it is a list
	mediaType string // of the member, or of each item of a list
}

func newFormEncoding(at place, tag string) (*formEncoding, error) {
	plain, err := newStyle(at, nil)
	if err != nil {
		return nil, err
	}
	f := &formEncoding{plain: plain, members: map[string]memberEncoding{}}
	for name, options := range parseTagEntries(tag) {
		m := memberEncoding{json: options.has("json"), mediaType: concreteType(options.get("type"), "")}
		if !m.json && (options.has("style") || options.has("explode") || options.has("noexplode") || options.has("reserved")) {
			if m.style, err = newStyle(at, options); err != nil {
				return nil, fmt.Errorf("member %q: %w", name, err)
			}
		}
		f.members[name] = m
	}
	return f, nil
}

// values returns what a member that has no style sends: one value for each pair
// or part. Its text is JSON for an object or an array, and where JSON is declared.
func (m memberEncoding) values(p piece) ([]piece, error) {
	if m.json {
		return []piece{p.asJSON()}, nil
	}
	items, err := p.items()
	if hasSyntax(m.mediaType, "json") {
		for i, item := range items {
			items[i] = item.asJSON()
		}
	}
	return items, err
}

// append puts "&" before every pair, the first too.
func (f *formEncoding) append(dst []byte, object piece) ([]byte, error) {
	members, err := object.definedChildren()
	if err != nil {
		return nil, err
	}
	for _, p := range members {
		if dst, err = f.appendMember(dst, p); err != nil {
			return nil, fmt.Errorf("member %q: %w", p.name, err)
		}
	}
	return dst, nil
}

func (f *formEncoding) appendMember(dst []byte, p piece) ([]byte, error) {
	key, err := f.plain.key(p.name)
	if err != nil {
		return nil, err
	}
	m := f.members[p.name]
	if m.style != nil {
		return m.style.append(dst, key, p)
	}
	values, err := m.values(p)
	if err != nil {
		return nil, err
	}
	return f.plain.appendExploded(dst, key, values, false)
}

// eachPair decodes the pairs of a form, in their order.
func eachPair(form string, use func(name, value string) error) error {
	for pair := range strings.SplitSeq(form, "&") {
		if pair == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(name)
		value, valueErr := url.QueryUnescape(value)
		if err := cmp.Or(nameErr, valueErr); err != nil {
			return err
		}
		if err := use(name, value); err != nil {
			return err
		}
	}
	return nil
}
