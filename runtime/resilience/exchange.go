package resilience

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/internal/record"
	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// An exchange is one request and its response.
type exchange struct {
	t         *Transport
	monitor   *Monitor // nil if the context has none
	ticket    admission.Ticket
	deadlines deadlines
	state     sendState
	caller    context.Context
	ctx       context.Context // ended by the caller, a timeout, Close or the end of the exchange
	req       http.Request    // the copy of signed.Request that is sent

	signer        Signer
	signed        Signed
	signerResends bool // the signer wants the request sent again
	needsHTTP1    bool // the server refused HTTP/2, and the request is to be sent again

	recording   *record.Exchange // nil if recording is off
	respondedAt clock.Instant
}

// run sends the request and, unless the response is a stream, reads it.
func (x *exchange) run(ctx context.Context, body *requestBody, call *Call) (o outcome) {
	x.begin(ctx)
	x.req = *x.signed.Request.WithContext(x.t.network.sendContext(x))
	if call.Jar != nil {
		addCookies(&x.req, call.Jar)
	}
	if x.t.recorder != nil {
		x.recording = x.t.recorder.Begin(&x.req, call.Operation)
	}
	response, err := x.send(body) //nolint:bodyclose // the exchange closes it when it ends
	if err != nil {
		x.fail(&o, err)
	} else {
		response.Request, o.response = x.signed.Request, response
		x.receive(&o, call)
	}
	if !o.streaming {
		x.end()
	}
	if x.signer != nil {
		x.signerResends = x.signer.HandleResponse(o.response, o.class, o.err)
	}
	if call.Jar != nil && err == nil && response.Header["Set-Cookie"] != nil {
		call.Jar.SetCookies(response.Request.URL, response.Cookies())
	}
	return o
}

func (x *exchange) send(body *requestBody) (*http.Response, error) {
	if err := x.ctx.Err(); err != nil {
		return nil, unsentError{err}
	}
	if err := body.attach(x); err != nil {
		return nil, unsentError{localError{err}}
	}
	if x.recording != nil {
		x.recordUpload()
	}
	response, err := x.t.network.send(x)
	switch {
	case err != nil:
		return nil, cmp.Or(body.readError(), err)
	case response == nil:
		return nil, localError{errors.New("the base RoundTripper returned neither a response nor an error")}
	case response.Body == nil:
		response.Body = http.NoBody
	}
	return response, nil
}

// receive reads a whole body, or as much of a stream as is needed to classify the response.
func (x *exchange) receive(o *outcome, call *Call) {
	response, now := o.response, x.t.clock.Now()
	x.respondedAt, o.quota = now, parseQuota(response.Header)
	// Classifying by the headers first starts a pause without waiting for a slow body.
	x.classify(o, classByHeaders(response, o.quota), now)
	if call.Classifier != nil {
		decompress(response)
	}
	success := isSuccess(response.StatusCode)
	stream := success && call.Stream && !x.signed.Handshake
	var err error
	var whole bool
	if !stream {
		o.buffer, err = x.readBody(response)
		if err == nil && success && endsInMidJSON(response, o.buffer.content()) {
			err = io.ErrUnexpectedEOF
		}
		whole = err == nil
	} else if call.Classifier != nil {
		o.buffer, whole, err = x.readStart(response, call.Classifier.Preview(response))
	}
	// An error status stands even if its body was cut short.
	if err != nil && success {
		o.buffer.release()
		o.buffer = nil
		x.fail(o, fmt.Errorf("reading the body: %w", err))
	} else if call.Classifier != nil && !x.signed.Handshake {
		if class := call.Classifier.Classify(response, o.buffer.content(), whole); class.Status != 0 {
			x.classify(o, class, now)
		}
	}
	if o.streaming = stream && o.err == nil && isSuccess(o.class.Status); o.streaming {
		response.Body = prepend(o.buffer.content(), response.Body)
		return
	}
	o.truncated = !whole && o.err == nil
	response.Body.Close()
	response.Body = http.NoBody
}

// classify applies a class. If the response is a 429 or 503 that names a wait, it pauses
// all callers. For a 202 it only records the wait.
func (x *exchange) classify(o *outcome, class Class, now clock.Instant) {
	o.setClass(class)
	overloaded := o.kind == admission.Throttled || o.kind == admission.Unavailable
	if o.paused || !overloaded && class.Status != http.StatusAccepted {
		return
	}
	wait, ok := parseRetryAfter(o.response.Header)
	switch {
	case ok:
	case class.Wait > 0:
		wait = class.Wait
	case o.kind == admission.Throttled && o.quota.HasReset && o.quota.Remaining == 0:
		wait = o.quota.Reset
	default:
		return
	}
	if o.retryAt, o.paused = x.t.clock.TimeOf(now+wait), overloaded; overloaded {
		x.t.admission.Pause(x.caller, wait, now)
	}
}

func (x *exchange) fail(o *outcome, err error) {
	unsent := hasType[unsentError](err)
	err = x.causeOf(err)
	if o.stopped = hasType[stopError](err); unsent {
		err = unsentError{err}
	}
	o.setError(err)
	if !o.stopped {
		o.err = x.publicError(o.err)
	}
}

// causeOf replaces an error that only echoes a cancellation with the reason for the cancellation.
func (x *exchange) causeOf(err error) error {
	switch cause := context.Cause(x.ctx); {
	case x.caller.Err() != nil:
		return stopError{admission.ContextError(x.caller)}
	case errors.Is(cause, ErrClosed):
		return stopError{cause}
	case errors.Is(cause, ErrTimeout), errors.Is(cause, errConnectionLost), errors.Is(cause, errStreamClosed), errors.Is(cause, cluster.ErrLeaseExpired):
		return cause
	}
	return err
}

// publicError removes secrets from an error, which may come from any RoundTripper, proxy or
// server. It wraps an error of no known kind in ErrConnection.
func (x *exchange) publicError(err error) error {
	secrets := []string{x.req.URL.RawQuery}
	for name, values := range x.req.Header {
		if !isPublicHeader(name) {
			for _, value := range values {
				_, token, _ := strings.Cut(value, " ")
				secrets = append(secrets, value, token)
			}
		}
	}
	// A short value such as "1" would be struck out of every address in the message.
	const shortestSecret = 6
	secrets = slices.DeleteFunc(secrets, func(s string) bool { return len(s) < shortestSecret })
	known := hasType[stopError](err) || hasType[localError](err) || errors.Is(err, ErrTimeout) || errors.Is(err, ErrTooLarge)
	if err = redact.Error(err, secrets); known {
		return err
	}
	return fmt.Errorf("%w: %w", ErrConnection, err)
}

// addCookies adds the jar's cookies to a request, except those that the caller or a Signer
// has set. It replaces the header map, which req shares with the caller's request.
func addCookies(req *http.Request, jar http.CookieJar) {
	cookies := jar.Cookies(req.URL)
	if len(cookies) == 0 {
		return
	}
	own := strings.Join(req.Header["Cookie"], "; ")
	req.Header = req.Header.Clone()
	if own != "" {
		req.Header.Set("Cookie", own)
	}
	for _, cookie := range cookies {
		if !strings.Contains("; "+own, "; "+cookie.Name+"=") {
			req.AddCookie(cookie)
		}
	}
}
