package sourcetest

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/wire"
)

// skipParam is the query parameter in which the fake's links hold their position.
const skipParam = "sourcetest-skip"

// Paged answers a paged operation with pages of at most size items, and with the
// links, cursors and totals of its paging style. For each page it calls a function
// that returns the whole result, and may fail as that of [Stub.Answer] does.
//
// Where the position is a value of the last item, such as its timestamp, the function
// finds that in the params and returns the result from there on.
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
		if limit := numberAt(c.Params, rule.Limit, 0); limit > 0 && rule.Style == paging.OData {
			all = all[:min(len(all), limit)] // $top caps the result, and not its pages
		}
		size := pageSize(rule, c.Params, size)
		from := min(firstIndex(rule, Call[any]{c.Params, c.Request}, size), len(all))
		to := min(from+size, len(all))

		// The zero page has the fields that are required beside those of the paging.
		body := document{value: zeroOf[R]()}
		body.set(rule.Items, append([]T{}, all[from:to]...))
		body.setIfNamed(rule.More, to < len(all))
		body.setIfNamed(rule.Done, to == len(all))
		body.setIfNamed(rule.Total, len(all))
		body.setIfNamed(rule.PageCount, (len(all)+size-1)/size)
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

func pageSize(rule *paging.Rule, params any, most int) int {
	if limit := numberAt(params, rule.Limit, 0); limit > 0 && rule.Style != paging.OData {
		return min(most, limit)
	}
	return most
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
	member := wire.FieldAt(params, path)
	value, _ := wire.ValueOf(member) // the client has encoded it
	n, err := value.AsInt64()
	if path == nil || member == nil || err != nil {
		return unset
	}
	return int(n)
}

// linkTo leaves out the origin, which in memory is whatever the client believes.
func linkTo(r Request, skip int) string {
	link := *r.HTTP.URL
	query := link.Query()
	query.Set(skipParam, strconv.Itoa(skip))
	link.RawQuery = query.Encode()
	return link.RequestURI()
}

func zeroOf[R any]() wire.Value {
	t := reflect.TypeFor[R]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	value, _ := wire.ValueOf(reflect.New(t).Interface()) // absent is as good a start
	return value
}

// document is JSON that is being filled in. It keeps its first error.
type document struct {
	value wire.Value
	err   error
}

// set takes the empty path for the whole document.
func (d *document) set(path []string, member any) {
	if d.err == nil {
		d.value, d.err = withMember(d.value, path, member)
	}
}

// setNext writes a link in the first form that a page can be decoded from: as it is, as an
// object, or in a list of links.
func (d *document) setNext(path []string, next string, page any) {
	link := map[string]string{"rel": "next", "relation": "next", "href": next, "url": next}
	for _, form := range []any{next, link, []map[string]string{link}} {
		if d.set(path, form); d.err != nil || d.value.Decode(page) == nil {
			return
		}
	}
}

// setIfNamed takes the empty path for a member that this paging does not have.
func (d *document) setIfNamed(path []string, member any) {
	if path != nil {
		d.set(path, member)
	}
}

func withMember(object wire.Value, path []string, member any) (_ wire.Value, err error) {
	if len(path) == 0 {
		return wire.ValueOf(member)
	}
	members, _ := object.AsObject() // none if it is absent
	if members == nil {
		members = map[string]wire.Value{}
	}
	if members[path[0]], err = withMember(members[path[0]], path[1:], member); err != nil {
		return object, err
	}
	return wire.ValueOf(members)
}
