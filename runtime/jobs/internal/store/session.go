package store

import "maps"

// revokedSessionsName is the key of the revoked sessions among the saved settings. They are stored as
// a map from a session's ID to the time at which it can be forgotten.
const revokedSessionsName = "revoked-sessions"

// RevokeSession remembers until the given time that a session of the console has ended.
func (t *Tx) RevokeSession(id string, until Time) {
	revoked := map[string]Time{}
	t.LoadSetting(revokedSessionsName, &revoked)
	maps.DeleteFunc(revoked, func(_ string, until Time) bool { return until < t.Now })
	revoked[id] = until
	t.ReplaceSetting(revokedSessionsName, revoked)
}

// SessionRevoked reports whether [Tx.RevokeSession] was called for a session.
func (t *Tx) SessionRevoked(id string) bool {
	var revoked map[string]Time
	t.LoadSetting(revokedSessionsName, &revoked)
	return revoked[id] != 0
}
