package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Credentials that are not trusted go out on one request at a time. The account's callLock lets
// only one call into the transport's queue. Health checks skip that lock, since its holder may
// queue for long, so acquire and release also count the requests in flight.

// drainTimeout is how long after a 401 the next request waits for those already in flight.
const drainTimeout = time.Second

// An attempt is one request that carries an account's credentials.
type attempt struct {
	*Call
	request    *http.Request // as it was signed
	hasToken   bool          // it also carries a token, which may be the cause of a 401
	generation uint64        // the account's generation when it was sent
	exclusive  bool          // no other request may start until it ends
}

func (a *account) lock(ctx context.Context) error {
	select {
	case a.callLock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return waitError(ctx)
	}
}

func waitError(ctx context.Context) error {
	return fmt.Errorf("waiting to authenticate: %w", context.Cause(ctx))
}

// busyLocked reports whether an exclusive request must wait for the requests in flight.
func (a *account) busyLocked() bool {
	return a.exclusive || a.inFlight > 0 && time.Since(a.lastFailure) < drainTimeout
}

// wait blocks until a request for path could be sent, and reports whether a probe must go first.
func (a *account) wait(ctx context.Context, path string, healthCheck bool) (probeDue bool, err error) {
	for {
		a.mu.Lock()
		err, probeDue = a.rejectionLocked(path, healthCheck), a.probeFor != nil
		if err != nil || !a.busyLocked() || a.trustedLocked() {
			a.mu.Unlock()
			return probeDue, err
		}
		if a.released == nil {
			a.released = make(chan struct{})
		}
		released := a.released
		var timeout <-chan time.Time
		if !a.exclusive {
			timeout = time.After(drainTimeout - time.Since(a.lastFailure))
		}
		a.mu.Unlock()

		select {
		case <-released:
		case <-timeout:
		case <-ctx.Done():
			return false, waitError(ctx)
		}
	}
}

// acquire counts a request as in flight, and release must follow. It returns false if the state
// has changed since wait, and the request may no longer be sent.
func (a *account) acquire(at *attempt, path string, tryLock func() bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if at.exclusive = !a.trustedLocked(); at.exclusive {
		probeFirst := a.probeFor != nil && at.probeFor == nil
		if a.busyLocked() || probeFirst || a.rejectionLocked(path, at.HealthCheck) != nil || !tryLock() {
			return false
		}
		a.exclusive = true
	}
	a.inFlight++
	at.generation = a.generation
	return true
}

// release records the outcome of the call's request in flight, if it has one. It returns a
// Rejection if the outcome leaves the credentials rejected.
func (s *Signer) release(result outcome, cause error) error {
	if !s.acquired {
		return nil
	}
	s.acquired = false
	a := s.account
	a.mu.Lock()
	defer a.mu.Unlock()
	a.inFlight--
	a.exclusive = a.exclusive && !s.attempt.exclusive
	if a.released != nil {
		close(a.released)
		a.released = nil
	}
	switch result {
	case accepted:
		a.recordSuccessLocked(&s.attempt)
	case unauthorized, refused:
		return a.recordFailureLocked(&s.attempt, result, cause)
	}
	return nil
}

// selectAccount finds the account of the credentials and static tokens on the request.
func (s *Signer) selectAccount() {
	// guardFetch covers a login as a whole. Its 401 is about the password, not about an API
	// key that the login request also carries.
	if s.fetch != nil && s.fetch.stage == StageSession {
		return
	}
	var key digest
	for _, scheme := range s.schemes {
		if scheme.Fetch == nil {
			key.add(scheme.creds.digest)
		} else {
			key.add(scheme.token.digest)
		}
	}
	var a *account
	if key != (digest{}) {
		a = s.client.source.account(key)
	}
	if a != s.account {
		s.unlock()
		s.account = a
	}
}

// waitForAccount is like [account.wait], but first takes the callLock if the call needs it.
func (s *Signer) waitForAccount(ctx context.Context) (probeDue bool, err error) {
	a := s.account
	if a == nil {
		return false, nil
	}
	trusted, err := a.status(s.path, s.call.HealthCheck)
	if trusted && !s.handshake.sharesConns() {
		s.unlock()
		return false, nil
	}
	if err == nil && s.needsLock() {
		if err = a.lock(ctx); err == nil {
			s.locked = a
		}
	}
	if err == nil {
		probeDue, err = a.wait(ctx, s.path, s.call.HealthCheck)
	}
	if errors.Is(err, ErrRejected) {
		s.discardStaticTokens()
	}
	if trusted, _ = a.status(s.path, s.call.HealthCheck); trusted {
		s.unlockEarly()
	}
	return probeDue, err
}

// needsLock is false for a probe, which runs under the lock of the call that started it.
func (s *Signer) needsLock() bool {
	return s.locked == nil && s.call.probeFor == nil && (!s.call.HealthCheck || s.handshake.sharesConns())
}

// tryLock takes the callLock for a call that queued while its credentials were still trusted.
func (s *Signer) tryLock() bool {
	if s.needsLock() {
		select {
		case s.account.callLock <- struct{}{}:
			s.locked = s.account
		default:
			return false
		}
	}
	return true
}

func (s *Signer) unlock() {
	if s.locked != nil {
		<-s.locked.callLock
		s.locked = nil
		if s.handshake.sharesConns() {
			s.handshake.step = stepUnset // another call may now take the connection
		}
	}
}

// unlockEarly gives up the callLock, unless only that lock keeps the calls' handshakes apart.
func (s *Signer) unlockEarly() {
	if !s.handshake.sharesConns() {
		s.unlock()
	}
}

// end gives up everything that the call holds of its account.
func (s *Signer) end() {
	_ = s.release(inconclusive, nil) // this outcome rejects nothing
	s.unlock()
}
