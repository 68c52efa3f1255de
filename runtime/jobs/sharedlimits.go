package jobs

import (
	"context"

	"github.com/sturdy/sturdy/runtime/jobs/internal/sharing"
)

// shareLimits returns a context whose calls count against the limits of the whole cluster. River
// passes its values on to every job. leave gives the node's shares back.
func (n *Node) shareLimits(ctx context.Context) (_ context.Context, leave func()) {
	shares := sharing.NewNode(n.store, n.takeoverTimeout)
	for _, source := range n.connector.Sources {
		source.JoinCluster(shares)
	}
	return shares.Context(ctx), shares.Stop
}
