// Package sourceotel reports a client's work to OpenTelemetry: a span for each call, a child span
// for each request, and metrics. Requests follow the HTTP semantic conventions.
//
// It never reports a credential or a parameter's value, so it omits url.full and error messages. It
// imports source, resilience, wire and the OpenTelemetry API. No other runtime package imports it.
package sourceotel

import (
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/semconv/v1.45.0/httpconv"
	"go.opentelemetry.io/otel/trace"

	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

const scope = "github.com/sturdy/sturdy/runtime/sourceotel"

// Config says where telemetry goes. Its zero value uses the global providers.
type Config struct {
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	// Propagator, if set, sends the trace context to the source with each request. The global
	// propagator is never used, because a source is usually someone else's system.
	Propagator propagation.TextMapPropagator
}

// Telemetry reports on one source. It is safe for concurrent use.
type Telemetry struct {
	source     attribute.KeyValue
	tracer     trace.Tracer
	meter      metric.Meter
	propagator propagation.TextMapPropagator

	requestDuration                 httpconv.ClientRequestDuration
	callDuration                    metric.Float64Histogram
	retries, pauses, breakerChanges metric.Int64Counter
}

// callBounds go higher than the buckets for requests, because a call may wait out several pauses.
var callBounds = []float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600}

// New returns the telemetry for one source. The name, such as "historian", becomes the attribute
// sturdy.source of every span and metric.
func New(name string, cfg Config) (*Telemetry, error) {
	if cfg.TracerProvider == nil {
		cfg.TracerProvider = otel.GetTracerProvider()
	}
	if cfg.MeterProvider == nil {
		cfg.MeterProvider = otel.GetMeterProvider()
	}
	m := cfg.MeterProvider.Meter(scope, metric.WithSchemaURL(semconv.SchemaURL))
	t := &Telemetry{
		source: sourceKey.String(name), meter: m, propagator: cfg.Propagator,
		tracer: cfg.TracerProvider.Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL)),
	}
	var errs [5]error
	t.requestDuration, errs[0] = httpconv.NewClientRequestDuration(m)
	t.callDuration, errs[1] = m.Float64Histogram("sturdy.call.duration", metric.WithUnit("s"),
		metric.WithDescription("Duration of calls, with their waits and retries."), metric.WithExplicitBucketBoundaries(callBounds...))
	t.retries, errs[2] = m.Int64Counter("sturdy.retries", metric.WithUnit("{retry}"),
		metric.WithDescription("Back-offs before a retry."))
	t.pauses, errs[3] = m.Int64Counter("sturdy.pauses", metric.WithUnit("{pause}"),
		metric.WithDescription("Pauses that the source began or lengthened."))
	t.breakerChanges, errs[4] = m.Int64Counter("sturdy.breaker.changes", metric.WithUnit("{change}"),
		metric.WithDescription("Changes of the breaker, by new state."))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return t, nil
}

// Option turns on reporting for a client. For clients that share a source, pass it to [source.Open].
func (t *Telemetry) Option() source.Option {
	return source.Hook{Begin: t.beginCall, Network: []resilience.Option{resilience.WithObserver(t.observe)}}
}
