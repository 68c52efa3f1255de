package paging

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// Page is one page of a list.
type Page[T any] struct {
	Items []T
	// Next is the position after this page. Store it once the items are safely stored, and pass it
	// to source.ResumeAt to continue from there.
	Next Position
}

// A page is a response together with its list of items.
type page struct {
	*Response
	itemHashes
	rule  *Rule
	items reflect.Value
	// noList is true if the response has no list at all, as opposed to an empty one.
	noList bool
	// prefetched is true if the page was read ahead, so it may be older than the page before it.
	prefetched bool
	// notSent is true if the request could not be built, such as for a value of the wrong type.
	notSent bool
}

// newPage returns a page even with an error.
func newPage(response *Response, rule *Rule) (*page, error) {
	p := &page{Response: response, rule: rule, items: reflect.ValueOf(wire.FieldAt(response.Result, rule.Items))}
	p.uniqueFields = map[uint64]bool{}
	if p.items.IsValid() && p.items.Kind() != reflect.Slice { // a list that is relaxed to raw
		raw, _ := reflect.TypeAssert[wire.Value](p.items)
		items, err := raw.AsArray()
		if p.items = reflect.ValueOf(items); err != nil || raw.IsZero() {
			return p, fmt.Errorf("paging needs a list at %s, and the response has something else there", dotted(append([]string{"$"}, rule.Items...)))
		}
	}
	if !p.items.IsValid() {
		// Go servers write an empty list as null.
		p.items = noItems
		p.noList = response.Status == http.StatusNoContent || rule.Items != nil && !response.NullList
	}
	return p, nil
}

// noItems is an empty page. Unlike noPage, it is delivered, so the caller gets its position.
var noItems = reflect.ValueOf([]struct{}(nil))

// len returns the number of items, which is zero if the request failed.
func (p *page) len() int {
	if !p.items.IsValid() {
		return 0
	}
	return p.items.Len()
}

func (p *page) item(i int) any { return p.items.Index(i).Addr().Interface() }

// pick returns the items at the given ascending indexes, followed by all items from the index rest.
func (p *page) pick(indexes []int, rest int) reflect.Value {
	if first := rest - len(indexes); first == rest || indexes[0] == first {
		return p.items.Slice(first, p.len()) // they are contiguous, so nothing is copied
	}
	items := reflect.MakeSlice(p.items.Type(), 0, len(indexes)+p.len()-rest)
	for _, i := range indexes {
		items = reflect.Append(items, p.items.Index(i))
	}
	return reflect.AppendSlice(items, p.items.Slice(rest, p.len()))
}

// valueAt returns the JSON at a path in v. It returns the zero Value for null and for a nil path.
func valueAt(v any, path []string) wire.Value {
	if path == nil {
		return wire.Value{}
	}
	return jsonValue(wire.FieldAt(v, path))
}

// firstField returns the first of the named fields that is present in v and not null.
func firstField(v any, names ...string) wire.Value {
	for _, name := range names {
		if value := valueAt(v, []string{name}); !value.IsZero() {
			return value
		}
	}
	return wire.Value{}
}

// jsonValue returns the zero Value if v is nil or cannot be encoded. The error is not needed: a
// decoded response always encodes, and params that do not will fail when they are sent.
func jsonValue(v any) (value wire.Value) {
	if v != nil {
		value, _ = wire.ValueOf(v)
	}
	return value
}

// isUnset reports whether an input is absent or the empty string.
func isUnset(input wire.Value) bool { return input.IsZero() || input.String() == `""` }

func dotted(path []string) string { return strings.Join(path, ".") }
