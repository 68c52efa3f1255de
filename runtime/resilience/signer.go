package resilience

import (
	"context"
	"net/http"

	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
)

// A Signer adds credentials to each request of one call, just before it is sent. Its methods
// are called one at a time on the caller's goroutine. They are no longer called once a redirect
// has led to another origin. Only package signin implements it.
type Signer interface {
	// Prepare runs before each wait for a slot. It may block, and may make calls through
	// the same Transport. An error ends the call.
	Prepare(ctx context.Context) error
	// Sign is called once the request has a slot. If it returns false, nothing is sent:
	// Prepare is called again, and the request then goes to the front of the queue.
	Sign(req *http.Request) (Signed, bool)
	// HandleResponse takes the response and its class, or the error, before the slot is
	// released. It returns true to have the request signed and sent again, which it may do
	// only if the source has not acted on the request. This does not count as a retry.
	HandleResponse(response *http.Response, class Class, err error) (resend bool)
}

// Signed is a request that is ready to be sent.
type Signed struct {
	// Request is the one given to Sign, or a copy. A request that has been sent before
	// must not be changed, as net/http may still be reading it.
	Request *http.Request
	// Handshake marks a request without a body or side effects that is sent ahead of the
	// call's own request, only to authenticate.
	Handshake bool
	// Conn, if set, is the connection to send the request on.
	Conn *DedicatedConn
	// HTTP1 keeps the request off HTTP/2, on which IIS refuses Windows authentication.
	HTTP1 bool
}

// acquireAndSign waits until a request may be sent, and signs it.
func (c *call) acquireAndSign(x *exchange) *admission.Refusal {
	x.signed.Request = c.req
	if x.signer = c.Signer; x.signer == nil {
		return c.acquire(x)
	}
	for {
		if err := c.prepareSigner(); err != nil {
			return &admission.Refusal{Err: err}
		}
		if refusal := c.acquire(x); refusal != nil || c.sign(x) {
			return refusal
		}
		x.ticket.Priority = true
	}
}

// prepareSigner keeps a health check short, even if its credentials take long to get.
func (c *call) prepareSigner() error {
	ctx := c.ctx
	if limit := &c.policy.timeouts[wholeHealthCheck]; c.HealthCheck {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit.after, limit)
		defer cancel()
	}
	err := c.Signer.Prepare(ctx)
	if err != nil && c.ctx.Err() != nil {
		return admission.ContextError(c.ctx)
	}
	return err
}

// sign gives the slot back if the Signer declines or panics.
func (c *call) sign(x *exchange) (ok bool) {
	defer func() {
		if !ok {
			c.t.admission.Withdraw(c.ctx, &x.ticket)
		}
	}()
	x.signed, ok = x.signer.Sign(c.req)
	return ok
}
