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
	// expiryMargin is how long before its expiry a token is renewed. x/oauth2 uses the same
	// margin, so a token source that caches has a new token by the time it is asked.
	expiryMargin = 10 * time.Second
	// minTokenAge is how old a token that was never accepted must be before a 401 replaces it.
	minTokenAge = time.Minute
	// maxUselessRenewals is the burst of renewals that may fail to fix a 401. After that, one
	// is allowed per minTokenAge.
	maxUselessRenewals = 3
	// The delay after a failed fetch doubles from minBackoff to maxBackoff.
	minBackoff, maxBackoff = time.Second, 30 * time.Second
)

// A cachedToken is a [Token] with the record of its use.
type cachedToken struct {
	Token
	owner              digest // of the credentials with which it was fetched
	digest             digest // of the token itself if it is Static, and otherwise zero
	fetchedAt, renewAt time.Time

	used, accepted, discarded atomic.Bool
}

func newCachedToken(token Token, owner digest) *cachedToken {
	t := &cachedToken{Token: token, owner: owner, fetchedAt: time.Now()}
	if !t.Expires.IsZero() {
		// A server whose clock is behind may issue a token that seems to have expired.
		lifetime := max(t.Expires.Sub(t.fetchedAt), 2*time.Second)
		t.renewAt = t.fetchedAt.Add(lifetime - min(expiryMargin, lifetime/2))
	}
	if t.Static {
		t.digest = digestOf(t.Fields[0].name, t.Fields[0].value)
	}
	return t
}

// A tokenCache holds a scheme's token, and renews it once for all the calls that wait.
type tokenCache struct {
	latest         atomic.Pointer[cachedToken]
	renewalLimiter *rate.Limiter // counts the renewals that did not fix a 401

	mu      sync.Mutex
	renewal *renewal // the latest, whether finished or not
	backoff time.Duration
}

type renewal struct {
	owner digest
	done  chan struct{}
	// The rest is set under the cache's mutex when the fetch returns.
	finished bool
	token    *cachedToken
	err      error
	retryAt  time.Time // until then, calls get err without another fetch
}

// valid returns the cached token if it belongs to owner and can be sent now, or else nil.
func (c *tokenCache) valid(owner digest) *cachedToken {
	t := c.latest.Load()
	if t == nil || t.owner != owner || t.discarded.Load() || !t.renewAt.IsZero() && !time.Now().Before(t.renewAt) {
		return nil
	}
	return t
}

// renew returns a valid or newly fetched token. The fetch runs on its own goroutine, so that its
// result still reaches the other calls and the account if the call that started it is canceled.
func (c *tokenCache) renew(ctx context.Context, owner digest, fetch func() (Token, error)) (*cachedToken, error) {
	for {
		c.mu.Lock()
		if t := c.valid(owner); t != nil {
			c.mu.Unlock()
			return t, nil
		}
		r := c.renewal
		start := r == nil || r.finished && (r.owner != owner || !time.Now().Before(r.retryAt))
		if start {
			r = &renewal{owner: owner, done: make(chan struct{})}
			c.renewal = r
			go c.run(r, fetch)
		}
		c.mu.Unlock()

		select {
		case <-r.done:
		case <-ctx.Done():
			return nil, waitError(ctx)
		}
		if start {
			return r.token, r.err
		} else if r.owner == owner {
			return r.token, withAttempted(r.err, false)
		}
	}
}

func (c *tokenCache) run(r *renewal, fetch func() (Token, error)) {
	token, err := fetch()
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(r.done)
	r.finished, r.err = true, err
	switch {
	case err == nil:
		r.token, c.backoff = newCachedToken(token, r.owner), 0
		c.latest.Store(r.token)
	case !errors.Is(err, ErrRejected):
		c.backoff = min(max(2*c.backoff, minBackoff), maxBackoff)
		r.retryAt = time.Now().Add(c.backoff)
	}
}

// handleUnauthorized reports whether a request that got a 401 with t should be resent with a new
// token. The 401 may be for a forbidden object, and many of those must not cause as many logins.
func (c *tokenCache) handleUnauthorized(t *cachedToken, alreadyRenewed bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case alreadyRenewed:
		c.renewalLimiter.Allow()
		return false
	case t.discarded.Load() || t != c.latest.Load():
		return true
	case !t.accepted.Load() && time.Since(t.fetchedAt) < minTokenAge, c.renewalLimiter.Tokens() < 1:
		return false
	}
	t.discarded.Store(true)
	return true
}
