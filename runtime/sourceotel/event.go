package sourceotel

import (
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// observe records a resilience event, such as a retry, on the span of the call that caused it.
func (t *Telemetry) observe(e resilience.Event) {
	span := trace.SpanFromContext(e.Context)
	addEvent := func(a attribute.KeyValue) { span.AddEvent(string(e.Kind), trace.WithAttributes(a)) }
	switch e.Kind {
	case resilience.EventRequest:
		t.recordRequest(e)
	case resilience.EventRetry:
		addEvent(waitKey.Float64(e.Duration.Seconds()))
		attributes := append(errorAttributes(e.StatusCode, e.Err), t.source, operationKey.String(e.Operation))
		t.retries.Add(e.Context, 1, metric.WithAttributes(attributes...))
	case resilience.EventPause:
		addEvent(waitKey.Float64(e.Duration.Seconds()))
		t.pauses.Add(e.Context, 1, metric.WithAttributes(t.source))
	case resilience.EventLimit:
		addEvent(limitKey.Int(e.Limit))
	case resilience.EventBreaker:
		state := breakerKey.String(string(e.Breaker))
		addEvent(state)
		t.breakerChanges.Add(e.Context, 1, metric.WithAttributes(t.source, state))
	}
}

// recordRequest makes the span of a request that has just ended.
func (t *Telemetry) recordRequest(e resilience.Event) {
	ended := time.Now()
	method, name := methodAttribute(e.Method)
	attributes := []attribute.KeyValue{t.source, method}
	var spanOnly []attribute.KeyValue
	if name != e.Method {
		spanOnly = append(spanOnly, semconv.HTTPRequestMethodOriginal(e.Method))
	}
	resends := e.Attempt - 1
	// A token request may run in a call's context, but is not one of that call's requests.
	if c, ok := e.Context.Value(callKey{t}).(*call); ok && c.op.Name == e.Operation {
		name, resends = name+" "+c.op.Path, int(c.requests.Add(1))-1
		attributes = append(append(attributes, semconv.URLTemplate(c.op.Path)), serverAttributes(&c.origin)...)
	}
	if resends > 0 {
		spanOnly = append(spanOnly, semconv.HTTPRequestResendCount(resends))
	}
	if e.StatusCode != 0 {
		attributes = append(attributes, semconv.HTTPResponseStatusCode(e.StatusCode))
	}
	failure := errorAttributes(e.StatusCode, e.Err)

	ctx, span := t.tracer.Start(e.Context, name, trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(ended.Add(-e.Duration)),
		trace.WithAttributes(attributes...), trace.WithAttributes(spanOnly...))
	markFailure(span, failure)
	span.End(trace.WithTimestamp(ended))
	t.requestDuration.RecordSet(ctx, e.Duration.Seconds(), attribute.NewSet(append(attributes, failure...)...))
}
