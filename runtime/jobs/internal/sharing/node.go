// Package sharing divides the cap and the rate of each source among the nodes of a cluster, and
// passes on the pauses that a source asks for.
//
// The store has one row for each source, with a claim for each node that uses it. A claim is a
// lease on some of the cap's slots and on a part of the rate. A node changes only its own claim. It
// takes only what no other claim holds, and gives up only what it has stopped using, so the claims
// never add up to more than the limits. Requests use the node's share without asking the store.
//
//   - shares.go: the row, and how much each claim is entitled to
//   - sync.go: keeps the node's claim up to date
//   - lease.go: stops the use of a claim before other nodes may drop it
//   - gate.go and slot.go: hand the node's share to the clients in this process
//
// The package imports only store and cluster of this module.
package sharing

import (
	"context"
	"sync"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A Store holds the rows. [store.Store] documents the methods.
type Store interface {
	Shares(ctx context.Context, address string) (string, store.Time, error)
	SwapShares(ctx context.Context, address, old, shares string) (bool, error)
}

// A Node implements [cluster.Node]. It uses the store only for the sources that are being called.
type Node struct {
	store Store
	timing
	// ctx is for the store. It outlasts Stop for long enough to give the shares back.
	ctx    context.Context
	cancel context.CancelFunc
	loops  sync.WaitGroup

	// mu also guards the gates, with their leases and slots.
	mu      sync.Mutex
	gates   map[string]*gate // by address
	stopped bool
}

// timing holds the durations that follow from TakeoverSeconds.
type timing struct {
	// poll is how often a node reads a row. A node that lacks its share reads it more often.
	poll time.Duration
	// turn is how long a node keeps its place when there are too few slots for all.
	turn time.Duration
	// idle is how long a node keeps a claim that it does not use.
	idle time.Duration
	// storeTimeout limits one read and write of a row.
	storeTimeout time.Duration
	// These count from the last renewal of a lease, in this order. The node renews the lease, starts
	// no more requests, and aborts those in flight. Then other nodes may drop its claim.
	renew, stopSending, abort, expire time.Duration
}

func newTiming(takeover time.Duration) timing {
	tenth := takeover / 10
	poll := min(tenth, 250*time.Millisecond)
	return timing{
		poll: poll, turn: 2 * poll, idle: 8 * poll, storeTimeout: 4 * tenth,
		renew: tenth, stopSending: 6 * tenth, abort: 8 * tenth, expire: 9 * tenth,
	}
}

// NewNode returns a node whose shares go to other nodes within takeover if it is lost.
func NewNode(s Store, takeover time.Duration) *Node {
	n := &Node{store: s, timing: newTiming(takeover), gates: map[string]*gate{}}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n
}

// Context returns a context whose calls use the node's shares.
func (n *Node) Context(ctx context.Context) context.Context { return cluster.WithNode(ctx, n) }

// stopTimeout is how long Stop waits for the store. After that, the leases are left to expire.
const stopTimeout = 2 * time.Second

// Stop gives the node's shares back, except for the slots of requests that are still in flight.
// From then on, a client has only its own limits.
func (n *Node) Stop() {
	n.mu.Lock()
	n.stopped = true
	for _, g := range n.gates {
		g.requestSync()
		g.wakeQueue()
	}
	n.mu.Unlock()
	defer n.cancel()
	defer time.AfterFunc(stopTimeout, n.cancel).Stop()
	n.loops.Wait()
}

// Stopped implements [cluster.Node].
func (n *Node) Stopped() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.stopped
}

// Take implements [cluster.Node].
func (n *Node) Take(c *cluster.Client, ready int) (cluster.Slot, cluster.Wait) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stopped {
		return unlimited{}, cluster.Wait{}
	}
	return n.gateOf(c).take(c, ready, time.Now())
}

// Leave implements [cluster.Node].
func (n *Node) Leave(c *cluster.Client) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if g := n.gates[c.Address]; g != nil {
		g.dequeue(c)
		g.wakeClients(time.Now())
	}
}

// Pause implements [cluster.Node].
func (n *Node) Pause(c *cluster.Client, p cluster.Pause) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stopped {
		return
	}
	if g := n.gateOf(c); g.extendPause(p) {
		c.Pause, g.unsavedPause = g.pause, g.pause
		g.requestSync()
	}
}

// Explain implements [cluster.Node].
func (n *Node) Explain(c *cluster.Client) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	reason := "waiting for a share of the limits of " + c.Address
	if g := n.gates[c.Address]; g != nil {
		reason += ": " + g.explain(time.Now())
	}
	return reason
}

func (n *Node) gateOf(c *cluster.Client) *gate {
	g := n.gates[c.Address]
	if g == nil {
		g = newGate(n, c.Address)
		n.gates[c.Address] = g
		n.loops.Go(g.run)
	}
	return g
}
