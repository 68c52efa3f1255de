package hectest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/ackextension"
	"github.com/open-telemetry/opentelemetry-collector-contrib/receiver/splunkhecreceiver"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/servers"
)

// An event is what the receiver made of one record.
type event struct {
	body                            string
	time                            time.Time
	index, source, sourcetype, host string
	batchID, batchIndex             string
}

// A collector is a running receiver, and the consumer that records what it passes on.
type collector struct {
	url string

	mu       sync.Mutex
	events   []event
	accepted int // requests
	refusals int // requests that are still to be refused
}

// startCollector starts a receiver, which offers acknowledgement unless acks is nil.
func startCollector(t *testing.T, acks *acknowledger) *collector {
	t.Helper()
	factory := splunkhecreceiver.NewFactory()
	cfg := factory.CreateDefaultConfig().(*splunkhecreceiver.Config)
	cfg.ServerConfig.NetAddr.Endpoint = "127.0.0.1:" + servers.FreePorts(t, 1)[0]
	extensions := host{}
	if acks != nil {
		id := component.NewID(ackextension.NewFactory().Type())
		cfg.Ack.Extension, extensions[id] = &id, acks
	}
	c := &collector{url: "http://" + cfg.ServerConfig.NetAddr.Endpoint}
	logs, err := consumer.NewLogs(c.consume)
	expect.NoError(t, err)
	settings := receivertest.NewNopSettings(factory.Type())
	receiver, err := factory.CreateLogs(t.Context(), settings, cfg, logs)
	expect.NoError(t, err)
	// The same receiver serves a pipeline of metrics too, so a record that it takes for a metric is not refused.
	_, err = factory.CreateMetrics(t.Context(), settings, cfg, consumertest.NewNop())
	expect.NoError(t, err)
	start(t, receiver, extensions)
	return c
}

type host map[component.ID]component.Component

func (h host) GetExtensions() map[component.ID]component.Component { return h }

func start(t *testing.T, c component.Component, h host) {
	t.Helper()
	expect.NoError(t, c.Start(t.Context(), h))
	t.Cleanup(func() { expect.NoError(t, c.Shutdown(context.Background())) })
}

func (c *collector) consume(_ context.Context, logs plog.Logs) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refusals > 0 {
		c.refusals--
		return errors.New("the pipeline is full")
	}
	c.accepted++
	for _, resource := range logs.ResourceLogs().All() {
		metadata := resource.Resource().Attributes()
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				c.events = append(c.events, event{
					body: record.Body().AsString(),
					// The receiver reads the time as a float64, which is exact to about a quarter of a microsecond.
					time:  record.Timestamp().AsTime().Round(time.Microsecond),
					index: text(metadata, "com.splunk.index"), source: text(metadata, "com.splunk.source"),
					sourcetype: text(metadata, "com.splunk.sourcetype"), host: text(metadata, "host.name"),
					batchID: text(record.Attributes(), "batch_id"), batchIndex: text(record.Attributes(), "batch_index"),
				})
			}
		}
	}
	return nil
}

func text(attributes pcommon.Map, key string) string {
	if value, ok := attributes.Get(key); ok {
		return value.Str()
	}
	return ""
}

// refuse makes the consumer fail the next n requests.
func (c *collector) refuse(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refusals = n
}

func (c *collector) received() []event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.events)
}

func (c *collector) requests() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.accepted
}

// An acknowledger wraps the ack extension to count its calls. The receiver acknowledges a request
// before it responds, so a test of slow indexing has to hold the acknowledgements back.
type acknowledger struct {
	component.Component
	ackextension.AckExtension
	hold bool

	mu        sync.Mutex
	held      []func()
	queries   int
	confirmed int // acknowledgements that a query has returned
}

func startAcknowledger(t *testing.T) *acknowledger {
	t.Helper()
	factory := ackextension.NewFactory()
	extension, err := factory.Create(t.Context(), extensiontest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig())
	expect.NoError(t, err)
	start(t, extension, nil)
	return &acknowledger{Component: extension, AckExtension: extension.(ackextension.AckExtension)}
}

func (a *acknowledger) Ack(channel string, id uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.hold {
		a.held = append(a.held, func() { a.AckExtension.Ack(channel, id) })
		return
	}
	a.AckExtension.Ack(channel, id)
}

func (a *acknowledger) QueryAcks(channel string, ids []uint64) map[uint64]bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.queries++
	states := a.AckExtension.QueryAcks(channel, ids)
	for _, acknowledged := range states {
		if acknowledged {
			a.confirmed++
		}
	}
	return states
}

// release acknowledges the held requests with these indexes, in the order of their arrival.
func (a *acknowledger) release(indexes ...int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, i := range indexes {
		a.held[i]()
	}
}

func (a *acknowledger) counts() (queries, confirmed int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.queries, a.confirmed
}
