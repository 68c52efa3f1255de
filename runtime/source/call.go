package source

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// Call runs an operation that has a result. Only generated code calls it.
//
// The compiler instantiates Call and Do for each operation, and inlining them there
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

// call is one run of an operation.
type call struct {
	conn    *Conn
	op      *Operation
	options *callOptions
	// link, if set, takes the place of the URL that the params give.
	link    string
	request *http.Request
	signer  *signin.Signer
	resilience.Result

	// endings are those of the hooks, which get the failure, if there was one.
	endings []func(error)
	failure error
}

var noOptions = &callOptions{}

func (c *Conn) newCall(op *Operation, opts []CallOption) call {
	options := noOptions
	if len(opts) > 0 {
		options = &callOptions{}
	}
	for _, opt := range opts {
		if opt != nil {
			opt.applyToCall(options)
		}
	}
	return call{conn: c, op: op, options: options}
}

func (c *Conn) run(ctx context.Context, op *Operation, params, result any, opts []CallOption) error {
	k := c.newCall(op, opts)
	defer k.end()
	if k.options.resume != "" {
		return k.fail(errors.New("ResumeAt applies only to the All and Pages methods of a paged operation"))
	}
	if err := k.send(ctx, params); err != nil {
		return err
	}
	err := k.receive(result)
	if err == nil {
		k.recycle()
	}
	return err
}

// requests can be used again because the network gets only copies of them.
var requests = sync.Pool{New: func() any { return new(http.Request) }}

// recycle gives up the call's request, unless a hook, a signer or a stream may hold it.
func (k *call) recycle() {
	if k.conn.hooks == nil && k.signer == nil && !k.op.plan.Load().stream {
		*k.request = http.Request{}
		requests.Put(k.request)
		k.request, k.Response.Request = nil, nil
	}
}

// send returns nil once the source has answered with a success.
func (k *call) send(ctx context.Context, params any) error {
	if info := k.options.info; info != nil {
		*info = ResponseInfo{}
	}
	rules, err := k.prepare(ctx, params)
	if err != nil {
		return k.fail(err)
	}
	if k.signer != nil {
		k.Result, err = k.signer.Do(k.request)
	} else {
		k.Result, err = k.conn.source.start().Do(k.request, rules)
	}
	if info := k.options.info; info != nil {
		if info.Attempts = k.Attempts; k.Response != nil {
			info.StatusCode, info.Header = k.Response.StatusCode, k.Response.Header
		}
	}
	if err != nil || !isSuccess(k.Response.StatusCode) {
		if k.Response != nil {
			_ = k.decompress(false) // the status stands, whatever becomes of its explanation
		}
		return k.fail(err)
	}
	if err := k.decompress(rules.Stream); err != nil {
		k.Response.Body.Close()
		return k.fail(err)
	}
	return nil
}

// prepare builds the request.
func (k *call) prepare(ctx context.Context, params any) (resilience.Call, error) {
	c, op := k.conn, k.op
	if err := c.usable(); err != nil {
		return resilience.Call{}, err
	}
	p, err := op.planFor(params)
	if err != nil {
		return resilience.Call{}, err
	}
	encoded, err := p.request.Encode(params, c.wire)
	if err == nil {
		err = checkHeader(k.options.header)
	}
	if err != nil {
		return resilience.Call{}, err
	}
	req := requests.Get().(*http.Request)
	*req = *req.WithContext(ctx)
	req.Method, req.URL, req.Header = op.Method, c.url(op, encoded.Path, encoded.Query), encoded.Header
	req.Proto, req.ProtoMajor, req.ProtoMinor = "HTTP/1.1", 1, 1
	req.Body, req.GetBody, req.ContentLength = encoded.Body, encoded.GetBody, encoded.ContentLength
	k.request = req
	leaves := false
	if k.link != "" {
		if leaves, err = k.followLink(k.request); err != nil {
			return resilience.Call{}, err
		}
	}
	// The call's own headers win, and an empty one would leave the request without its key.
	for _, values := range k.options.header {
		encoded.Keyed = encoded.Keyed && values[0] != ""
	}
	rules := resilience.Call{Operation: op.Name, HealthCheck: op.HealthCheck, Idempotent: op.Idempotent || encoded.Keyed, Stream: p.stream}
	if k.setHeaders(p); leaves {
		resilience.DropCredentials(k.request)
	} else {
		k.signer = k.newSigner(rules)
	}
	k.begin(params, leaves)
	return rules, nil
}

// setHeaders lets the more particular setting of a header win.
func (k *call) setHeaders(p *plan) {
	req := k.request
	for name, values := range k.conn.header {
		if _, set := req.Header[name]; !set {
			req.Header[name] = values
		} else if name == "Cookie" {
			req.Header.Set(name, req.Header.Get(name)+"; "+values[0])
		}
	}
	maps.Copy(req.Header, k.options.header)
	// net/http would ignore it among the headers.
	if host := req.Header["Host"]; host != nil {
		req.Host = host[0]
	}
	if _, set := req.Header["Accept"]; !set && p.accept != nil {
		req.Header["Accept"] = p.accept
	}
}

func (c *Conn) url(op *Operation, path, query string) *url.URL {
	base := c.basePath
	if op.Root != "" {
		base = strings.TrimSuffix(base, c.api.Root) + strings.TrimSuffix(op.Root, "/")
	}
	u := &url.URL{Scheme: c.base.Scheme, Host: c.base.Host, RawPath: base + path, RawQuery: c.query(query)}
	if u.Path = u.RawPath; strings.Contains(u.Path, "%") {
		u.Path, _ = url.PathUnescape(u.RawPath) // both halves were escaped here
	}
	return u
}

// query adds the base URL's own, such as sap-client=100.
func (c *Conn) query(query string) string {
	if c.base.RawQuery == "" {
		return query
	}
	return strings.TrimSuffix(c.base.RawQuery+"&"+query, "&")
}
