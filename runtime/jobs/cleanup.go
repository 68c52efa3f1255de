package jobs

import (
	"context"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
)

// runCleanup deletes the batches that are no longer needed and gives their space back, until ctx ends.
func (n *Node) runCleanup(ctx context.Context) {
	for ctx.Err() == nil {
		more, err := n.store.DeleteUnusedBatches(ctx)
		if more {
			continue
		}
		if err == nil {
			err = n.space.Shrink(ctx)
		}
		if err != nil && ctx.Err() == nil {
			n.log.Error("the store failed to free the space of old batches; trying again later", "error", err)
		}
		select {
		case <-n.cleanupRequests:
			wait.For(ctx, n.pollInterval())
		case <-time.After(n.takeoverTimeout):
		case <-ctx.Done():
		}
	}
}

func (n *Node) requestCleanup() {
	select {
	case n.cleanupRequests <- struct{}{}:
	default:
	}
}
