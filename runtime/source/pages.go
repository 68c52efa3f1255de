package source

import (
	"context"
	"errors"
	"iter"
	"reflect"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/wire"
)

// ResumeAt makes an All or Pages method continue from a position that Pages has returned.
func ResumeAt(position paging.Position) CallOption {
	return callOption(func(o *callOptions) { o.resume = position })
}

// PageSize makes an All or Pages method of an OData list ask for n items at a time, with $top and
// $skip. It is for a service that would otherwise return a huge list in one response.
func PageSize(n int) CallOption { return callOption(func(o *callOptions) { o.pageSize = n }) }

// All yields the items of every page. Only generated code calls it.
//
// The compiler instantiates All for each type of item, so it contains as little code as
// possible. Inlined, it would make a client take much longer to compile.
//
//go:noinline
func All[T, P, R any](ctx context.Context, c *Conn, op *Op[P, R], params P, opts []CallOption) iter.Seq2[T, error] {
	start := c.listStarter(ctx, (*Operation)(op), params, (*R)(nil), opts, false)
	return func(yield func(T, error) bool) {
		var items []T
		list, stop := start()
		defer stop()
		for list.next(&items) {
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
		}
		if list.err != nil {
			yield(*new(T), list.err)
		}
	}
}

// Pages yields every page. Only sturdy probe and the clients of earlier generators call it.
func Pages[T, P, R any](ctx context.Context, c *Conn, op *Op[P, R], params P, opts []CallOption) (pages iter.Seq2[paging.Page[T], error]) {
	SetPages(ctx, c, op, params, opts, &pages)
	return pages
}

// SetPages stores the result of [Pages] in what pages points to. Only generated code calls it.
//
// Reflection costs next to nothing for each page, and saves compiling a loop for each type of item.
//
//go:noinline
func SetPages[P, R any](ctx context.Context, c *Conn, op *Op[P, R], params P, opts []CallOption, pages any) {
	setPages(pages, c.listStarter(ctx, (*Operation)(op), params, (*R)(nil), opts, true))
}

func setPages(pages any, start func() (*listReader, func())) {
	seq := reflect.ValueOf(pages).Elem()
	seq.Set(reflect.MakeFunc(seq.Type(), func(arguments []reflect.Value) []reflect.Value {
		list, stop := start()
		defer stop()
		page := reflect.New(arguments[0].Type().In(0)).Elem()
		items, next := page.FieldByName("Items").Addr().Interface(), page.FieldByName("Next")
		pair := []reflect.Value{page, reflect.ValueOf(&list.err).Elem()}
		yield := func() bool { return arguments[0].Call(pair)[0].Bool() }
		for list.next(items) {
			if next.SetString(string(list.walker.Position())); !yield() {
				return nil
			}
		}
		if list.err != nil {
			page.SetZero()
			yield()
		}
		return nil
	}))
}

// listStarter returns a function that starts one iteration. It keeps the closures that hold the
// arguments and that stop the iteration out of the generic functions.
//
//go:noinline
func (c *Conn) listStarter(ctx context.Context, op *Operation, params, result any, opts []CallOption, positions bool) func() (*listReader, func()) {
	return func() (*listReader, func()) {
		list := c.startList(ctx, op, params, result, opts, positions)
		return list, list.close
	}
}

// A listReader is one iteration over the pages of a list. Its caller may make calls of its
// own between two pages.
type listReader struct {
	// first is used to report the errors that no response has caused.
	first  *call
	walker *paging.Walker
	err    error
}

// startList takes a nil pointer to the operation's result, for its type.
func (c *Conn) startList(ctx context.Context, op *Operation, params, result any, opts []CallOption, positions bool) *listReader {
	l := &listReader{first: c.newCall(op, opts)}
	settings, options := c.paging, l.first.options
	settings.Positions, settings.PageSize = positions, options.pageSize
	err := c.usable()
	if err == nil {
		l.walker, err = paging.Start(ctx, &pageSource{c, op, options, reflect.TypeOf(result).Elem()}, op.Paging, settings, op.Name, params, options.resume)
	}
	if err != nil {
		l.err = l.first.fail(err)
	}
	return l
}

// next sets the slice that items points to. It returns false after the last page or after an error.
func (l *listReader) next(items any) bool {
	if l.err != nil {
		return false
	}
	page, err := l.walker.Next()
	if _, ours := errors.AsType[*Error](err); err != nil && !ours {
		err = l.first.fail(err)
	}
	if l.err = err; err != nil || !page.IsValid() {
		return false
	}
	slice := reflect.ValueOf(items).Elem()
	switch slice.SetZero(); {
	case page.Len() == 0:
	case page.CanConvert(slice.Type()):
		slice.Set(page.Convert(slice.Type()))
	default: // the variants of a union have lists of different types, and the items are wire.Values
		data, _ := wire.Marshal(page.Interface()) // it was decoded, so it encodes
		if err := l.first.conn.wire.Unmarshal(data, items); err != nil {
			l.err = l.first.fail(err)
		}
	}
	return l.err == nil
}

func (l *listReader) close() {
	if l.walker != nil {
		l.walker.Close()
	}
}
