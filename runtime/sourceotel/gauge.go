package sourceotel

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

type snapshot = resilience.Snapshot

var gauges = []struct {
	name, unit, description string
	read                    func(snapshot) int
}{
	{"sturdy.concurrency.limit", "{request}", "The adaptive limit.", func(s snapshot) int { return s.Limit }},
	{"sturdy.concurrency.active", "{request}", "Data requests and streams in flight.", func(s snapshot) int { return s.InFlight }},
	{"sturdy.concurrency.queued", "{call}", "Calls that wait in the queue.", func(s snapshot) int { return s.Queued }},
	{"sturdy.breaker.open", "1", "1 unless the breaker is closed.", func(s snapshot) int {
		return oneIf(s.Breaker != resilience.BreakerClosed)
	}},
	{"sturdy.paused", "1", "1 while paused or out of quota.", func(s snapshot) int { return oneIf(!s.PausedUntil.IsZero()) }},
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Watch reports a source's limit, queue, breaker and pause, and its use of OptionalFields.
// They are read at each collection. Unregister the result when the source is closed.
func (t *Telemetry) Watch(s *source.Source) (metric.Registration, error) {
	var instruments []metric.Observable
	for _, g := range gauges {
		instrument, err := t.meter.Int64ObservableGauge(g.name, metric.WithUnit(g.unit), metric.WithDescription(g.description))
		if err != nil {
			return nil, err
		}
		instruments = append(instruments, instrument)
	}
	missing, err := t.meter.Int64ObservableCounter("sturdy.fields.missing", metric.WithUnit("{field}"),
		metric.WithDescription("Required fields that were missing or null, and that OptionalFields allows."))
	if err != nil {
		return nil, err
	}
	return t.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for field, count := range s.MissingFields() {
			o.ObserveInt64(missing, int64(count), metric.WithAttributes(t.source, attribute.String("sturdy.field", field)))
		}
		now := s.Snapshot()
		for i, g := range gauges {
			o.ObserveInt64(instruments[i].(metric.Int64Observable), int64(g.read(now)), metric.WithAttributes(t.source))
		}
		return nil
	}, append(instruments, missing)...)
}
