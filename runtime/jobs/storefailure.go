package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
	"github.com/sturdy/sturdy/runtime/jobs/internal/space"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A storeFailure is an error of the store, which [Status.StoreError] shows until it expires.
type storeFailure struct {
	text    string
	expires time.Time
}

func (n *Node) reportStoreFailure(err error) {
	// The failed operation is retried before this expires, and reported again if it fails again.
	n.storeFailure.Store(&storeFailure{n.errorText(err), time.Now().Add(n.takeoverTimeout / 2)})
	n.log.Error("the store failed; trying again", "error", err)
}

// retryStore repeats an operation on the store until it succeeds, ctx ends, or a retry cannot help.
// It never cancels the operation, so a stopping node still gets to store an attempt's outcome.
func (n *Node) retryStore(ctx context.Context, operation func(context.Context) error) error {
	for delay := n.pollInterval(); ; delay = min(2*delay, n.heartbeatInterval()) {
		err := operation(context.WithoutCancel(ctx))
		if err == nil || errors.Is(err, space.ErrFull) || store.IsFatal(err) {
			return err
		}
		n.reportStoreFailure(err)
		if !wait.For(ctx, delay) {
			return fmt.Errorf("the store failed: %w", err)
		}
	}
}

func (n *Node) updateWithRetry(ctx context.Context, change func(*store.Tx) error) error {
	return n.retryStore(ctx, func(context.Context) error { return n.store.UpdateTogether(change) })
}
