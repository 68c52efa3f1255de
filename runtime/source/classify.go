package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source/internal/inspect"
	"github.com/sturdy/sturdy/runtime/wire"
)

// A classifier is the one place that decides what the responses of a call count as:
// first by the rules of sturdy.yaml, then by what the operation declares. Package
// resilience asks it after each request, before it decides on a retry.
type classifier struct {
	conn *Conn
	op   *Operation
	// requested is the URL of the call's request, before any redirect.
	requested *url.URL
	// poll is set while the call waits for work that was accepted.
	poll *poll
	// result is the type that a success is read into, or nil.
	result reflect.Type
}

// An inspected is a response that is being classified.
type inspected struct {
	*http.Response
	body  []byte
	whole bool
	// declared is what the operation says of the response's status, or nil.
	declared *Response
	options  wire.Options

	parsed   bool
	value    wire.Value
	parseErr error
}

// document returns the body with all its fields, since specs seldom declare those of an
// error. It returns the zero Value if the body is not structured.
func (r *inspected) document() wire.Value {
	if !r.parsed && r.whole {
		r.value, r.parseErr = decodeUntyped(r.options, r.declared, fullContentType(r.Response), r.body)
	}
	r.parsed = true
	return r.value
}

// allText reports whether the body's format has no types, so that 0 and false are strings.
func (r *inspected) allText() bool {
	return untypedFormat(r.declared, contentType(r.Response)) != wire.FormatJSON
}

// Classify implements [resilience.Classifier].
func (c *classifier) Classify(response *http.Response, body []byte, whole bool) resilience.Class {
	r := &inspected{Response: response, body: body, whole: whole, declared: c.op.declared(response.StatusCode), options: c.conn.wire}
	class := c.byRules(r)
	switch {
	case class.Status == http.StatusTooManyRequests, response.StatusCode == http.StatusTooManyRequests && class.Status == 0:
		class.Status, class.Wait = http.StatusTooManyRequests, waitInBody(r)
	case class.Status != 0:
	case isSuccess(response.StatusCode):
		class = c.byDeclaration(r)
	default:
		class = throttlingInBody(r)
	}
	return class
}

// rules yields the rules in the order in which they are tried.
func (c *classifier) rules(yield func(*Rule) bool) {
	for _, rules := range [...][]Rule{c.op.Rules, c.conn.api.Rules} {
		for i := range rules {
			if !yield(&rules[i]) {
				return
			}
		}
	}
	field := c.op.ErrorField
	if field == nil {
		field = c.conn.api.ErrorField
	}
	if field != nil {
		yield(&Rule{Status: []string{"2XX"}, Field: field, As: AsFailure})
	}
}

func (c *classifier) readsFields() bool {
	for rule := range c.rules {
		if rule.Field != nil || rule.Header == "" && rule.Contains != "" {
			return true
		}
	}
	return false
}

// byRules returns the class of the first rule that matches, except that a later rule that
// makes the whole request a failure overrides a partial success.
func (c *classifier) byRules(r *inspected) (class resilience.Class) {
	for rule := range c.rules {
		text, ok := rule.match(r)
		if !ok {
			continue
		}
		found := rule.class(r, text)
		switch {
		case found.Status == 0:
		case !isSuccess(found.Status):
			return found
		case class.Status != 0:
		case found.Reason == nil:
			return found
		default:
			class = found
		}
	}
	// Broken JSON may hide a reported failure. If a result is declared, decoding it reports the error.
	if r.parseErr != nil && isSuccess(r.StatusCode) && (r.declared == nil || r.declared.Media == "") && mediatype.IsJSON(contentType(r.Response)) {
		return resilience.Class{Status: http.StatusBadRequest, Inferred: true, Reason: fmt.Errorf("the response may report a failure: %w", r.parseErr)}
	}
	return class
}

// class returns the class of a response that matched the rule, given the text of the matching value.
func (rule *Rule) class(r *inspected, text string) resilience.Class {
	because := func(err error) error {
		if name := cmp.Or(rule.Header, strings.Join(rule.Field, ".")); name != "" {
			return &reported{err, name, text}
		}
		return err
	}
	switch rule.As {
	case AsSuccess:
		if isSuccess(r.StatusCode) {
			return resilience.Class{Status: r.StatusCode}
		}
		return resilience.Class{Status: http.StatusOK}
	case AsPartial:
		return resilience.Class{Status: http.StatusMultiStatus, Reason: because(ErrPartial)}
	case AsRetry:
		return resilience.Class{Status: http.StatusInternalServerError, Reason: because(ErrReported)}
	case AsThrottled:
		return resilience.Class{Status: http.StatusTooManyRequests, Reason: because(errThrottled)}
	case AsRejected:
		return resilience.Class{Status: http.StatusUnauthorized, Reason: because(errRefusesCredentials)}
	case AsStatus:
		// A source that finds the failure after it has begun to respond may have acted by then.
		if status, _ := strconv.Atoi(text); status >= http.StatusBadRequest && status < 600 {
			return resilience.Class{Status: status, Inferred: isSuccess(r.StatusCode), Reason: because(ErrReported)}
		}
		return resilience.Class{}
	}
	if r.StatusCode == http.StatusMultiStatus {
		return resilience.Class{Status: http.StatusMultiStatus, Reason: because(ErrPartial)}
	}
	return resilience.Class{Status: http.StatusBadRequest, Reason: because(ErrReported)}
}

