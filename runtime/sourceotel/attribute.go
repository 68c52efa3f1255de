package sourceotel

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// These attributes have no equivalent in the semantic conventions.
const (
	sourceKey    = attribute.Key("sturdy.source")
	operationKey = attribute.Key("sturdy.operation")
	waitKey      = attribute.Key("sturdy.wait")
	limitKey     = attribute.Key("sturdy.concurrency.limit")
	breakerKey   = attribute.Key("sturdy.breaker.state")
)

var knownMethods = []string{"CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE"}

// methodAttribute returns the method's attribute, and the text to use for it in a span name.
func methodAttribute(method string) (attribute.KeyValue, string) {
	if slices.Contains(knownMethods, method) {
		return semconv.HTTPRequestMethodKey.String(method), method
	}
	return semconv.HTTPRequestMethodOther, "HTTP"
}

func serverAttributes(origin *url.URL) []attribute.KeyValue {
	port, err := strconv.Atoi(origin.Port())
	if err != nil {
		port = map[string]int{"http": 80, "https": 443}[origin.Scheme]
	}
	return []attribute.KeyValue{semconv.ServerAddress(origin.Hostname()), semconv.ServerPort(port)}
}

// errorTypes is ordered by importance, because one error may wrap several of these.
var errorTypes = []struct {
	reason error
	name   string
}{
	{source.ErrOutcomeUnknown, "outcome_unknown"},
	{source.ErrCircuitOpen, "circuit_open"},
	{context.Canceled, ""}, // by the conventions, a canceled call is not an error
	{source.ErrTimeout, "timeout"},
	{context.DeadlineExceeded, "timeout"},
	{source.ErrClosed, "closed"},
	{source.ErrTooLarge, "too_large"},
	{source.ErrPartial, "partial"},
	{source.ErrReported, "reported"},
	{resilience.ErrConnection, "connection"},
	{resilience.ErrRedirect, "redirect"},
	{resilience.ErrQueueStalled, "queue_stalled"},
}

// errorAttributes returns error.type, or nothing for a success.
func errorAttributes(status int, err error) []attribute.KeyValue {
	if name := errorType(status, err); name != "" {
		return []attribute.KeyValue{semconv.ErrorTypeKey.String(name)}
	}
	return nil
}

func errorType(status int, err error) string {
	for _, known := range errorTypes {
		if errors.Is(err, known.reason) {
			return known.name
		}
	}
	switch _, undecodable := errors.AsType[*wire.DecodeError](err); {
	case status >= http.StatusBadRequest:
		return strconv.Itoa(status)
	case undecodable:
		return "decoding"
	case err != nil:
		return semconv.ErrorTypeOther.Value.AsString()
	}
	return ""
}

func statusOf(err error) int {
	if e, ok := errors.AsType[*source.Error](err); ok {
		return e.StatusCode
	}
	return 0
}

// markFailure sets no status description, because an error message quotes the response, which may
// echo secrets from the request.
func markFailure(span trace.Span, failure []attribute.KeyValue) {
	if failure != nil {
		span.SetAttributes(failure...)
		span.SetStatus(codes.Error, "")
	}
}
