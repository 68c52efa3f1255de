package resilience

import (
	"cmp"
	"net/http"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
)

// RoundTrip makes one attempt for go-retryablehttp. It sends the request, follows its
// redirects, and sends it again when the Signer asks for that.
func (c *call) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.User != nil { // the library's http.Client has copied it into the header
		req = req.Clone(c.ctx)
		req.URL.User = nil
	}
	c.req, c.retryDue = req, false
	if c.attempts > 0 && c.attempts >= c.client.RetryMax {
		defer c.t.admission.BeginLastAttempt()()
	}
	for first, next := true, endAttempt; first || next != endAttempt; first = false {
		x := &exchange{t: c.t, monitor: c.monitor}
		x.ticket = admission.Ticket{
			Operation: c.Operation, HealthCheck: c.HealthCheck, Retry: first && c.attempts > 0, Priority: next == sendAgain,
		}
		if c.refusal = c.acquireAndSign(x); c.refusal != nil {
			return nil, c.refusal
		}
		if first {
			c.attempts++
		}
		next = c.exchange(x)
	}
	switch {
	case c.refusal != nil:
		return nil, c.refusal
	case c.last.err != nil:
		return nil, c.last.err
	case isRedirectStatus(c.last.status()):
		return nil, ErrRedirect // or the library's http.Client would follow it, without our rules
	}
	return c.last.response, nil
}

// A followUp is what comes after one request of an attempt.
type followUp uint8

const (
	endAttempt followUp = iota
	followRedirect
	sendAgain // with other credentials, or over HTTP/1.1
)

// exchange makes one request that has been admitted, and releases its slot.
func (c *call) exchange(x *exchange) (next followUp) {
	released := false
	defer func() {
		if !released { // a panic must not keep a slot or a breaker's probe for ever
			x.end()
			c.t.admission.Release(c.ctx, &x.ticket, admission.Report{})
		}
	}()

	body := &c.body
	if x.signed.Handshake {
		body = &requestBody{}
	}
	o := x.run(c.ctx, body, &c.Call)
	took := c.t.clock.Now() - x.ticket.SentAt
	if x.signed.Handshake {
		o.mayHaveActed, o.effectUnknown = false, false
	}
	if (x.needsHTTP1 || x.signerResends && o.err == nil && !o.streaming) && c.body.rewind() {
		o.kind, o.transient, next = admission.Ignored, false, sendAgain
	} else if o.err == nil && isRedirectStatus(o.status()) && o.class.Status == o.status() && o.response.Header.Get("Location") != "" {
		if o.kind, o.err = admission.Ignored, c.follow(o.response); o.err == nil {
			next = followRedirect
		}
	}
	if next == endAttempt && !o.stopped && (o.err != nil || o.class.Status >= http.StatusBadRequest) {
		c.t.failures.add(c.failure(&o))
	}
	c.planRetry(&o)

	report := o.report()
	if o.kind != admission.Served && o.kind != admission.Throttled && !report.Paused {
		if d, _ := callDefaults(c.ctx); d.LikelyToFail {
			report.Outcome = admission.Ignored
		}
	}
	report.Final, report.Backoff = !c.retryDue && next == endAttempt, c.retryDelay
	released = true
	c.uncounted = c.t.admission.Release(c.ctx, &x.ticket, report)
	if x.recording != nil {
		x.recordOutcome(&o, next)
	}
	if o.streaming {
		o.response.Body = newStream(x, o.response)
	}
	e := c.event(EventRequest, &o)
	e.Method, e.Duration = x.signed.Request.Method, took
	c.t.observers.send(e)
	c.setLast(o, next)
	return next
}

func (c *call) failure(o *outcome) Failure {
	return Failure{time.Now(), c.Operation, o.status(), cmp.Or(o.err, o.reclassified())}
}

// setLast keeps the outcome that the call returns if nothing further is sent. A request that
// was cancelled before its response does not replace the previous attempt's outcome.
func (c *call) setLast(o outcome, next followUp) {
	if o.stopped {
		c.refusal, o.err = &admission.Refusal{Err: o.err}, nil
		if o.response == nil {
			c.last.effectUnknown = o.effectUnknown
			return
		}
	}
	c.last.buffer.release()
	if c.last = o; next != endAttempt {
		o.buffer.release()
		c.last = outcome{}
	}
}
