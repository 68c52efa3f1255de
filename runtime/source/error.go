package source

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/odata"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/wire"
)

// The reasons that [errors.Is] finds in an [Error], besides the context's errors.
var (
	// ErrCircuitOpen means that the breaker kept the request from being sent.
	ErrCircuitOpen = resilience.ErrCircuitOpen
	// ErrOutcomeUnknown means that a write may or may not have taken effect.
	ErrOutcomeUnknown = resilience.ErrOutcomeUnknown
	// ErrConnection means that the network or TLS failed.
	ErrConnection = resilience.ErrConnection
	// ErrRedirect means that a redirect was not followed.
	ErrRedirect = resilience.ErrRedirect
	// ErrQueueStalled means that streams which were left open hold every slot, or that other
	// nodes of a cluster do.
	ErrQueueStalled = resilience.ErrQueueStalled
	// ErrTimeout means that one of the connection's timeouts ran out.
	ErrTimeout = resilience.ErrTimeout
	// ErrTooLarge means that a body was longer than MaxResponseBytes.
	ErrTooLarge = resilience.ErrTooLarge
	// ErrClosed means that the client or its source was closed.
	ErrClosed = resilience.ErrClosed
	// ErrRejected means that the credentials were refused, in this call or an earlier
	// one, and are not tried again until they change or until RetryAt.
	ErrRejected = auth.ErrRejected
	// ErrReported means that a response reports a failure in a field or a header, or that
	// a rule in sturdy.yaml classifies it as a failure.
	ErrReported = errors.New("the response reports a failure")
	// ErrNotFinished means that the source has accepted the request, and that its result is
	// still to come. [Wait] waits for it.
	ErrNotFinished = errors.New("the source has accepted the request, but is not known to have finished it")
	// ErrUnreadableResult means that a write has succeeded and must not be repeated, and
	// that its response could not be read.
	ErrUnreadableResult = errors.New("the request succeeded, but its response could not be read")
	// ErrNoResult means that a success is null or empty, though the spec declares a value.
	ErrNoResult = errors.New("the response has no result")
	// ErrPartial comes with a result that says which of its parts have failed.
	ErrPartial = errors.New("only a part of the request may have succeeded")
)

// Error is the failure of a call. Every error that a client's methods return is
// an *Error. Its message holds no parameter and no credential.
type Error struct {
	// Operation is the name of the client's method.
	Operation string
	// Path is the template, without the values of its parameters.
	Method, Path string
	// StatusCode, Header and Body are those of the last response, if there was one.
	// The body of a 2xx is kept if it counts as something other than a success. If it
	// could not be decoded, its first 16 KiB are kept, with secrets removed.
	StatusCode int
	Header     http.Header `json:"-"`
	Body       []byte      `json:"-"`
	// CountsAs is the status whose rules were applied, if that is not StatusCode: 429 for
	// a 403 with Retry-After. Otherwise it is zero.
	CountsAs int
	// Location is the URL of work that is not finished, or of a redirect that was not
	// followed. It may be signed, so the message leaves it out.
	Location string `json:"-"`
	// Attempts is zero if nothing was sent.
	Attempts int
	Elapsed  time.Duration
	// RetryAt is when the source or the breaker said to try again, or zero.
	RetryAt time.Time
	// Err is the cause, or nil if the status alone is the failure.
	Err error

	source   *Source
	api      string
	detail   string
	declared *Response
	options  wire.Options
	document *odata.Error
}

