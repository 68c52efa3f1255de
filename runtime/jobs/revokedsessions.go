package jobs

import (
	"context"
	"maps"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// revokedSessionsName is the key of the revoked sessions among the saved settings. They are stored as
// a map from a session's ID to the time at which it can be forgotten.
const revokedSessionsName = "revoked-sessions"

// RevokeSession tells every node that a session has ended. The store remembers that for the given
// time. Only package console calls it.
func (n *Node) RevokeSession(ctx context.Context, id string, remember time.Duration) error {
	return n.store.Update(ctx, func(t *store.Tx) error {
		revoked := map[string]store.Time{}
		t.LoadSetting(revokedSessionsName, &revoked)
		maps.DeleteFunc(revoked, func(_ string, until store.Time) bool { return until < t.Now })
		revoked[id] = t.Now.Add(remember)
		t.ReplaceSetting(revokedSessionsName, revoked)
		return nil
	})
}

// SessionRevoked reports whether any node has revoked a session. Only package console calls it.
func (n *Node) SessionRevoked(ctx context.Context, id string) (bool, error) {
	var revoked map[string]store.Time
	err := n.store.View(ctx, func(t *store.Tx) { t.LoadSetting(revokedSessionsName, &revoked) })
	return revoked[id] != 0, err
}
