package signin

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// expiryMargin allows for the way to the source. It is the one that x/oauth2 uses,
	// so a token source that caches has a new token by the time it is asked.
	expiryMargin = 10 * time.Second
	// A grant that has never been accepted is not replaced while it is this young.
	infancy = time.Minute
	// futileRenewals is how many renewals that did not cure a 401 are allowed at
	// once. One more is earned each infancy.
	futileRenewals = 3
	// A failed fetch is not repeated for a time that doubles between these two.
	firstHold, longestHold = time.Second, 30 * time.Second
)

// A grant is a [Grant] in use.
type grant struct {
	Grant
	owner       digest // of the credentials that it was fetched with
	digest      digest // its own, if it is Guarded
	born, stale time.Time

	used, accepted, dropped atomic.Bool
}

func newGrant(g Grant, owner digest) *grant {
	now := time.Now()
	made := &grant{Grant: g, owner: owner, born: now}
	if !g.Expires.IsZero() {
		// A server whose clock is behind may issue what seems to have expired.
		life := max(g.Expires.Sub(now), 2*time.Second)
		made.stale = now.Add(life - min(expiryMargin, life/2))
	}
	if g.Guarded {
		made.digest = digestOf(g.Fields[0].name, g.Fields[0].value)
	}
	return made
}

// A lease holds a client's grant, and renews it once for all who wait.
type lease struct {
	grant atomic.Pointer[grant]

	mu       sync.Mutex
	renewal  *renewal // the latest, under way or not
	hold     time.Duration
	futility *rate.Limiter
}

type renewal struct {
	owner digest
	done  chan struct{}
	// Set under the lease's mutex when it is over.
	over      bool
	grant     *grant
	err       error
	heldUntil time.Time
}

// valid returns the grant if it can be sent now.
func (l *lease) valid(owner *digest) *grant {
	g := l.grant.Load()
	if g == nil || g.owner != *owner || g.dropped.Load() || !g.stale.IsZero() && !time.Now().Before(g.stale) {
		return nil
	}
	return g
}

// renew returns a grant that is valid or new. The fetch has a goroutine of its own,
// so that the others do not lose it, nor the account its verdict, when the caller
// who started it gives up.
func (l *lease) renew(ctx context.Context, owner digest, fetch func() (Grant, error)) (*grant, error) {
	for {
		l.mu.Lock()
		if g := l.valid(&owner); g != nil {
			l.mu.Unlock()
			return g, nil
		}
		r := l.renewal
		leads := r == nil || r.over && (r.owner != owner || !time.Now().Before(r.heldUntil))
		if leads {
			r = &renewal{owner: owner, done: make(chan struct{})}
			l.renewal = r
			go l.run(r, fetch)
		}
		l.mu.Unlock()

		select {
		case <-r.done:
		case <-ctx.Done():
			return nil, waitError(ctx)
		}
		if leads {
			return r.grant, r.err
		} else if r.owner == owner {
			return r.grant, secondHand(r.err)
		}
	}
}

func (l *lease) run(r *renewal, fetch func() (Grant, error)) {
	g, err := fetch()
	l.mu.Lock()
	defer l.mu.Unlock()
	defer close(r.done)
	r.over, r.err = true, err
	switch {
	case err == nil:
		r.grant, l.hold = newGrant(g, r.owner), 0
		l.grant.Store(r.grant)
	case !errors.Is(err, ErrRejected):
		l.hold = min(max(2*l.hold, firstHold), longestHold)
		r.heldUntil = time.Now().Add(l.hold)
	}
}

// unauthorized takes a 401 for a request that carried g, and reports whether a new
// grant is worth a try. The 401 may be for a forbidden object, and a run of those
// must not become a run of logins.
func (l *lease) unauthorized(g *grant, renewed bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.futility == nil {
		l.futility = rate.NewLimiter(rate.Every(infancy), futileRenewals)
	}
	switch {
	case renewed:
		l.futility.Allow()
		return false
	case g.dropped.Load() || g != l.grant.Load():
		return true
	case !g.accepted.Load() && time.Since(g.born) < infancy, l.futility.Tokens() < 1:
		return false
	}
	g.dropped.Store(true)
	return true
}
