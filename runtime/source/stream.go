package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// Lines runs an operation that answers one JSON value a line. The request is sent
// when the iteration begins. Only generated code calls it.
func Lines[P, T any](ctx context.Context, c *Conn, op *Op[P, iter.Seq2[T, error]], params P, opts []CallOption) iter.Seq2[T, error] {
	return iterate(ctx, c, (*Operation)(op), params, opts, wire.ReadLines[T])
}

// Events is [Lines] for server-sent events.
func Events[P, T any](ctx context.Context, c *Conn, op *Op[P, iter.Seq2[wire.Event[T], error]], params P, opts []CallOption) iter.Seq2[wire.Event[T], error] {
	return iterate(ctx, c, (*Operation)(op), params, opts, wire.ReadEvents[T])
}

func iterate[T any](ctx context.Context, c *Conn, op *Operation, params any, opts []CallOption,
	read func(io.Reader, wire.Options, int64) iter.Seq2[T, error],
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		k := c.newCall(op, opts)
		defer k.end()
		if err := k.send(ctx, params); err != nil {
			yield(zero, err)
			return
		}
		defer k.Response.Body.Close()
		if err := errors.Join(k.checkItems(), k.captureHeaders()); err != nil {
			yield(zero, k.fail(err))
			return
		}
		for item, err := range read(k.Response.Body, c.wire, c.maxBytes) {
			if err != nil {
				yield(zero, k.fail(err))
				return
			}
			if !yield(item, nil) {
				return
			}
		}
		if k.Response.StatusCode == http.StatusMultiStatus {
			yield(zero, k.fail(ErrPartial))
		}
	}
}

// checkItems refuses an answer in which a reader of items would find none and so
// end without a word: an event stream skips every line that it does not know.
func (k *call) checkItems() error {
	if k.mayBeSignInPage() {
		return errors.New("the source answered with an HTML page, probably a sign-in page; check the credentials and BaseUrl")
	}
	contentType := k.contentType()
	if r := k.declared(); r != nil && r.Format == wire.FormatEvents && strings.Contains(contentType, "json") {
		return errors.New("the source answered with " + contentType + " and not with an event stream")
	}
	return nil
}

// download is the body of a success, with its failures as an [Error].
type download struct {
	call call
	body io.Reader
}

func (k *call) stream() (io.ReadCloser, error) {
	d := &download{call: *k, body: k.Response.Body}
	if k.mayBeSignInPage() {
		start, err := io.ReadAll(io.LimitReader(d.body, signInPageBytes))
		if err = errors.Join(err, k.refuseSignInPage(start)); err != nil {
			return nil, errors.Join(err, d.Close())
		}
		d.body = io.MultiReader(bytes.NewReader(start), d.body)
	}
	return d, nil
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a cut stream may wrap io.EOF, and only the bare one is its end
		err = d.call.fail(err)
	}
	return n, err
}

func (d *download) Close() error { return d.call.Response.Body.Close() }
