// Package splunk is an output that sends batches to Splunk's HTTP Event Collector.
//
// Each record becomes one event, unchanged. Delivery is at least once, so every event has the indexed
// fields batch_id and batch_index, which together identify a duplicate. If the token has indexer
// acknowledgement, a batch counts as sent only once Splunk has indexed it.
//
// It imports jobs, source and wire, and the client in generated/splunkhec.
package splunk

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/sturdy/sturdy/generated/splunkhec"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// A Client sends to one collector with one token. It is safe for concurrent use, and
// prints without the token.
type Client struct {
	hec *splunkhec.Client
	cfg Config
	// idleChannel is nil, or a channel on which every request has been acknowledged.
	idleChannel atomic.Pointer[channel]
}

// New checks the configuration and the form of the token. It sends no request, so that
// a connector can start and collect while Splunk is down.
func New(cfg Config, token string, opts ...source.Option) (*Client, error) {
	if err := errors.Join(cfg.check(), checkToken(token)); err != nil {
		return nil, fmt.Errorf("splunk: %w", err)
	}
	hec, err := splunkhec.New(cfg.Connection, append(slices.Clip(opts), splunkhec.WithAPIKey("Splunk "+token))...)
	if err != nil {
		return nil, fmt.Errorf("splunk: %w", err)
	}
	return &Client{hec: hec, cfg: cfg.withDefaults()}, nil
}

// Output returns the client as an output of a connector.
func (c *Client) Output(name string) jobs.Output { return jobs.Output{Name: name, Send: c.send} }

// Source returns the collector's limits and breaker, for [jobs.Connector.Sources].
func (c *Client) Source() *source.Source { return c.hec.Source() }

// CheckToken sends a request without events, and returns nil if the collector accepts the token.
func (c *Client) CheckToken(ctx context.Context) error {
	const noData = 5 // the collector's code, which it gives only after it has checked the token
	_, err := c.hec.SendEvents(ctx, &splunkhec.SendEventsParams{Channel: newChannel().id, Body: []splunkhec.Event{}})
	if reply, _ := source.ErrorBody[splunkhec.Reply](err); reply.Code == noData {
		return nil
	}
	return retryIfNotFromCollector(err)
}

// Close releases the client's connections. Call it after the node has stopped.
func (c *Client) Close() error { return c.hec.Close() }

func (c *Client) send(ctx context.Context, batch jobs.Batch) error {
	// All the requests are built first, so that a bad record is found before anything is sent.
	requests, err := c.cfg.requests(batch)
	if err != nil {
		return jobs.Permanent(err)
	}
	ch := c.idleChannel.Swap(nil)
	if ch == nil {
		ch = newChannel()
	}
	for _, r := range requests {
		reply, err := c.hec.SendEvents(ctx, &splunkhec.SendEventsParams{Channel: ch.id, Body: r.events})
		if err != nil {
			return explainSendError(err, batch.ID, r)
		}
		if err := ch.addPending(reply); err != nil {
			return err
		}
	}
	if err := ch.waitForAcks(ctx, c.hec, c.cfg.ackTimeout()); err != nil {
		return fmt.Errorf("batch %s was received, but is not known to be indexed: %w", batch.ID, retryIfNotFromCollector(err))
	}
	c.idleChannel.Store(ch)
	return nil
}

// explainSendError adds to the error of a request what an operator needs to fix it.
func explainSendError(err error, batch string, r request) error {
	if e, ok := errors.AsType[*source.Error](err); ok && e.StatusCode == http.StatusRequestEntityTooLarge {
		return fmt.Errorf("a request of %d bytes is too large for the collector; set MaxRequestBytes to its limit: %w", r.size, err)
	}
	if reply, _ := source.ErrorBody[splunkhec.Reply](err); reply.InvalidEventNumber != nil {
		return recordError(batch, r.first+int(*reply.InvalidEventNumber), err)
	}
	return retryIfNotFromCollector(err)
}

// retryIfNotFromCollector makes the error of a 2xx response that no collector would send retryable,
// and returns other errors unchanged. Package jobs would treat that response as a successful write,
// but it may come from a gateway that has forwarded nothing.
func retryIfNotFromCollector(err error) error {
	e, ok := errors.AsType[*source.Error](err)
	if !ok || !errors.Is(err, source.ErrUnreadableResult) && !errors.Is(err, source.ErrNotFinished) {
		return err
	}
	detail := fmt.Sprintf("status %d", e.StatusCode)
	// The rest of a DecodeError's message is advice for whoever generates the client.
	if unread, ok := errors.AsType[*wire.DecodeError](err); ok && unread.Relax != "" {
		detail = fmt.Sprintf("%s: %v", unread.Path, unread.Err)
	}
	return fmt.Errorf("%s: the response is not a collector's (%s); check BaseUrl", e.Operation, detail)
}
