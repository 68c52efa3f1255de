package source

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/record"
	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// Call runs an operation that has a result. Only generated code calls it.
//
// The compiler instantiates Call for each type of result, and inlining it there
// would make a client take a fifth longer to compile.
//
//go:noinline
func Call[P, R any](ctx context.Context, c *Conn, op *Op[P, R], params P, opts []CallOption) (R, error) {
	var result R
	err := c.run(ctx, (*Operation)(op), params, &result, opts)
	return result, err
}

// Do runs an operation that has no result. Only generated code calls it.
//
//go:noinline
func Do[P any](ctx context.Context, c *Conn, op *Op[P, NoContent], params P, opts []CallOption) error {
	return c.run(ctx, (*Operation)(op), params, nil, opts)
}

// Run is [Call] for types that are built at run time. Only sturdy probe calls it.
func (c *Conn) Run(ctx context.Context, op *Operation, params, result any) error {
	return c.run(ctx, op, params, result, nil)
}

// A call is one run of an operation.
type call struct {
	conn    *Conn
	op      *Operation
	options *callOptions
	// link, if set, replaces the URL that is built from the params.
	link string
	// page is set if the call fetches a page of an iteration.
	page *paging.Request
	// idempotent is set for a batch whose requests may all be repeated.
	idempotent bool
	// poll is set once the call is waiting for work that was accepted.
	poll *poll
	// result is the type that a success is read into, or nil.
	result reflect.Type

	base       *baseURL
	request    *http.Request
	signer     *signin.Signer
	classifier classifier
	jar        signin.Jar
	resilience.Result

	// onEnd holds the hooks' functions, which receive failure when the call ends.
	onEnd   []func(error)
	failure error
}

func (c *Conn) newCall(op *Operation, opts []CallOption) *call {
	options := &callOptions{}
	for _, opt := range opts {
		if opt != nil {
			opt.applyToCall(options)
		}
	}
	return &call{conn: c, op: op, options: options}
}

func (c *Conn) run(ctx context.Context, op *Operation, params, result any, opts []CallOption) error {
	call := c.newCall(op, opts)
	defer call.end()
	if call.options.resume != "" {
		return call.fail(errors.New("ResumeAt applies only to the All and Pages methods of a paged operation"))
	}
	if err := call.send(ctx, params, result); err != nil {
		return err
	}
	return call.receive(result)
}

// send returns nil once the source has responded with a success. The result is a pointer
// to where that response will be decoded, or nil.
func (c *call) send(ctx context.Context, params, result any) error {
	if c.result = reflect.TypeOf(result); c.options.wait > 0 || c.options.waitAt != nil {
		return c.sendAndWait(ctx, params)
	}
	return c.exchange(ctx, params)
}

// exchange sends the call's request, with its retries and redirects.
func (c *call) exchange(ctx context.Context, params any) error {
	c.Result = resilience.Result{}
	if info := c.options.info; info != nil {
		*info = ResponseInfo{}
	}
	options, err := c.prepare(ctx, params)
	if err != nil {
		return c.fail(err)
	}
	if c.signer != nil {
		c.Result, err = c.signer.Do(c.request)
	} else {
		c.Result, err = c.conn.source.start().Do(c.request, options)
	}
	c.showResponse()
	if info := c.options.info; info != nil {
		if info.Attempts = c.Attempts; c.Response != nil {
			info.StatusCode, info.Header = c.Response.StatusCode, c.Response.Header
		}
	}
	// A partial success goes on, so that its result can be returned together with its error.
	if reason := c.Class.Reason; err != nil || !isSuccess(c.Class.Status) || reason != nil && !errors.Is(reason, ErrPartial) {
		if c.Response != nil {
			c.Response.Body.Close()
		}
		if reason != nil && !errors.Is(err, reason) {
			err = errors.Join(reason, err)
		}
		return c.fail(c.afterWrite(err))
	}
	if err := c.checkReadable(options.Stream); err != nil {
		c.Response.Body.Close()
		return c.fail(c.afterWrite(err))
	}
	return nil
}

