package source

import (
	"context"
	"net/http"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// Hook is an [Option] that sees each call with what its request does not show.
// Given to [Open], it sees the calls of every client that shares the source. Only
// packages sourcetest and sourceotel use it.
type Hook struct {
	// Begin runs before a call's first attempt, and may set headers. It returns the
	// context for the call to go on in, and a function that takes its outcome, or nil.
	Begin func(HookedCall) (context.Context, func(error))
	// Network is what the hook needs of the source's transport.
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
	// Leaves says that a link has led the request to another origin than the source's.
	Leaves bool
}

// Declared returns what the description says of a status, or nil. Only package
// sourcetest calls it.
func (op *Operation) Declared(status int) *Response { return op.response(status) }

func (h Hook) applyToClient(o *clientOptions) {
	o.hooks, o.transport = append(o.hooks, h), append(o.transport, h.Network...)
}

// begin shows the prepared request to the hooks.
func (k *call) begin(params any, leaves bool) {
	for _, h := range k.conn.hooks {
		ctx, end := h.Begin(HookedCall{Client: k.conn.api.Name, Operation: k.op, Params: params, Request: k.request, Leaves: leaves})
		if k.request = k.request.WithContext(ctx); end != nil {
			k.endings = append(k.endings, end)
		}
	}
}

// end follows the last use of the call's answer.
func (k *call) end() {
	k.Release()
	for _, end := range k.endings {
		end(k.failure)
	}
}