// fail returns the Error of a call, with secrets removed from whatever it quotes.
func (c *call) fail(cause error) *Error {
	e := &Error{Operation: c.op.Name, Method: c.op.Method, Path: c.op.Path, Attempts: c.Attempts, Elapsed: c.Elapsed, RetryAt: c.RetryAt, Err: cause}
	e.StatusCode = rejectionStatus(cause)
	if c.conn != nil {
		e.source, e.api, e.options = c.conn.source, c.conn.api.Name+".", c.conn.wire
	}
	decoding, undecodable := errors.AsType[*wire.DecodeError](cause)
	if undecodable {
		c.addBody(decoding)
	}
	var details []string
	if cause != nil {
		details = append(details, strings.ReplaceAll(cause.Error(), "\n", ": "))
	}
	if c.Response != nil {
		e.StatusCode, e.Header, e.declared = c.Response.StatusCode, c.Response.Header, c.op.response(c.Response.StatusCode)
		if c.Class.Status != e.StatusCode {
			e.CountsAs = c.Class.Status
		}
		if e.StatusCode/100 == 3 || c.Class.Status == http.StatusAccepted {
			e.Location = whereToWait(c.Response)
		}
		if !isSuccess(e.StatusCode) || c.Class.Reason != nil {
			e.Body = bytes.Clone(c.Body)
		} else if undecodable {
			e.Body = c.startOfData()
		}
		explanation := c.Body
		if c.conn.api.isOData() {
			if reason := c.odataReason(); reason != nil {
				e.Err, details = errors.Join(reason, cause), append(details, reason.Error())
			}
			if e.document = odata.ParseError([]byte(c.withoutOwnSecrets(string(e.Body)))); e.document != nil {
				explanation = []byte(e.document.Error())
			}
		}
		if cause != nil && isSuccess(e.StatusCode) {
			details[0] = c.withoutSecrets(details[0]) // it may quote the response
		}
		if report, ok := errors.AsType[*reported](cause); ok && isSuccess(e.StatusCode) {
			details = append(details, c.excerpt(report.quote(c.Body)))
		} else if !isSuccess(e.StatusCode) {
			details = append(details, c.excerpt(explanation))
		}
	}
	if e.Location == "" && c.poll != nil {
		e.Location = c.poll.location
	}
	e.detail = strings.TrimSuffix(strings.Join(details, ": "), ": ")
	c.failure = e
	return e
}

func (e *Error) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s%s: %s %s", e.api, e.Operation, e.Method, e.Path)
	if e.StatusCode != 0 {
		b.WriteString(strings.TrimRight(fmt.Sprintf(": %d %s", e.StatusCode, http.StatusText(e.StatusCode)), " "))
	} else if e.Attempts > 1 {
		b.WriteString(": failed")
	}
	if e.Attempts > 1 {
		took := e.Elapsed.Round(time.Millisecond)
		if took > time.Second {
			took = took.Round(100 * time.Millisecond)
		}
		fmt.Fprintf(&b, " after %d attempts in %s", e.Attempts, took)
	}
	if e.detail != "" {
		b.WriteString(": " + e.detail)
	} else if e.Err != nil {
		b.WriteString(": " + e.Err.Error())
	}
	return b.String()
}

// NotAttempted reports whether the call failed without being sent, because another call had
// the same credentials rejected.
func (e *Error) NotAttempted() bool {
	rejection, ok := errors.AsType[*signin.Rejection](e.Err)
	return ok && !rejection.Attempted
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// GoString keeps %#v from printing the response's cookies.
func (e *Error) GoString() string { return fmt.Sprintf("&source.Error{%q}", e.Error()) }

// ErrorBody returns the body of the response that caused err, as a T. It returns
// false if the spec declares another type for that status, or if the body
// is not a T. Where the spec declares none, any T may be tried.
func ErrorBody[T any](err error) (T, bool) {
	var body T
	e, ok := errors.AsType[*Error](err)
	if !ok || len(e.Body) == 0 {
		return body, false
	}
	if e.declared != nil && e.declared.Body != nil {
		declared, wanted := reflect.TypeOf(e.declared.Body), reflect.TypeFor[T]()
		if wanted != declared.Elem() && wanted != declared && wanted != reflect.TypeFor[wire.Value]() {
			return body, false
		}
	}
	if e.DecodeBody(&body) != nil {
		var zero T
		return zero, false
	}
	return body, true
}

// DecodeBody reads Body into what target points to. Unlike [ErrorBody] it accepts any type, and
// says why the body does not fit.
func (e *Error) DecodeBody(target any) error {
	format, contentType, options := wire.FormatJSON, e.Header.Get("Content-Type"), e.options
	if e.declared != nil && e.declared.Body != nil {
		format = e.declared.Format
	}
	if isHTMLPage(mediatype.Base(contentType), e.Body, format == wire.FormatXML) {
		return errors.New("the body is an HTML page")
	}
	_, untyped := target.(*wire.Value)
	options.Envelope = options.ODataDates && !untyped
	return options.DecodeBody(format, contentType, e.Body, target)
}
