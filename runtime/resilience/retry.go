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
	interruption := c.t.gate.interruption()
	defer context.AfterFunc(interruption, func() { wake(context.Cause(interruption)) })()

	client := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: &attempts{call: c}},
		RetryMax:     c.rules.maxRetries,
		CheckRetry:   func(context.Context, *http.Response, error) (bool, error) { return c.willRetry(), nil },
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return c.delay },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	standIn := (&http.Request{URL: &url.URL{}}).WithContext(sleep)
	if response, err := client.Do(&retryablehttp.Request{Request: standIn}); err == nil {
		response.Body.Close()
		return
	}
	c.latest = c.t.now()
	if c.ctx.Err() != nil {
		c.stopped = &refusal{error: contextError(c.ctx)}
	} else {
		c.stopped, _ = errors.AsType[*refusal](context.Cause(sleep))
	}
}

// willRetry reports whether another attempt is both due and worth waiting for.
func (c *call) willRetry() bool {
	if !c.again {
		return false
	}
	if c.stopped = c.t.gate.foresee(c.ctx, c.delay); c.stopped != nil {
		return false
	}
	e := c.event(EventRetry, &c.last)
	e.Duration = c.delay
	c.t.observers.send(e)
	return true
}

// attempts makes an attempt for each round trip but the first, which stands for
// the attempt that has already failed.
type attempts struct {
	call    *call
	started bool
}

func (a *attempts) RoundTrip(*http.Request) (*http.Response, error) {
	if a.started {
		a.call.latest = a.call.t.now()
		a.call.attempt()
	}
	a.started = true
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}
