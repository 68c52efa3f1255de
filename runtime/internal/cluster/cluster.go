// Package cluster is the interface between a client and the node of a cluster that it runs on, by
// which the limits of a source apply to all nodes together. Package jobs/internal/sharing implements
// it, so a client links none of that code. It imports only the standard library.
package cluster

import (
	"context"
	"errors"
	"net/url"
	"sync/atomic"
	"time"
)

// ErrLeaseExpired aborts the requests of a node whose slots are about to go to other nodes.
var ErrLeaseExpired = errors.New("this node could not renew its share of the source's limits in the job store")

// A Node hands out its share of each source's limits. Its methods do not block, and may be called
// with a client's lock held.
type Node interface {
	// Take returns a slot for one request, of the number that the client is ready to send. Without
	// a slot, the client is in the node's queue until it gets one or calls Leave.
	Take(c *Client, ready int) (Slot, Wait)
	// Leave takes the client out of the queue, where it would hold up the clients behind it.
	Leave(c *Client)
	// Pause tells all other clients of the source about a pause.
	Pause(c *Client, p Pause)
	// Explain says why a client in the queue has no slot.
	Explain(c *Client) string
	// Stopped reports whether the node has stopped. Its slots then limit nothing.
	Stopped() bool
}

// Limits are the configured limits of a source.
type Limits struct {
	MaxConcurrent int
	// Interval is the time between two requests, or zero without a rate limit.
	Interval time.Duration `json:",omitzero"`
}

// A Client is one user of a source. Clients with the same Address share their limits.
type Client struct {
	Address string
	Limits
	// Wake is called on a new goroutine when Take or Slot.Awaited may have a new result.
	Wake func()
	// Pause is the last pause that the client has been told of. The Node's lock guards it.
	Pause Pause
}

// A Pause is a wait that a source has asked for.
type Pause struct {
	// Until is capped by MaxPauseMs, and Requested is not.
	Until, Requested time.Time
}

// A Wait says what a client that got no slot has to wait for. If it is zero, Wake will be called.
type Wait struct {
	// Until is when the rate limit allows the next request.
	Until time.Time
	// Pause is returned once to each client, which applies it as it would its own.
	Pause Pause
}

// A Slot lets one request be in flight.
type Slot interface {
	// Watch calls abort with ErrLeaseExpired when the request must end, unless Release comes first.
	// If that is so already, it calls abort before it returns.
	Watch(abort func(error))
	// KeepForStream says that the slot stays in use until a caller has read a stream.
	KeepForStream()
	// Awaited reports whether a request waits while streams hold all of the node's slots.
	Awaited() bool
	Release()
}

type nodeKey struct{}

// WithNode returns a context whose calls count against the limits that n shares.
func WithNode(ctx context.Context, n Node) context.Context {
	return context.WithValue(ctx, nodeKey{}, n)
}

// A Binding connects a source to a node, whatever the context of its calls.
type Binding struct {
	// BaseURL has the source's scheme and host. If it is nil, the first request names the source.
	BaseURL *url.URL
	node    atomic.Pointer[Node]
}

// Bind makes all later calls to the source count against the limits that n shares.
func (b *Binding) Bind(n Node) { b.node.Store(&n) }

// Node returns the node for a call in ctx, or nil.
func (b *Binding) Node(ctx context.Context) Node {
	if n, ok := ctx.Value(nodeKey{}).(Node); ok {
		return n
	}
	if n := b.node.Load(); n != nil {
		return *n
	}
	return nil
}
