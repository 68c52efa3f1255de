package console

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"
)

// endedSessions holds the sessions that this process knows to be signed out, so that they stay out
// while the store is down. The store has those of all nodes.
type endedSessions struct {
	mu    sync.Mutex
	since map[string]time.Time
}

func (e *endedSessions) add(id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.since == nil {
		e.since = map[string]time.Time{}
	}
	maps.DeleteFunc(e.since, func(_ string, since time.Time) bool { return time.Since(since) > sessionLifetime })
	e.since[id] = time.Now()
}

func (e *endedSessions) has(id string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	_, found := e.since[id]
	return found
}

// hasEnded reports whether a session was signed out. If the store cannot say, the request goes on
// without the store, so that an operator is told of the outage but can neither read nor change it.
func (p *passwordAuth) hasEnded(r *http.Request, id string) bool {
	if p.ended.has(id) {
		return true
	}
	req := requestOf(r)
	// Assets hold no data, and the page that reports a hanging store should not wait for them.
	if req == nil || r.Method == http.MethodGet && r.URL.Query().Has("asset") {
		return false
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	var revoked bool
	if revoked, req.sessionCheckErr = req.node.SessionRevoked(ctx, id); revoked {
		p.ended.add(id)
	}
	return revoked
}

func (p *passwordAuth) signOut(w http.ResponseWriter, r *http.Request) {
	p.sessions.end(w)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), storeTimeout)
	defer cancel()
	var problem string
	for _, s := range p.sessions.of(r) {
		p.ended.add(s.id)
		if req := requestOf(r); req != nil {
			if err := req.node.RevokeSession(ctx, s.id, sessionLifetime); err != nil {
				req.log.Error("console: a sign-out could not be stored", "operator", s.operator, "error", err)
				problem = "You are signed out, but the job store failed. A copy of your cookie would still work on other nodes, or after a restart."
			}
		}
	}
	if problem != "" {
		challenge(w, http.StatusServiceUnavailable, signInForm{Problem: problem})
		return
	}
	seeOther(w, pageLocation{page: overviewPage}.link())
}
