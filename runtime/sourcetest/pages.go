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
		from, to := window(rule, Call[any]{c.Params, c.Request}, size)
		from, to = min(from, len(all)), min(to, len(all))

		// The zero page has the members that are required beside those of the paging.
		body := document{value: zeroOf[R]()}
		body.set(rule.Items, append([]T{}, all[from:to]...))
		body.setIfNamed(rule.More, to < len(all))
		body.setIfNamed(rule.Total, len(all))
		switch {
		case to == len(all):
		case rule.Style == paging.Cursor:
			body.setIfNamed(rule.Next, strconv.Itoa(to))
		case rule.Style == paging.LinkHeader:
			reply.Header.Set("Link", "<"+linkTo(c.Request, to)+`>; rel="next"`)
		case rule.Style == paging.Link, rule.Style == paging.OData:
			body.set(rule.Next, linkTo(c.Request, to))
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

// window returns the bounds of the page that a call asks for.
func window(rule *paging.Rule, c Call[any], size int) (from, to int) {
	if limit := numberAt(c.Params, rule.Limit, 0); limit > 0 {
		size = min(size, limit)
	}
	switch {
	case rule.Last != nil:
	case rule.Style == paging.PageNumber:
		from = (numberAt(c.Params, rule.Param, rule.First) - rule.First) * size
	case rule.Param != nil:
		from = numberAt(c.Params, rule.Param, rule.First) - rule.First
	default:
		from, _ = strconv.Atoi(c.HTTP.URL.Query().Get(skipParam)) // absent on the first page
	}
	from = max(from, 0)
	return from, from + size
}

func numberAt(params any, path []string, unset int) int {
	member := wire.Member(params, path)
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
