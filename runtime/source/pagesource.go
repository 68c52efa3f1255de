package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/wire"
)

// A pageSource makes the calls of one iteration. It implements [paging.Source].
type pageSource struct {
	conn    *Conn
	op      *Operation
	options *callOptions
	result  reflect.Type
}

func (s *pageSource) Load() (limit, busy int, calls uint64) {
	now := s.conn.source.start().Snapshot()
	return now.Limit, now.InFlight + now.Queued, now.Calls
}

func (s *pageSource) Fetch(ctx context.Context, request paging.Request) *paging.Response {
	// Pages may be fetched concurrently. Each has its own ResponseInfo until deliver copies it to the caller's.
	options := *s.options
	options.info, options.headers = new(ResponseInfo), nil
	call := &call{conn: s.conn, op: s.op, options: &options, page: &request, link: request.Link}
	defer call.end()

	r := &paging.Response{Result: reflect.New(s.result).Interface(), Resolve: call.storableLink}
	r.Deliver = func() error { return s.deliver(call) }
	r.Fail = func(err error) error {
		if e, ok := errors.AsType[*Error](err); ok {
			return e
		}
		return call.fail(err)
	}
	r.Err = call.send(ctx, request.Params, r.Result)
	if r.Status, r.Size, r.Resent = call.Class.Status, len(call.Body), call.LostResponse; call.Response != nil {
		r.Header = call.Response.Header
	}
	if r.Err != nil {
		// A 200 that reports a failure counts as a 400, but does not say that there is no such page.
		if call.Response != nil && isSuccess(call.Response.StatusCode) {
			r.Status = call.Response.StatusCode
		}
		r.ErrorBody = bytes.Clone(call.Body[:min(len(call.Body), excerptWindow)])
		return r
	}
	if errors.Is(call.Class.Reason, errPartialContent) {
		call.Class.Reason = nil // a page is meant to be a part
	}
	if r.Status != http.StatusNoContent {
		r.Err = call.receive(r.Result)
	}
	if items := s.op.Paging.Items; r.Err == nil && items != nil && wire.FieldAt(r.Result, items) == nil {
		r.NullList = call.isNullAt(items)
	}
	return r
}

func (s *pageSource) deliver(call *call) error {
	if info := s.options.info; info != nil {
		*info = *call.options.info
	}
	if s.options.headers == nil || !isSuccess(call.Class.Status) {
		return nil
	}
	if err := s.conn.wire.DecodeHeaders(call.Response.Header, s.options.headers); err != nil {
		return call.fail(err)
	}
	return nil
}

// isNullAt distinguishes a null list from a missing one. Decoding reads both as absent.
func (c *call) isNullAt(path []string) bool {
	whole, _ := decodeUntyped(c.conn.wire, c.declared(), fullContentType(c.Response), c.Body) // if it cannot be read, it has no null
	owner, _ := wire.FieldAt(whole, path[:len(path)-1]).(wire.Value)
	fields, _ := owner.AsObject()
	return fields[path[len(path)-1]].IsNull()
}

// keepOnlyCursor removes all query parameters and body fields except the cursor, for an API that
// refuses filters on later pages. It keeps the API's version, and a query in the path template.
func (c *call) keepOnlyCursor(encoded *wire.Request, params any) error {
	path := c.op.Paging.Param
	field, _ := reflect.TypeOf(params).Elem().FieldByName(path[0])
	name := wire.QueryName(params, path)
	_, fixed, _ := strings.Cut(c.op.Path, "?")
	template, _ := url.ParseQuery(fixed) // the plan has read it already
	encoded.Query = keepPairs(encoded.Query, func(other string) bool {
		return other == name || len(path) > 1 && other == path[1] || template.Has(other) ||
			slices.Contains([]string{"api-version", "api_version", "apiVersion"}, other)
	})
	if _, inBody := field.Tag.Lookup("body"); !inBody || len(path) == 1 {
		return nil
	}

	body, err := io.ReadAll(encoded.Body)
	if err != nil {
		return err
	}
	if document, err := wire.ParseValue(string(body)); err == nil {
		only := wire.FieldAt(document, path[1:])
		for _, name := range slices.Backward(path[1:]) {
			only = map[string]any{name: only}
		}
		body, _ = wire.Marshal(only) // it is a part of valid JSON
	} else if strings.Contains(encoded.Header.Get("Content-Type"), "urlencoded") {
		body = []byte(keepPairs(string(body), func(other string) bool { return other == path[1] }))
	} else {
		return errors.New("a cursor can be sent alone only in the query, in JSON or in a form")
	}
	encoded.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	encoded.Body, encoded.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return nil
}
