package resilience

import (
	"cmp"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
)

// WithClusterBinding says how a cluster knows the source. Only package source calls it.
func WithClusterBinding(b *cluster.Binding) Option {
	return func(o *options) { o.binding = b }
}

// acquire waits until a request may be sent. From the first call that runs on a node of a cluster,
// that also takes a share of the cluster's limits.
func (c *call) acquire(x *exchange) *admission.Refusal {
	if node := c.t.binding.Node(c.ctx); node != nil && !c.HealthCheck {
		c.t.admission.Join(node, func() string { return string(originOf(cmp.Or(c.t.binding.BaseURL, c.req.URL))) })
		c.monitor.waitBegan(c)
		defer c.monitor.waitEnded(c)
	}
	return c.t.admission.Acquire(c.ctx, &x.ticket)
}
