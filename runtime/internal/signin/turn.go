package signin

import (
	"context"
	"errors"
)

func (s *Signer) findAccount() {
	// A login is guarded as a whole, and its 401 is not about the key that it carries.
	if s.within != nil && s.within.stage == Session {
		return
	}
	if a := s.lookUpAccount(); a != s.account {
		s.passTurn()
		s.account = a
	}
}

func (s *Signer) lookUpAccount() *account {
	if len(s.parts) == 1 && s.parts[0].Fetch == nil {
		only := s.parts[0].secret
		a := only.alone.Load()
		if a == nil || a.forgotten.Load() {
			a = s.client.source.account(only.digest)
			only.alone.Store(a)
		}
		return a
	}
	var key digest
	for i := range s.parts {
		if p := &s.parts[i]; p.Fetch == nil {
			key.add(&p.secret.digest)
		} else {
			key.add(&p.grant.digest)
		}
	}
	if key == (digest{}) {
		return nil
	}
	return s.client.source.account(key)
}

// needsTurn is false for a check, which is made in its caller's turn.
func (s *Signer) needsTurn() bool {
	return s.turn == nil && s.call.checks == nil && (!s.call.HealthCheck || s.shake.unpinned())
}

func (s *Signer) await(ctx context.Context) (checkDue bool, err error) {
	a := s.account
	if a == nil || a.isTrusted() && !s.shake.unpinned() {
		s.passTurn()
		return false, nil
	}
	if err = a.refusal(s.path, s.call.HealthCheck); err == nil && s.needsTurn() {
		if err = a.takeTurn(ctx); err == nil {
			s.turn = a
		}
	}
	if err == nil {
		checkDue, err = a.await(ctx, s.path, s.call.HealthCheck)
	}
	if errors.Is(err, ErrRejected) {
		s.dropGuarded()
	}
	if a.isTrusted() {
		s.relax()
	}
	return checkDue, err
}

// dropGuarded has the next call ask again for a grant that may have been corrected.
func (s *Signer) dropGuarded() {
	for _, p := range s.parts {
		if p.grant != nil && p.grant.Guarded {
			p.grant.dropped.Store(true)
		}
	}
}

// tryTurn is for a call that left Prepare while its credentials were trusted.
func (s *Signer) tryTurn() bool {
	if s.needsTurn() {
		select {
		case s.account.turn <- struct{}{}:
			s.turn = s.account
		default:
			return false
		}
	}
	return true
}

// end lets go of all that the call holds of its account.
func (s *Signer) end() {
	_ = s.land(silent, nil) // silence rejects nothing
	s.passTurn()
}

func (s *Signer) land(v verdict, cause error) error {
	if !s.flying {
		return nil
	}
	s.flying = false
	return s.account.land(&s.flight, v, cause)
}

func (s *Signer) passTurn() {
	if s.turn != nil {
		<-s.turn.turn
		s.turn = nil
		s.shake.interrupt()
	}
}

// relax passes the turn on, unless that is all that keeps handshakes apart.
func (s *Signer) relax() {
	if !s.shake.unpinned() {
		s.passTurn()
	}
}
