// Package metrics reports a connector's health and jobs through OpenTelemetry, and serves all its
// metrics to Prometheus. No metric has a key of a keyed input as an attribute.
package metrics

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/sturdy/sturdy/runtime/connector/internal/health"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// Metrics are those of one connector.
type Metrics struct {
	*sdk.MeterProvider
	http.Handler
}

// New returns metrics that so far cover only the Go runtime and the process.
func New(connector string) (*Metrics, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reader, err := exporter.New(exporter.WithRegisterer(registry), exporter.WithoutScopeInfo())
	if err != nil {
		return nil, err
	}
	// The SDK's default limit would merge the series of a connector with thousands of inputs.
	provider := sdk.NewMeterProvider(sdk.WithReader(reader), sdk.WithCardinalityLimit(0),
		sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", connector))))
	const maxScrapesAtOnce = 4
	return &Metrics{provider, promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapesAtOnce})}, nil
}

// A figure is one metric of an input, an output or the whole connector.
type figure[S any] struct {
	name, unit, help string
	value            func(S) float64
}

var connectorFigures = []figure[health.Report]{
	{"sturdy.ready", "", "1 if the connector is ready.", func(r health.Report) float64 { return oneIf(len(r.Problems) == 0) }},
	{"sturdy.store.up", "", "1 if the job store works.", func(r health.Report) float64 { return oneIf(r.StoreWorks()) }},
	{"sturdy.store.full", "", "1 while inputs are paused for lack of room.", func(r health.Report) float64 { return oneIf(r.InputsPaused != "") }},
}

var inputFigures = []figure[jobs.InputStatus]{
	{"sturdy.input.lag", "s", "The age of the checkpoint, or of the last success.", func(s jobs.InputStatus) float64 { return s.Lag.Seconds() }},
	{"sturdy.input.overdue", "s", "How long ago the earliest unfinished run was due.", func(s jobs.InputStatus) float64 { return s.Overdue.Seconds() }},
	{"sturdy.input.last_success.timestamp", "s", "When the last successful job began, or 0.", func(s jobs.InputStatus) float64 { return unix(s.LastSuccess) }},
	{"sturdy.input.parked.jobs", "", "Jobs that wait for a retry.", func(s jobs.InputStatus) float64 { return float64(s.Parked) }},
	{"sturdy.input.given_up", "", "1 until a job that was given up is made up for.", func(s jobs.InputStatus) float64 { return oneIf(s.State == jobs.StateFailed) }},
}

var outputFigures = []figure[jobs.OutputStatus]{
	{"sturdy.output.lag", "s", "How long the oldest pending batch has waited.", func(s jobs.OutputStatus) float64 { return s.Lag.Seconds() }},
	{"sturdy.output.last_success.timestamp", "s", "When the last successful send began, or 0.", func(s jobs.OutputStatus) float64 { return unix(s.LastSuccess) }},
	{"sturdy.output.backlog.records", "", "Records that wait to be sent.", func(s jobs.OutputStatus) float64 { return float64(s.Pending.Records) }},
	{"sturdy.output.backlog.growing", "", "1 while the output cannot keep up.", func(s jobs.OutputStatus) float64 { return oneIf(!s.BacklogGrowingSince.IsZero()) }},
	{"sturdy.output.given_up.records", "", "Records in the batches that were given up.", func(s jobs.OutputStatus) float64 { return float64(s.Failed.Records) }},
}

var keyStates = []jobs.KeyState{jobs.KeyFailed, jobs.KeyParked, jobs.KeyCollecting, jobs.KeyIdle, jobs.KeyRemoved}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func unix(t time.Time) float64 { return float64(max(t.UnixMilli(), 0)) / 1000 }

// instruments creates observable instruments, and gathers them and their errors.
type instruments struct {
	meter metric.Meter
	all   []metric.Observable
	errs  []error
}

func (i *instruments) gauge(name, unit, help string) metric.Float64Observable {
	gauge, err := i.meter.Float64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(help))
	i.all, i.errs = append(i.all, gauge), append(i.errs, err)
	return gauge
}

func (i *instruments) counter(name, help string) metric.Float64Observable {
	counter, err := i.meter.Float64ObservableCounter(name, metric.WithDescription(help))
	i.all, i.errs = append(i.all, counter), append(i.errs, err)
	return counter
}

// gauges returns a function that observes each of the figures.
func gauges[S any](i *instruments, figures []figure[S]) func(metric.Observer, S, ...metric.ObserveOption) {
	var all []metric.Float64Observable
	for _, f := range figures {
		all = append(all, i.gauge(f.name, f.unit, f.help))
	}
	return func(o metric.Observer, status S, attributes ...metric.ObserveOption) {
		for n, f := range figures {
			o.ObserveFloat64(all[n], f.value(status), attributes...)
		}
	}
}

func named(key, name string) metric.ObserveOption {
	return metric.WithAttributes(attribute.String(key, name))
}

// Watch adds the metrics of the reports, which are read at each scrape.
func (m *Metrics) Watch(report func(context.Context) health.Report) error {
	i := &instruments{meter: m.Meter("github.com/sturdy/sturdy/runtime/connector")}
	observeConnector, observeInput, observeOutput := gauges(i, connectorFigures), gauges(i, inputFigures), gauges(i, outputFigures)
	up, keys := i.gauge("sturdy.source.up", "", "1 if the source's health check succeeds."), i.gauge("sturdy.input.keys", "", "Keys in each state.")
	late := i.counter("sturdy.input.late.records", "Records that only the second read of their range found.")
	changed := i.counter("sturdy.input.changed.records", "Records that had changed at the second read of their range.")
	_, err := i.meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		r := report(ctx)
		observeConnector(o, r)
		for name, isUp := range r.SourceUp {
			o.ObserveFloat64(up, oneIf(isUp), named("sturdy.source", name))
		}
		for _, in := range r.Inputs {
			input := named("sturdy.input", in.Name)
			observeInput(o, in, input)
			o.ObserveFloat64(late, float64(in.Late), input)
			o.ObserveFloat64(changed, float64(in.Changed), input)
			for _, state := range keyStates {
				if in.Keys != nil {
					o.ObserveFloat64(keys, float64(in.Keys[state]), input, named("sturdy.key.state", string(state)))
				}
			}
		}
		for _, out := range r.Outputs {
			observeOutput(o, out, named("sturdy.output", out.Name))
		}
		return nil
	}, i.all...)
	return errors.Join(append(i.errs, err)...)
}
