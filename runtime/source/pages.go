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
// The compiler instantiates All and Pages for each type of item, so they contain as little
// code as possible. Inlined, they would make a client take three times as long to compile.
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

// Pages yields every page. Only generated code calls it.
//
//go:noinline
func Pages[T, P, R any](ctx context.Context, c *Conn, op *Op[P, R], params P, opts []CallOption) iter.Seq2[paging.Page[T], error] {
	start := c.listStarter(ctx, (*Operation)(op), params, (*R)(nil), opts, true)
	return func(yield func(paging.Page[T], error) bool) {
		var items []T
		list, stop := start()
		defer stop()
		for list.next(&items) {
			if !yield(paging.Page[T]{Items: items, Next: list.position()}, nil) {
				return
			}
		}
		if list.err != nil {
			yield(paging.Page[T]{}, list.err)
		}
	}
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

//go:noinline
func (l *listReader) position() paging.Position { return l.walker.Position() }

func (l *listReader) close() {
	if l.walker != nil {
		l.walker.Close()
	}
}
