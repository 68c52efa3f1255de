package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
)

// Wait makes a call whose response is 202 Accepted wait for the result, for at most
// limit. It polls the response's Location with GET, as often as Retry-After
// allows, and never repeats a write. If the work is not over in time, the error is
// [ErrNotFinished], and [WaitAt] can continue from the error's Location.
func Wait(limit time.Duration) CallOption {
	return callOption(func(o *callOptions) { o.wait = limit })
}

// WaitAt is [Wait] for work that an earlier call with the same params has started. It
// takes the Location of that call's [Error], and does not send the operation's request.
func WaitAt(location string, limit time.Duration) CallOption {
	return callOption(func(o *callOptions) { o.wait, o.waitAt = limit, &location })
}

// The pause between two polls doubles, unless the source names one.
const firstPollDelay, longestPollDelay = 200 * time.Millisecond, 10 * time.Second

// monitorHeaders name a resource that gives the state of the work, and not its result.
var monitorHeaders = []string{"Operation-Location", "Azure-Asyncoperation"}

// locationOf returns the absolute URL that a response points to, or "".
func locationOf(response *http.Response, headers ...string) string {
	for _, name := range headers {
		if value := response.Header.Get(name); value != "" && response.Request != nil {
			if location, err := response.Request.URL.Parse(escapeLink(value)); err == nil {
				location.User = nil
				return location.String()
			}
		}
	}
	return ""
}

func whereToWait(response *http.Response) string {
	return cmp.Or(locationOf(response, "Location"), locationOf(response, monitorHeaders...), locationOf(response, "Content-Location"))
}

func saysWhereToWait(header http.Header) bool {
	return slices.ContainsFunc(append([]string{"Location", "Retry-After"}, monitorHeaders...), func(name string) bool { return header[name] != nil })
}

// A poll is the state of a call that waits.
type poll struct {
	// location is the URL to poll next, or "" to repeat the call's own GET.
	location string
	// monitor is set if the location is known to give a state and never the result.
	monitor bool
	result  reflect.Type // of the call, or nil
	// moved is set when a response has named the URL of the finished result.
	moved bool
}

// follow reads the next URL to poll from a response that says "not finished".
func (p *poll) follow(response *http.Response) {
	if location := whereToWait(response); location != "" {
		p.location, p.monitor = location, response.Header["Location"] == nil && response.Header["Content-Location"] == nil
	}
}

// sendAndWait is send for a call with the option [Wait].
func (c *call) sendAndWait(ctx context.Context, params any) error {
	p := &poll{result: c.result}
	deadline := time.Now().Add(c.options.wait)
	if end, ok := ctx.Deadline(); ok && end.Before(deadline) {
		deadline = end
	}
	ask := func() error {
		c.Release()
		c.link, c.poll = p.location, p
		return c.exchange(ctx, params)
	}
	var err error
	if at := c.options.waitAt; at == nil {
		err = c.exchange(ctx, params)
	} else if p.location = *at; p.location != "" || isRead(c.op.Method) {
		err = ask()
	} else {
		return c.fail(errors.New("WaitAt needs a location, since a write is not sent again"))
	}
	for delay := firstPollDelay; c.Class.Status == http.StatusAccepted && (err == nil || errors.Is(err, ErrNotFinished)); delay = min(2*delay, longestPollDelay) {
		c.Response.Body.Close()
		if p.follow(c.Response); p.location == "" && !isRead(c.op.Method) {
			return c.fail(fmt.Errorf("%w, and the source does not say where to wait for it", ErrNotFinished))
		}
		pause := delay
		if p.moved {
			pause, p.moved = 0, false
		} else if !c.RetryAt.IsZero() {
			pause = max(time.Until(c.RetryAt), firstPollDelay)
		}
		if c.poll = p; time.Until(deadline) < pause {
			return c.fail(ErrNotFinished)
		}
		if !wait.For(ctx, pause) {
			return c.fail(errors.Join(ErrNotFinished, context.Cause(ctx)))
		}
		err = ask()
	}
	// A poll that fails must not make the caller start the work again.
	if e, ok := errors.AsType[*Error](err); ok && c.poll != nil && !errors.Is(err, ErrReported) && !errors.Is(err, ErrUnreadableResult) {
		return c.fail(errors.Join(ErrNotFinished, e.Err))
	}
	return err
}
