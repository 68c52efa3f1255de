package resilience

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// retry hands a call whose first attempt failed to go-retryablehttp, which
// counts, spaces and starts the others.
//
// The library sees a stand-in request and stand-in answers, while the real ones
// stay in the call. So it has no URL to leak, no body to buffer or drain, no
// redirect to follow, no last answer to drop and no idle connections to close.
// The Client is made for each call because its Backoff gets no context.
func (c *call) retry() {
	sleep, wake := context.WithCancelCause(c.ctx)
	defer wake(nil)
	r := &retrier{call: c, wake: wake}
	client := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: r},
		RetryMax:     c.rules.maxRetries,
		CheckRetry:   r.check,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return c.delay },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	standIn := (&http.Request{URL: &url.URL{}}).WithContext(sleep)
	if response, err := client.Do(&retryablehttp.Request{Request: standIn}); err == nil {
		response.Body.Close()
		return
	}
	r.stopListening()
	c.latest = c.t.now()
	if c.ctx.Err() != nil {
		c.stopped = &refusal{error: contextError(c.ctx)}
	} else {
		c.stopped, _ = errors.AsType[*refusal](context.Cause(sleep))
	}
}

// A retrier is a call as go-retryablehttp sees it.
type retrier struct {
	*call
	wake          context.CancelCauseFunc // ends the back-off, and the call with it
	stopListening func() bool             // nil until the first back-off
}

// RoundTrip makes an attempt, except the first time, when it stands for the
// attempt that has already failed.
func (r *retrier) RoundTrip(*http.Request) (*http.Response, error) {
	if r.stopListening != nil {
		r.stopListening()
		r.latest = r.t.now()
		r.attempt()
	}
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}

// check reports whether another attempt is both due and worth waiting for.
func (r *retrier) check(context.Context, *http.Response, error) (bool, error) {
	if !r.again {
		return false, nil
	}
	var interruption context.Context
	if interruption, r.stopped = r.t.gate.foresee(r.ctx, r.delay); r.stopped != nil {
		return false, nil
	}
	r.stopListening = context.AfterFunc(interruption, func() { r.wake(context.Cause(interruption)) })
	e := r.event(EventRetry, &r.last)
	e.Duration = r.delay
	r.t.observers.send(e)
	return true, nil
}
