package sourcetest

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/wire"
)

// skipParam is the query parameter that holds the offset in the fake's next links.
const skipParam = "sourcetest-skip"

// Paged serves a paged operation in pages of at most size items, with the links, cursors and totals
// of its paging style. For each page it calls result, which returns the whole list or fails like a
// function given to [Stub.Answer].
//
// If the client pages by a value of the last item, such as its timestamp, result must read that
// value from the params and return the list from there on.
func Paged[P, R, T any](s *Stub[P, R], size int, result func(P) ([]T, error)) *Stub[P, R] {
	return s.Respond(func(c Call[P], reply *Reply) (page R, _ error) {
		rule := s.op.Paging
		if rule == nil || size < 1 {
			return page, errors.New("sourcetest.Paged needs a paged operation and a size of at least 1")
		}
		all, err := result(c.Params)
		if err != nil {
			return page, err
		}
		size := size
		if limit := numberAt(c.Params, rule.Limit, 0); limit > 0 && rule.Style == paging.OData {
			all = all[:min(len(all), limit)] // $top caps the result, and not its pages
		} else if limit > 0 {
			size = min(size, limit)
		}
		from := min(firstIndex(rule, Call[any]{c.Params, c.Request}, size), len(all))
		to := min(from+size, len(all))

		body := pageBuilder{pageType: reflect.TypeFor[R]()}
		body.set(append([]string{}, rule.Items...), append([]T{}, all[from:to]...)) // an empty path is the whole body
		body.set(rule.More, to < len(all))
		body.set(rule.Done, to == len(all))
		body.set(rule.Total, len(all))
		body.set(rule.PageCount, (len(all)+size-1)/size)
		if rule.TotalHeader != "" {
			reply.Header.Set(rule.TotalHeader, strconv.Itoa(len(all)))
		}
		next := linkTo(c.Request, to)
		if rule.Style == paging.Cursor {
			next = strconv.Itoa(to)
		}
		switch {
		case to == len(all), rule.Style == paging.Offset, rule.Style == paging.PageNumber:
		case rule.NextHeader != "":
			reply.Header.Set(rule.NextHeader, next)
		case rule.Style == paging.LinkHeader:
			reply.Header.Set("Link", "<"+next+`>; rel="next"`)
		case rule.Next != nil:
			body.setNext(rule.Next, next, &page)
		}
		if body.err == nil {
			body.err = body.value.Decode(&page)
		}
		if body.err != nil {
			return page, fmt.Errorf("a page of type %T cannot be made of %T: %w", page, all, body.err)
		}
		return page, nil
	})
}

// firstIndex returns the index of the first item that a call asks for.
func firstIndex(rule *paging.Rule, c Call[any], size int) int {
	if skip, err := strconv.Atoi(c.HTTP.URL.Query().Get(skipParam)); err == nil {
		return max(skip, 0)
	}
	style, input := rule.Style, rule.Param
	if rule.Fallback != "" && (input == nil || wire.FieldAt(c.Params, input) == nil) {
		style, input = rule.Fallback, rule.FallbackParam
	}
	switch {
	case style == paging.PageNumber:
		return max(numberAt(c.Params, input, rule.First)-rule.First, 0) * size
	case style == paging.Offset:
		return max(numberAt(c.Params, input, rule.First)-rule.First, 0)
	case rule.Last != nil:
		return 0
	}
	return max(numberAt(c.Params, input, 0), 0)
}

func numberAt(params any, path []string, unset int) int {
	field := wire.FieldAt(params, path)
	value, _ := wire.ValueOf(field) // the client has encoded it
	n, err := value.AsInt64()
	if path == nil || field == nil || err != nil {
		return unset
	}
	return int(n)
}

// linkTo returns a link without an origin, because an in-memory client may have any BaseURL.
func linkTo(r Request, skip int) string {
	link := *r.HTTP.URL
	query := link.Query()
	query.Set(skipParam, strconv.Itoa(skip))
	link.RawQuery = query.Encode()
	return link.RequestURI()
}

// zeroOf returns the JSON of a zero struct, and the types of its fields by their JSON names.
func zeroOf(t reflect.Type) (zero wire.Value, fieldTypes map[string]reflect.Type) {
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.Kind() != reflect.Struct {
		return zero, nil
	}
	fieldTypes = map[string]reflect.Type{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		fieldTypes[name] = f.Type
	}
	zero, _ = wire.ValueOf(reflect.New(t).Interface()) // on an error the object starts empty
	return zero, fieldTypes
}

// A pageBuilder fills in the JSON of a page. It remembers its first error.
type pageBuilder struct {
	pageType reflect.Type
	value    wire.Value
	err      error
}

// set does nothing for a nil path, which means that the paging rule has no such field.
func (b *pageBuilder) set(path []string, field any) {
	if b.err == nil && path != nil {
		b.value, b.err = withField(b.value, b.pageType, path, field)
	}
}

// setNext writes a link in the first form that the page's type accepts: a string, an object, or a
// list of objects.
func (b *pageBuilder) setNext(path []string, next string, page any) {
	link := map[string]string{"rel": "next", "relation": "next", "href": next, "url": next}
	for _, form := range []any{next, link, []map[string]string{link}} {
		if b.set(path, form); b.err != nil || b.value.Decode(page) == nil {
			return
		}
	}
}

// withField starts an absent object from the zero value of its type t, so that required fields
// unrelated to paging are present.
func withField(object wire.Value, t reflect.Type, path []string, field any) (_ wire.Value, err error) {
	if len(path) == 0 {
		return wire.ValueOf(field)
	}
	zero, fieldTypes := zeroOf(t)
	fields, _ := object.AsObject() // nil if the object is absent
	if fields == nil {
		fields, _ = zero.AsObject()
	}
	if fields == nil {
		fields = map[string]wire.Value{}
	}
	if fields[path[0]], err = withField(fields[path[0]], fieldTypes[path[0]], path[1:], field); err != nil {
		return object, err
	}
	return wire.ValueOf(fields)
}