var (
	errThrottled          = fmt.Errorf("%w: the source is throttling", ErrReported)
	errRefusesCredentials = fmt.Errorf("%w: the source refuses the credentials", ErrReported)
)

// A reported error is a failure that a response states in a field, a header or its body. Its
// message leaves out the value, which may hold a secret. The call adds the value after redacting it.
type reported struct {
	err         error
	name, value string
}

func (e *reported) Error() string { return e.err.Error() + " in " + e.name }
func (e *reported) Unwrap() error { return e.err }

// quote returns what best explains the failure. A flag or a code says little without the
// message beside it.
func (e *reported) quote(body []byte) []byte {
	const shortestMessage = 16
	if len(e.value) < shortestMessage && len(body) > 0 && len(body) <= excerptWindow {
		return body
	}
	return []byte(e.value)
}

var errNestedCut = fmt.Errorf("%w: the service has cut a nested collection short and given a link to the rest; "+
	"read that collection through its own operation, and not through $expand", ErrPartial)

var errPartialContent = fmt.Errorf("%w: the response is only a range of the content, though none was asked for", ErrPartial)

// byDeclaration classifies a 2xx that no rule has matched.
func (c *classifier) byDeclaration(r *inspected) resilience.Class {
	// A gateway that wants a login often serves its login page with status 200.
	if c.isUnexpectedPage(r) {
		return resilience.Class{Status: http.StatusUnauthorized, Inferred: true, Reason: errHTMLPage}
	}
	if c.isFromLogin(r.Response) {
		return resilience.Class{Status: http.StatusUnauthorized, Inferred: true, Reason: errRedirectedToLogin}
	}
	if c.poll != nil {
		if class := c.poll.classify(r); class.Status != 0 {
			return class
		}
	}
	switch exact := r.declared != nil && r.declared.Status == strconv.Itoa(r.StatusCode); {
	case r.StatusCode == http.StatusAccepted && !exact && (c.op.response(r.StatusCode) == nil || saysWhereToWait(r.Header)):
		return resilience.Class{Status: r.StatusCode, Reason: ErrNotFinished}
	case r.StatusCode == http.StatusPartialContent && !exact && r.Request.Header["Range"] == nil && !coversAll(r.Header.Get("Content-Range")):
		return resilience.Class{Status: r.StatusCode, Reason: errPartialContent}
	case r.StatusCode == http.StatusMultiStatus && !inspect.AllPartsSucceeded(r.document()):
		return resilience.Class{Status: r.StatusCode, Reason: ErrPartial}
	}
	if r.whole && r.declared != nil && r.declared.Format == wire.FormatJSON && inspect.HasCutCollection(r.body, r.document) {
		return resilience.Class{Status: r.StatusCode, Reason: errNestedCut}
	}
	if err := unexpectedContent(r); err != nil {
		return resilience.Class{Status: http.StatusBadRequest, Inferred: true, Reason: err}
	}
	if c.isErrorDocument(r) {
		return resilience.Class{Status: http.StatusBadRequest, Inferred: true, Reason: &reported{ErrReported, "the body", string(startOf(r.body))}}
	}
	return resilience.Class{}
}

// coversAll reports whether a Content-Range, such as "items 0-9/10", is the whole content.
func coversAll(contentRange string) bool {
	var first, last, total int64
	_, err := fmt.Sscanf(contentRange[strings.LastIndexByte(contentRange, ' ')+1:], "%d-%d/%d", &first, &last, &total)
	return err == nil && first == 0 && last+1 == total
}

// checkItem applies the rules to one item of a stream, since a source that fails in
// mid-stream has nowhere else to say so.
func (c *classifier) checkItem(response *http.Response, item any) error {
	value, _ := wire.ValueOf(item) // it was decoded, so it encodes
	r := &inspected{Response: response, body: []byte(value.String()), parsed: true, value: value}
	reason := c.byRules(r).Reason
	if errors.Is(reason, ErrPartial) {
		return nil
	}
	return reason
}
