package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/sturdy/sturdy/runtime/wire"
)

// Lines runs an operation that responds with one JSON value per line. The request is sent
// when the iteration begins. Only generated code calls it.
func Lines[P, T any](ctx context.Context, c *Conn, op *Op[P, iter.Seq2[T, error]], params P, opts []CallOption) iter.Seq2[T, error] {
	return iterate(ctx, c, (*Operation)(op), params, opts, wire.ReadLines[T], func(item T) any { return item })
}

// Events is [Lines] for server-sent events.
func Events[P, T any](ctx context.Context, c *Conn, op *Op[P, iter.Seq2[wire.Event[T], error]], params P, opts []CallOption) iter.Seq2[wire.Event[T], error] {
	return iterate(ctx, c, (*Operation)(op), params, opts, wire.ReadEvents[T], func(event wire.Event[T]) any { return event.Data })
}

// iterate takes a function that returns the data of an item.
func iterate[T any](ctx context.Context, c *Conn, op *Operation, params any, opts []CallOption,
	read func(io.Reader, wire.Options, int64) iter.Seq2[T, error], data func(T) any,
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		call := c.newCall(op, opts)
		defer call.end()
		if err := call.send(ctx, params, new(io.Reader)); err != nil {
			yield(zero, err)
			return
		}
		defer call.Response.Body.Close()
		if err := call.captureHeaders(); err != nil {
			yield(zero, call.fail(call.afterWrite(err)))
			return
		}
		options, declared := c.wire, call.declared()
		options.Envelope = declared != nil && declared.Envelope
		checksItems := call.classifier.readsFields()
		for item, err := range read(call.Response.Body, options, c.maxItemBytes) {
			if errors.Is(err, wire.ErrItemTooLarge) {
				err = fmt.Errorf("%w: %w (MaxStreamItemBytes)", ErrTooLarge, err)
			} else if err == nil && checksItems {
				err = call.classifier.checkItem(call.Response, data(item))
			}
			if err != nil {
				yield(zero, call.fail(err))
				return
			}
			if !yield(item, nil) {
				return
			}
		}
		if partial := call.Class.Reason; partial != nil {
			yield(zero, call.fail(partial))
		}
	}
}

// A download is the body of a success. It returns read errors as an [Error].
type download struct{ call *call }

func (d *download) Read(p []byte) (int, error) {
	n, err := d.call.Response.Body.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // the error of a truncated stream may wrap io.EOF
		err = d.call.fail(err)
	}
	return n, err
}

func (d *download) Close() error { return d.call.Response.Body.Close() }
