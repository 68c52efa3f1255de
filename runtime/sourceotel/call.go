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

// call is what the events of a call's requests do not say.
type call struct {
	op     *source.Operation
	origin url.URL
	// requests counts redirects too, unlike an event's attempt.
	requests atomic.Int64
}

// callKey finds the call of one Telemetry in a context.
type callKey struct{ *Telemetry }

// beginCall starts a span of the internal kind. The conventions keep the client kind
// for each request that is sent.
func (t *Telemetry) beginCall(c source.HookedCall) (context.Context, func(error)) {
	began, attributes := time.Now(), []attribute.KeyValue{t.source, operationKey.String(c.Operation.Name)}
	ctx, span := t.tracer.Start(c.Request.Context(), c.Client+"."+c.Operation.Name, trace.WithAttributes(attributes...))
	if t.propagator != nil && !c.CrossOrigin {
		t.propagator.Inject(ctx, propagation.HeaderCarrier(c.Request.Header))
	}
	ctx = context.WithValue(ctx, callKey{t}, &call{op: c.Operation, origin: url.URL{Scheme: c.Request.URL.Scheme, Host: c.Request.URL.Host}})
	return ctx, func(err error) {
		failure := errorAttributes(statusOf(err), err)
		markFailure(span, failure)
		span.End()
		t.callDuration.Record(ctx, time.Since(began).Seconds(), metric.WithAttributes(append(attributes, failure...)...))
	}
}
