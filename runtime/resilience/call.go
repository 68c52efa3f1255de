package resilience

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// A Call holds per-request options, such as whether the request is safe to retry.
type Call struct {
	// Operation names the call in events and errors. It must not contain a secret.
	Operation string
	// HealthCheck makes one short attempt that bypasses the breaker, the queue and any pause.
	HealthCheck bool
	// Idempotent allows a POST or PATCH to be retried.
	Idempotent bool
	// FoundIsSeeOther treats a 302 as a 303: the write is done, and its result is elsewhere.
	FoundIsSeeOther bool
	// Stream leaves the body of a success unread, for the caller to read and close.
	Stream bool
	// Signer, if set, adds credentials to each request.
	Signer Signer
	// Classifier, if set, says what each response counts as. Bodies in gzip or deflate
	// are then decompressed, even if the caller set Accept-Encoding itself.
	Classifier Classifier
	// Jar, if set, keeps cookies. It is not used once a redirect has led to another origin.
	Jar http.CookieJar
}

// A Result is the end of a call. Beside an error, it is filled in as far as it is known.
type Result struct {
	// Response is the last response, or nil. Its Body is empty, except for a successful
	// stream, which holds a slot until it is closed or read to its end.
	Response *http.Response
	// Class is what the response counts as. Its Status is zero without a response.
	Class Class
	// Body is the whole body of a success, or the start of any other response's body.
	Body []byte
	// Truncated says that Body is only a part. It is never set for a buffered 2xx.
	Truncated bool
	// LostResponse says that the source may have carried out an earlier attempt.
	LostResponse bool
	// Attempts does not count redirects. It is zero if the call never left the queue.
	Attempts int
	// Elapsed includes every wait.
	Elapsed time.Duration
	// RetryAt is when the source or the breaker said to try again, or zero.
	RetryAt time.Time

	buffer *buffer
}

// Release returns Body to a pool, after which no part of it may be used. Calling it is
// optional. It must not be called on two copies of one Result.
func (r *Result) Release() {
	r.buffer.release()
	r.Body, r.buffer = nil, nil
}

// Do makes a call: it waits for a slot, sends req, follows redirects, retries, and reads
// the body. It does not modify req, and it closes req's body.
//
// A response that is not a success comes with a nil error, unless it leaves the outcome of
// a write unknown ([ErrOutcomeUnknown]), it is a redirect that was not followed
// ([ErrRedirect]), or the breaker, Close or the context stopped the retries. Do does not start
// a wait that would pass the context's deadline, but returns the last response or error at once.
//
// A request body is sent again through GetBody. Without GetBody it is streamed, and the
// request is retried only if none of the body was read.
func (t *Transport) Do(req *http.Request, options Call) (Result, error) {
	if req.URL == nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return Result{}, errors.New("request has no URL")
	}
	c := t.newCall(req, options)
	c.send()
	result, err := c.finish()
	c.recycle()
	return result, err
}

// A call carries out one Do at a time, from its first attempt to its last.
type call struct {
	client     retryablehttp.Client
	httpClient http.Client
	callState
}

type callState struct {
	Call
	t       *Transport
	policy  *policy
	ctx     context.Context
	monitor *Monitor
	started clock.Instant

	retryable retryablehttp.Request

	req                 *http.Request // the caller's request, or the one that redirects have led to
	body                requestBody
	attempts, redirects int
	writeRedirected     bool // a write got a redirect that may mean that it was carried out
	lostResponse        bool // an attempt was retried that the source may have carried out

	last       outcome
	refusal    *admission.Refusal // what cut the call short
	retryDue   bool
	retryDelay time.Duration
	endBackoff func() error // set during a back-off; returns what interrupted it
	// uncounted is for the breaker, if the call gives up the retry that it has planned.
	uncounted admission.CallResult
}

func (t *Transport) newCall(req *http.Request, options Call) *call {
	t.calls.Add(1)
	if req.RequestURI != "" { // a reverse proxy leaves it set, which an http.Client refuses
		req = req.Clone(req.Context())
		req.RequestURI = ""
	}
	c := calls.Get().(*call)
	c.Call, c.t, c.policy, c.started = options, t, &t.policy, t.clock.Now()
	c.req, c.ctx, c.monitor, c.body = req, req.Context(), monitorOf(req.Context()), newRequestBody(req)
	return c
}

// Nothing refers to a call once it has finished. An exchange is different: net/http may use it later.
var calls = sync.Pool{New: func() any {
	c := new(call)
	c.connectClient()
	return c
}}

func (c *call) recycle() {
	c.callState, c.client.RetryMax = callState{}, 0
	calls.Put(c)
}

func (c *call) idempotent() bool { return c.Idempotent || Idempotent(c.req.Method) }

func (c *call) finish() (Result, error) {
	c.monitor.callEnded(c)
	last := &c.last
	c.body.finish(last.streaming)
	result := Result{
		Response: last.response, Attempts: c.attempts, Elapsed: c.t.clock.Now() - c.started,
		RetryAt: last.retryAt, Class: last.class, LostResponse: c.lostResponse,
		Body: last.buffer.content(), Truncated: last.truncated, buffer: last.buffer,
	}
	err := last.err
	if refusal := c.refusal; refusal != nil {
		if refusal.RetryAt.After(result.RetryAt) {
			result.RetryAt = refusal.RetryAt
		}
		if refusal.PastDeadline {
			c.t.admission.GiveUp(c.ctx, c.uncounted)
		}
		switch {
		case refusal.PastDeadline && (err != nil || result.Response != nil): // the last attempt explains more
		case err != nil:
			err = fmt.Errorf("%w; the last attempt: %w", refusal.Err, err)
		default:
			err = refusal.Err
		}
	}
	failed := err != nil || last.effectUnknown || last.class.Status >= http.StatusBadRequest
	if last.effectUnknown && !c.idempotent() || c.writeRedirected && failed {
		if err == nil {
			return result, ErrOutcomeUnknown
		}
		err = fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return result, err
}

func (c *call) event(kind EventKind, o *outcome) Event {
	return Event{
		Kind: kind, Context: c.ctx, Operation: c.Operation, Method: c.req.Method,
		Attempt: c.attempts, StatusCode: o.status(), Err: o.err,
	}
}
