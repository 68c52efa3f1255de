package resilience

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// An exchange is one request and its response.
type exchange struct {
	t      *Transport
	ticket ticket
	watch  watch
	ctx    context.Context // ended by the caller, a timeout, Close or the end of the exchange
	caller context.Context
	req    http.Request

	signer Signer
	signed Signed
	resend bool // as the signer asked
}

// run sends a copy of req and, unless the answer is a stream, reads it.
func (x *exchange) run(ctx context.Context, req *http.Request, body *requestBody, stream bool) (a answer) {
	x.begin(ctx)
	x.req = *req.WithContext(x.ctx)
	response, err := x.send(body)
	if err != nil {
		x.fail(&a, err)
		x.end()
	}
	if x.signer != nil {
		x.resend = x.signer.Answered(response, a.err)
	}
	if err != nil {
		return a
	}
	now := x.t.now()
	response.Request, a.response = req, response
	a.judgeStatus(response.StatusCode)
	a.quota = readQuota(response.Header)
	success := isSuccess(response.StatusCode)
	if !success {
		x.heedRetryAfter(&a, now)
	}
	if success && stream {
		a.streaming = true
		return a
	}

	a.buffer, err = x.readBody(response, now)
	response.Body.Close()
	response.Body = http.NoBody
	if err == nil && success && endsInMidJSON(response, a.buffer) {
		err = io.ErrUnexpectedEOF
	}
	// The status of an error stands, however much of its explanation arrived.
	a.truncated = err != nil && !success
	if err != nil && success {
		a.buffer.release()
		a.buffer = nil
		x.fail(&a, fmt.Errorf("reading the body: %w", err))
	}
	x.end()
	return a
}

func (x *exchange) begin(ctx context.Context) {
	x.caller = ctx
	x.ctx, x.watch.cancel = context.WithCancelCause(ctx)
	whole := wholeAttempt
	if x.ticket.health {
		whole = wholeHealthCheck
	}
	x.t.watchdog.start(&x.watch, &x.t.rules.timeouts[whole], &x.t.rules.timeouts[awaitingHeaders], x.ticket.sentAt)
}

func (x *exchange) end() {
	x.t.watchdog.stop(&x.watch)
	x.watch.cancel(context.Canceled)
}

// enter starts the timeout of a phase afresh.
func (x *exchange) enter(p phase, now moment) {
	x.t.watchdog.extend(&x.watch, &x.t.rules.timeouts[p], true, now)
}

// progress is enter for the sending side, which may outlast the answer's headers
// and has no say from then on.
func (x *exchange) progress(p phase) {
	x.t.watchdog.extend(&x.watch, x.t.rules.timeoutIn(x.caller, p), false, x.t.now())
}

func (x *exchange) send(body *requestBody) (*http.Response, error) {
	if err := x.ctx.Err(); err != nil {
		return nil, unsentError{err}
	}
	if err := body.attach(x); err != nil {
		return nil, unsentError{localError{err}}
	}
	response, err := x.t.network.send(x)
	switch {
	case err != nil:
		return nil, body.blame(err)
	case response == nil:
		return nil, localError{errors.New("the base RoundTripper returned neither a response nor an error")}
	case response.Body == nil:
		response.Body = http.NoBody
	}
	return response, nil
}

func (x *exchange) fail(a *answer, err error) {
	unsent := has[unsentError](err)
	err = x.explain(err)
	if a.stopped = has[stopError](err); unsent {
		err = unsentError{err}
	}
	a.judgeError(err)
	if !a.stopped {
		a.err = x.present(a.err)
	}
}

// explain replaces an error that only echoes a cancellation with the reason for it.
func (x *exchange) explain(err error) error {
	switch cause := context.Cause(x.ctx); {
	case x.caller.Err() != nil:
		return stopError{contextError(x.caller)}
	case errors.Is(cause, ErrClosed):
		return stopError{cause}
	case errors.Is(cause, ErrTimeout), errors.Is(cause, errConnectionLost), errors.Is(cause, errStreamClosed):
		return cause
	}
	return err
}

// present makes an error fit for the caller: free of secrets, and of a known kind.
func (x *exchange) present(err error) error {
	known := has[stopError](err) || has[localError](err) || errors.Is(err, ErrTimeout) || errors.Is(err, ErrTooLarge)
	if err = redact(err, &x.req); known {
		return err
	}
	return fmt.Errorf("%w: %w", ErrConnection, err)
}

// heedRetryAfter pauses the source as soon as the headers are in, since the body
// may be slow to follow.
func (x *exchange) heedRetryAfter(a *answer, now moment) {
	if a.outcome != throttled && a.outcome != unavailable {
		return
	}
	wait, ok := readRetryAfter(a.response.Header)
	if !ok && a.outcome == throttled && a.quota.timed && a.quota.remaining == 0 {
		wait, ok = a.quota.reset, true
	}
	if ok {
		a.paused, a.retryAt = true, x.t.timeOf(now+wait)
		x.t.gate.pause(x.caller, wait, now)
	}
}