// prepare builds the request.
func (c *call) prepare(ctx context.Context, params any) (resilience.Call, error) {
	conn, op := c.conn, c.op
	if err := conn.usable(); err != nil {
		return resilience.Call{}, err
	}
	p, err := op.planFor(params)
	if err != nil {
		return resilience.Call{}, err
	}
	encoded, err := p.request.Encode(params, conn.wire)
	if err == nil && c.page != nil && c.page.Alone {
		err = c.keepOnlyCursor(&encoded, params)
	}
	if err == nil {
		err = checkHeader(c.options.header)
	}
	if err != nil {
		return resilience.Call{}, err
	}
	if c.base, err = conn.baseOf(op); err != nil {
		return resilience.Call{}, err
	}
	req := (&http.Request{Method: op.Method, URL: conn.url(c.base, op, encoded.Path, encoded.Query), Header: encoded.Header}).WithContext(ctx)
	req.Proto, req.ProtoMajor, req.ProtoMinor = "HTTP/1.1", 1, 1
	req.Body, req.GetBody, req.ContentLength = encoded.Body, encoded.GetBody, encoded.ContentLength
	c.request = req
	crossOrigin := false
	if c.link != "" {
		if crossOrigin, err = c.followLink(c.request); err != nil {
			return resilience.Call{}, err
		}
	}
	// A header from WithHeader overrides the params, so an empty one may erase the idempotency key.
	for _, values := range c.options.header {
		encoded.Keyed = encoded.Keyed && values[0] != ""
	}
	c.classifier, c.jar = classifier{conn: conn, op: op, requested: req.URL, poll: c.poll, result: c.result}, signin.Jar{}
	// Fetching a page changes nothing, even with POST.
	options := resilience.Call{
		Operation: op.Name, HealthCheck: op.HealthCheck, Idempotent: op.Idempotent || c.idempotent || encoded.Keyed || c.page != nil, Stream: p.stream,
		Classifier: &c.classifier, FoundIsSeeOther: op.endsInRedirect(),
	}
	c.signer = nil
	if c.setHeaders(p); crossOrigin {
		resilience.DropCredentials(c.request)
	} else {
		if conn.keepCookies {
			options.Jar = &c.jar
		}
		c.signer = c.newSigner(options)
		c.jar = conn.auth.Jar(c.signer, c.callerCredentials(p.credentials))
	}
	if conn.source.config.Record.File != "" {
		c.request = c.request.WithContext(record.WithCall(ctx, c.describeForRecording))
	}
	c.beginHooks(params, crossOrigin)
	return options, nil
}

// setHeaders gives the call's options precedence over the params, and the params over the client's options.
func (c *call) setHeaders(p *plan) {
	req := c.request
	for name, values := range c.conn.header {
		if _, set := req.Header[name]; !set {
			req.Header[name] = values
		} else if name == "Cookie" {
			req.Header.Set(name, req.Header.Get(name)+"; "+values[0])
		}
	}
	maps.Copy(req.Header, c.options.header)
	// net/http ignores a Host in the header map.
	if host := req.Header["Host"]; host != nil {
		req.Host = host[0]
	}
	if _, set := req.Header["Accept"]; !set && p.accept != nil {
		req.Header["Accept"] = p.accept
	}
	if _, set := req.Header["X-Requested-With"]; !set && c.conn.api.RequestedWith && !isRead(req.Method) {
		req.Header.Set("X-Requested-With", "XMLHttpRequest")
	}
	if c.conn.api.ODataMetadata {
		c.conn.completeODataRequest(req.Header, req.URL)
	}
}

func (c *Conn) url(base *baseURL, op *Operation, path, query string) *url.URL {
	root := base.path
	if op.Root != "" {
		root = strings.TrimSuffix(root, c.api.Root) + strings.TrimSuffix(op.Root, "/")
	}
	u := &url.URL{Scheme: base.Scheme, Host: base.Host, RawPath: root + path, RawQuery: base.withQuery(query)}
	if u.Path = u.RawPath; strings.Contains(u.Path, "%") {
		u.Path, _ = url.PathUnescape(u.RawPath) // both halves were escaped here
	}
	return u
}
