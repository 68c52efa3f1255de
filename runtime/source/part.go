package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// A Part is a call that travels inside an OData batch. Only package batch uses it.
type Part struct {
	// Request has a URL that is relative to the base URL. Body is its content.
	Request *http.Request
	Body    []byte
	// Idempotent allows the request to be repeated.
	Idempotent bool
	// Resent says that the response to an earlier batch with this request was lost.
	Resent bool

	call *call
}

// NewPart encodes a request. The part is never nil, so that it can report errors.
func (c *Conn) NewPart(op *Operation, params any, opts []CallOption) (*Part, error) {
	p := &Part{call: c.newCall(op, opts), Idempotent: op.Idempotent || resilience.Idempotent(op.Method)}
	if err := p.encode(params); err != nil {
		return p, p.Fail(err)
	}
	return p, nil
}

func (p *Part) encode(params any) error {
	conn, op, options := p.call.conn, p.call.op, p.call.options
	if err := errors.Join(conn.usable(), checkHeader(options.header)); err != nil {
		return err
	}
	if op.Root != "" || op.Server != "" || options.resume != "" || options.wait > 0 || options.waitAt != nil {
		return errors.New("a batch cannot hold a request to another server, or one with ResumeAt or Wait")
	}
	plan, err := op.planFor(params)
	if err != nil {
		return err
	}
	encoded, err := plan.request.Encode(params, conn.wire)
	if err != nil {
		return err
	}
	p.Request = &http.Request{Method: op.Method, URL: conn.url(newBaseURL(&url.URL{}), op, encoded.Path, encoded.Query), Header: encoded.Header}
	p.call.request, p.call.base = p.Request, conn.base
	if maps.Copy(p.Request.Header, options.header); p.Request.Header["Accept"] == nil && plan.accept != nil {
		p.Request.Header["Accept"] = plan.accept
	}
	if conn.api.ODataMetadata {
		conn.completeODataRequest(p.Request.Header, p.Request.URL)
	}
	if p.call.beginHooks(params, false); encoded.Body != nil {
		defer encoded.Body.Close()
		p.Body, err = io.ReadAll(encoded.Body)
	}
	return err
}

// Receive reads the part's response into what result points to, which is nil for an operation
// without one. If the error is worth another attempt, it also returns the delay before that.
func (p *Part) Receive(ctx context.Context, response *http.Response, body []byte, result any) (retry bool, delay time.Duration, _ error) {
	c := p.call
	response.Request, response.Body = p.Request, io.NopCloser(bytes.NewReader(body))
	c.Attempts++
	c.Response, c.Body, c.result = response, body, reflect.TypeOf(result)
	c.classifier = classifier{conn: c.conn, op: c.op, requested: p.Request.URL, result: c.result}
	outcome := c.conn.source.start().JudgePart(ctx, response, c.classifier.Classify(response, body, true), p.Idempotent, c.Attempts)
	c.Class, c.RetryAt, c.LostResponse = outcome.Class, outcome.RetryAt, p.Resent
	if info := c.options.info; info != nil {
		*info = ResponseInfo{StatusCode: response.StatusCode, Header: response.Header, Attempts: c.Attempts}
	}
	p.Resent = p.Resent || c.Class.Status >= http.StatusInternalServerError && c.Class.Status != http.StatusServiceUnavailable
	reason := c.Class.Reason
	if isSuccess(c.Class.Status) && (reason == nil || errors.Is(reason, ErrPartial)) {
		return false, 0, c.receive(result)
	}
	if outcome.Unknown {
		reason = errors.Join(ErrOutcomeUnknown, reason)
	}
	return outcome.Retry, outcome.Delay, c.fail(c.afterWrite(reason))
}

// Fail returns the error of a part that has no response of its own.
func (p *Part) Fail(cause error) error {
	p.call.Response = nil
	e := p.call.fail(cause)
	if whole, ok := errors.AsType[*Error](cause); ok {
		e.StatusCode, e.CountsAs, e.Attempts, e.RetryAt = whole.StatusCode, whole.CountsAs, whole.Attempts, whole.RetryAt
	}
	return e
}

// A batch declares no content, so that its response is read whole, and can be retried if it breaks off.
var (
	batchResponses = []Response{{Status: "200"}, {Status: "202"}}
	batchOfWrites  = Operation{Name: "Batch", Method: http.MethodPost, Path: "/$batch", Responses: batchResponses}
	batchOfReads   = Operation{Name: "Batch", Method: http.MethodPost, Path: "/$batch", Responses: batchResponses, Idempotent: true}
)

// IsBatch reports whether the operation is the request that carries a batch. Only package sourcetest calls it.
func (op *Operation) IsBatch() bool { return op == &batchOfReads || op == &batchOfWrites }

type batchParams struct {
	Body io.Reader `body:"multipart/mixed,binary,required"`
}

// SendBatch posts an encoded batch, and gives the response to read, which must not keep the body.
// It reports whether the response to an earlier attempt was lost. Only package batch calls it.
func (c *Conn) SendBatch(
	ctx context.Context, body []byte, parts []*Part, opts []CallOption, read func(contentType string, body []byte) error,
) (resent bool, _ error) {
	op := &batchOfReads
	if slices.ContainsFunc(parts, func(p *Part) bool { return !isRead(p.Request.Method) }) {
		op = &batchOfWrites
	}
	call := c.newCall(op, opts)
	call.idempotent = !slices.ContainsFunc(parts, func(p *Part) bool { return !p.Idempotent })
	defer call.end()
	if err := call.exchange(ctx, &batchParams{bytes.NewReader(body)}); err != nil {
		return false, err
	}
	if err := read(fullContentType(call.Response), call.Body); err != nil {
		if op == &batchOfWrites {
			err = errors.Join(ErrOutcomeUnknown, err)
		}
		return false, call.fail(err)
	}
	return call.LostResponse, nil
}

// ODataVersion returns 2 or 4. Only package batch calls it.
func (c *Conn) ODataVersion() int {
	if c.api.ODataDates {
		return 2
	}
	return 4
}
