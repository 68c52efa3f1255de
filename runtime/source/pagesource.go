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
	// Pages may arrive side by side, so each captures for itself until it is delivered.
	options := *s.options
	options.info, options.headers = new(ResponseInfo), nil
	k := &call{conn: s.conn, op: s.op, options: &options, page: &request, link: request.Link}
	defer k.end()

	r := &paging.Response{Result: reflect.New(s.result).Interface(), Resolve: k.storableLink}
	r.Deliver = func() error { return s.deliver(k) }
	r.Fail = func(err error) error {
		if e, ok := errors.AsType[*Error](err); ok {
			return e
		}
		return k.fail(err)
	}
	r.Err = k.send(ctx, request.Params, r.Result)
	if r.Status, r.Size, r.Resent = k.Class.Status, len(k.Body), k.LostResponse; k.Response != nil {
		r.Header = k.Response.Header
	}
	if r.Err != nil {
		// A 200 that reports a failure counts as a 400, but does not say that there is no such page.
		if k.Response != nil && isSuccess(k.Response.StatusCode) {
			r.Status = k.Response.StatusCode
		}
		r.ErrorBody = bytes.Clone(k.Body[:min(len(k.Body), excerptWindow)])
		return r
	}
	if errors.Is(k.Class.Reason, errPartialContent) {
		k.Class.Reason = nil // a page is meant to be a part
	}
	if r.Status != http.StatusNoContent {
		r.Err = k.receive(r.Result)
	}
	if items := s.op.Paging.Items; r.Err == nil && items != nil && wire.FieldAt(r.Result, items) == nil {
		r.NullList = k.isNullAt(items)
	}
	return r
}

func (s *pageSource) deliver(k *call) error {
	if info := s.options.info; info != nil {
		*info = *k.options.info
	}
	if s.options.headers == nil || !isSuccess(k.Class.Status) {
		return nil
	}
	if err := s.conn.wire.DecodeHeaders(k.Response.Header, s.options.headers); err != nil {
		return k.fail(err)
	}
	return nil
}

// isNullAt tells a list that is null from one that is missing. Decoding reads both as absent.
func (k *call) isNullAt(path []string) bool {
	whole, _ := decodeUntyped(k.conn.wire, k.declared(), fullContentType(k.Response), k.Body) // if it cannot be read, it has no null
	owner, _ := wire.FieldAt(whole, path[:len(path)-1]).(wire.Value)
	fields, _ := owner.AsObject()
	return fields[path[len(path)-1]].IsNull()
}

// keepOnlyCursor takes out of a request the query parameters and body fields other than the
// cursor. What is no filter stays: the version of the API, and a query in the path's template.
func (k *call) keepOnlyCursor(encoded *wire.Request, params any) error {
	path := k.op.Paging.Param
	field, _ := reflect.TypeOf(params).Elem().FieldByName(path[0])
	name, _, _ := strings.Cut(field.Tag.Get("query"), ",")
	name, _ = url.PathUnescape(name) // as package wire escapes tags
	if name != "" && len(path) > 1 {
		name += "[" + path[1] + "]"
	}
	_, fixed, _ := strings.Cut(k.op.Path, "?")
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
