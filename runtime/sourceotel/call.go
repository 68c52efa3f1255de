package sourceotel

import (
	"context"
	"net/url"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/sturdy/sturdy/runtime/source"
)

// A call holds the details that a request's span needs and that a resilience.Event lacks.
type call struct {
	op     *source.Operation
	origin url.URL
	// requests includes redirects, which Event.Attempt does not.
	requests atomic.Int64
}

// callKey is the context key of a call. It differs for each Telemetry.
type callKey struct{ *Telemetry }

// beginCall starts the call's span. Its kind is internal, because the conventions reserve the client
// kind for the individual requests.
func (t *Telemetry) beginCall(c source.HookedCall) (context.Context, func(error)) {
	if c.InBatch { // the batch has the span
		return c.Request.Context(), nil
	}
	began, attributes := time.Now(), []attribute.KeyValue{t.source, operationKey.String(c.Operation.Name)}
	ctx, span := t.tracer.Start(c.Request.Context(), c.Client+"."+c.Operation.Name, trace.WithAttributes(attributes...))
	if t.propagator != nil && !c.CrossOrigin {
		t.propagator.Inject(ctx, propagation.HeaderCarrier(c.Request.Header))
	}
	origin := url.URL{Scheme: c.Request.URL.Scheme, Host: c.Request.URL.Host}
	ctx = context.WithValue(ctx, callKey{t}, &call{op: c.Operation, origin: origin})
	return ctx, func(err error) {
		failure := errorAttributes(statusOf(err), err)
		markFailure(span, failure)
		span.End()
		t.callDuration.Record(ctx, time.Since(began).Seconds(), metric.WithAttributes(append(attributes, failure...)...))
	}
}
