package resilience

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
)

// connectClient makes the call the RoundTripper below go-retryablehttp, and the source of its
// CheckRetry and Backoff. Each call has its own Client because Backoff receives no context.
func (c *call) connectClient() {
	c.client.HTTPClient, c.httpClient.Transport = &c.httpClient, c
	c.client.CheckRetry, c.client.Backoff, c.client.PrepareRetry = c.checkRetry, c.backoff, c.prepareRetry
	c.client.ErrorHandler = retryablehttp.PassthroughErrorHandler
}

// send has go-retryablehttp make the call's attempts.
//
// The call is the only record of the outcome. When a back-off is interrupted, the library
// returns without the last response, and its errors have the URL with any secret in it.
func (c *call) send() {
	// Leaving the body to requestBody keeps the library from buffering an upload in memory.
	c.retryable.Request = c.req
	_, _ = c.client.Do(&c.retryable) //nolint:bodyclose // finish hands it to the caller

	if c.endBackoff != nil {
		interruption := c.endBackoff()
		if c.ctx.Err() != nil {
			c.refusal = &admission.Refusal{Err: admission.ContextError(c.ctx)}
		} else {
			c.refusal, _ = errors.AsType[*admission.Refusal](interruption)
		}
	}
}

// planRetry decides whether a request is retried, by the outcome that retryable.go gave it. It
// runs before the slot is released, because the breaker needs to know whether the call is over.
func (c *call) planRetry(o *outcome) {
	if o.transient && c.attempts == 1 {
		c.policy = c.policy.withCallDefaults(c.ctx)
		c.client.RetryMax = c.policy.maxRetries
	}
	safe := !o.mayHaveActed || c.idempotent()
	mayRetry := o.transient && (o.kind != admission.TimedOut || !c.policy.failOnTimeout)
	c.retryDue = mayRetry && safe && !c.HealthCheck && c.attempts <= c.client.RetryMax && c.body.rewind()
	if c.retryDelay = 0; c.retryDue {
		c.lostResponse = c.lostResponse || o.effectUnknown && o.kind != admission.Unavailable
		c.retryDelay = c.policy.backoff(c.attempts)
	}
}

// checkRetry confirms the retry that planRetry decided on, unless it could not be sent before
// the context's deadline, or the breaker is open.
func (c *call) checkRetry(context.Context, *http.Response, error) (bool, error) {
	if !c.retryDue {
		return false, nil
	}
	var interruption context.Context
	if interruption, c.refusal = c.t.admission.CheckRetry(c.ctx, c.retryDelay); c.refusal != nil {
		return false, nil
	}
	// The library waits on the request's context, which must also end if the breaker opens
	// or the Transport is closed.
	ctx, cancel := context.WithCancelCause(c.ctx)
	stop := context.AfterFunc(interruption, func() { cancel(context.Cause(interruption)) })
	c.retryable.Request = c.req.WithContext(ctx)
	c.endBackoff = func() error {
		stop()
		cancel(nil)
		return context.Cause(ctx)
	}

	c.monitor.retryPlanned(c)
	e := c.event(EventRetry, &c.last)
	e.Duration = c.retryDelay
	c.t.observers.send(e)
	return true, nil
}

func (c *call) backoff(_, _ time.Duration, _ int, _ *http.Response) time.Duration {
	return c.retryDelay
}

// prepareRetry continues from where redirects have led, so that a write which was followed
// by a 303 is not sent again.
func (c *call) prepareRetry(req *http.Request) error {
	_ = c.endBackoff() // the back-off ran to its end
	*req, c.endBackoff = *c.req, nil
	return nil
}

// backoff returns the delay after the given attempt, counted from 1. The delay is a random
// time in the upper half of a range that doubles with each attempt.
func (p *policy) backoff(attempt int) time.Duration {
	high := p.backoffBase
	for ; attempt > 0 && 0 < high && high < p.backoffMax; attempt-- {
		high *= 2
	}
	high = min(high, p.backoffMax)
	low := max(high/2, p.backoffBase)
	return low + rand.N(high-low+1)
}

// Idempotent reports whether HTTP allows a request with this method to be repeated.
func Idempotent(method string) bool {
	switch method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete, "QUERY":
		return true
	}
	return false
}
