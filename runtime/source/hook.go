package source

import (
	"context"
	"net/http"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/wire"
)

// Hook is an [Option] that observes each call, including its operation and params.
// Given to [Open], it sees the calls of every client that shares the source. Only
// packages sourcetest and sourceotel, and sturdy probe, use it.
type Hook struct {
	// Begin runs before a call's first attempt, and may set headers. It returns the
	// context for the rest of the call, and an optional function that receives the call's error.
	Begin func(HookedCall) (context.Context, func(error))
	// Response, if set, receives the last response of each call, and must not keep the body.
	Response func(ctx context.Context, response *http.Response, body []byte)
	// Network holds the options that the hook needs on the source's transport.
	Network []resilience.Option
}

// HookedCall is what a [Hook] sees. Each page of a result is a call.
type HookedCall struct {
	// Client is the name of the client's package.
	Client    string
	Operation *Operation
	// Params points to the operation's params struct, or is a nil pointer to one.
	Params  any
	Request *http.Request
	// CrossOrigin says that a link has led the request to an origin other than the source's.
	CrossOrigin bool
	// BasePath is the escaped path of the base URL, with no slash at its end.
	BasePath string
	// FollowsLink says that the URL came from the server, and not from the operation's path.
	FollowsLink bool
	// Page is set if the call fetches a page of an iteration.
	Page *paging.Request
	// InBatch is set for a request that a batch will carry. Only its header can be changed, and
	// the function that Begin returns is not called.
	InBatch bool
}

// Declared returns what the spec says of a status, or nil. Only package
// sourcetest calls it.
func (op *Operation) Declared(status int) *Response { return op.response(status) }

// ReadAs returns the declaration by which a status is read, or nil. Only sturdy probe calls it.
func (op *Operation) ReadAs(status int) *Response { return op.declared(status) }

// WireOptions returns how the client decodes. Only sturdy probe calls it.
func (c *Conn) WireOptions() wire.Options { return c.wire }

func (h Hook) applyToClient(o *clientOptions) {
	o.hooks, o.transport = append(o.hooks, h), append(o.transport, h.Network...)
}

// beginHooks shows the prepared request to the hooks.
func (c *call) beginHooks(params any, crossOrigin bool) {
	for _, h := range c.conn.hooks {
		if h.Begin == nil {
			continue
		}
		ctx, end := h.Begin(HookedCall{
			Client: c.conn.api.Name, Operation: c.op, Params: params, Request: c.request, CrossOrigin: crossOrigin,
			BasePath: c.base.path, FollowsLink: c.link != "", Page: c.page, InBatch: c.request.URL.Host == "",
		})
		if c.request = c.request.WithContext(ctx); end != nil {
			c.onEnd = append(c.onEnd, end)
		}
	}
}

func (c *call) showResponse() {
	for _, h := range c.conn.hooks {
		if h.Response != nil && c.Response != nil {
			h.Response(c.request.Context(), c.Response, c.Body)
		}
	}
}

// end must be called after the last use of the call's response.
func (c *call) end() {
	c.Release()
	for _, end := range c.onEnd {
		end(c.failure)
	}
}
