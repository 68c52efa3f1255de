package jobs

import (
	"context"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// RevokeSession tells every node that a session has ended. The store remembers that for the given
// time. Only package console calls it.
func (n *Node) RevokeSession(ctx context.Context, id string, remember time.Duration) error {
	return n.store.Update(ctx, func(t *store.Tx) error {
		t.RevokeSession(id, t.Now.Add(remember))
		return nil
	})
}

// SessionRevoked reports whether any node has revoked a session. Only package console calls it.
func (n *Node) SessionRevoked(ctx context.Context, id string) (revoked bool, err error) {
	err = n.store.View(ctx, func(t *store.Tx) { revoked = t.SessionRevoked(id) })
	return revoked, err
}
