package signin

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience"
)

const (
	// shelfLife is how long a supplier's answer serves a request that waits.
	shelfLife = 100 * time.Millisecond
	// maxWasted grants may expire unused while a call waits, as during a pause.
	maxWasted = 5
)

// A Signer signs the requests of one call. It implements [resilience.Signer].
type Signer struct {
	client *Client
	call   Call
	within *fetching // if a fetch makes the call
	parts  []part
	few    [1]part

	ctx      context.Context
	path     string
	supplied time.Time // zero if no part has a supplier
	// account is that of all the credentials that travel with the request, since a
	// 401 does not say which of them is wrong. It is nil if there are none to guard.
	account *account
	key     digest
	turn    *account // whose turn the call holds
	flight  flight
	flying  bool
	shake   *shake // if a part has a Handshake
	wasted  int
	err     error
}

// A part is one scheme's share of a call.
type part struct {
	*credential
	secret  *secret
	grant   *grant
	renewed bool // the call has had its one new grant
}

func (p *part) fields(yield func(*Field) bool) {
	if p.secret != nil && p.Encode != nil {
		yield(&p.secret.field)
	} else if p.grant != nil {
		for i := range p.grant.Fields {
			if !yield(&p.grant.Fields[i]) {
				return
			}
		}
	}
}

// Do makes the call. It may add to the URL and the headers of req.
func (s *Signer) Do(req *http.Request) (resilience.Result, error) {
	s.ctx, s.path = req.Context(), req.URL.Path
	ownFetch := s.within != nil && s.within.client == s.client
	s.parts = slices.DeleteFunc(s.parts, func(p part) bool {
		return ownFetch && p.Stage >= s.within.stage || p.Stage == WriteToken && reads(req.Method) || s.call.Override[p.Header] != nil
	})
	for i := range s.parts {
		if p := &s.parts[i]; p.Handshake != nil {
			s.shake = newShake(s.client.source.Main(), p)
			req = s.shake.traced(req)
			defer s.shake.end()
		}
	}
	defer s.end()
	call := s.call.Call
	call.Signer = s
	result, err := s.client.source.Main().Do(req, call)
	if err == nil || errors.Is(s.err, ErrRejected) {
		err = s.err
	}
	if err != nil {
		if r, ok := errors.AsType[*Rejection](err); ok {
			result.RetryAt = r.RetryAt
		}
	}
	return result, err
}

func reads(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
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

// Prepare gets the credentials, and waits until they may be sent.
func (s *Signer) Prepare(ctx context.Context) error {
	for s.err == nil {
		if err := s.gather(ctx); err != nil {
			return err
		}
		checkDue, err := s.await(ctx)
		if err != nil || !checkDue || s.call.checks != nil {
			return err
		}
		if err := s.check(ctx); err != nil {
			return err
		}
	}
	return s.err
}

func (s *Signer) gather(ctx context.Context) error {
	if err := s.supply(ctx); err != nil {
		return err
	}
	for i := range s.parts {
		p := &s.parts[i]
		if p.Fetch == nil {
			continue
		}
		owner := s.owner(p)
		if p.grant = p.lease.valid(&owner); p.grant != nil {
			continue
		}
		s.passTurn() // the fetch may need it
		var err error
		if p.grant, err = p.lease.renew(ctx, owner, s.fetcher(ctx, p)); err != nil {
			return err
		}
	}
	s.findAccount()
	return nil
}

func (s *Signer) supply(ctx context.Context) (err error) {
	for i := range s.parts {
		p := &s.parts[i]
		if p.secret, err = p.current(ctx); err != nil {
			return err
		}
		if p.Supply.Get != nil {
			s.supplied = time.Now()
		}
	}
	return nil
}

// owner identifies the credentials that a part's grant is fetched with.
func (s *Signer) owner(p *part) (d digest) {
	if p.Stage != WriteToken {
		return p.secret.digest
	}
	for i := range s.parts {
		d.add(&s.parts[i].secret.digest)
	}
	return d
}

func (s *Signer) findAccount() {
	// A login is guarded as a whole, and its 401 is not about the key that it carries.
	if s.within != nil && s.within.stage == Session {
		return
	}
	var key digest
	for i := range s.parts {
		if p := &s.parts[i]; p.Fetch == nil {
			key.add(&p.secret.digest)
		} else {
			key.add(&p.grant.digest)
		}
	}
	if key == s.key {
		return
	}
	s.passTurn()
	if s.key, s.account = key, nil; key != (digest{}) {
		s.account = s.client.source.account(key)
	}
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

// Sign adds the credentials, unless the wait in the queue has outdated them.
func (s *Signer) Sign(req *http.Request) (signed resilience.Signed, ok bool) {
	if !s.refresh() {
		return signed, false
	}
	sentBefore := s.flight.request != nil
	s.flight.Call = &s.call
	if s.account != nil {
		if s.flying = s.account.board(&s.flight, s.path, s.tryTurn); !s.flying {
			return signed, false
		}
	}
	if signed.Request = req; sentBefore || s.shake != nil {
		signed.Request = req.Clone(req.Context())
	}
	s.flight.request = signed.Request
	if s.err = s.stamp(&signed); s.err != nil {
		s.end()
	}
	return signed, s.err == nil
}

// refresh takes up the latest credentials, and reports whether all are at hand.
func (s *Signer) refresh() bool {
	// The slot is held meanwhile. Giving it up for this would let a slow queue keep
	// the call from ever being sent.
	if !s.supplied.IsZero() && time.Since(s.supplied) > shelfLife {
		if s.err = s.supply(s.ctx); s.err != nil {
			return false
		}
	}
	for i := range s.parts {
		p := &s.parts[i]
		if p.Fetch == nil {
			continue
		}
		owner := s.owner(p)
		if g := p.lease.valid(&owner); g != nil {
			p.grant = g
			continue
		}
		if !p.grant.used.Load() && !p.grant.dropped.Load() {
			if s.wasted++; s.wasted > maxWasted {
				s.err = p.explain(errors.New("each token expires before the limits let a request through"))
			}
		}
		return false
	}
	s.findAccount()
	return true
}

func (s *Signer) stamp(signed *resilience.Signed) error {
	for i := range s.parts {
		p := &s.parts[i]
		for f := range p.fields {
			f.set(signed.Request)
		}
		if p.grant == nil {
			continue
		}
		if p.grant.used.Store(true); p.grant.Mint != nil {
			f, err := p.grant.Mint()
			if err != nil {
				return p.explain(err)
			}
			f.set(signed.Request)
		}
	}
	if s.shake == nil {
		return nil
	}
	return s.shake.sign(signed, s.flight.alone)
}

// Answered tells the account and the leases what became of a request.
func (s *Signer) Answered(response *http.Response, err error) (resend bool) {
	if s.shake != nil {
		var final bool
		if final, resend, s.err = s.shake.answered(response, s.call.Stream); !final {
			_ = s.land(silent, nil) // silence rejects nothing
			if !resend {
				s.relax()
			}
			return resend
		}
	}
	v, cause := s.judge(response, err)
	if response != nil {
		var doubts bool
		if resend, doubts = s.renews(response); resend && !doubts && v == unauthorized {
			v = silent
		}
	}
	if s.err = s.land(v, cause); s.err != nil {
		s.dropGuarded()
	}
	s.relax()
	return resend && s.err == nil
}

func (s *Signer) judge(response *http.Response, err error) (verdict, error) {
	certified, others := false, false
	for i := range s.parts {
		certifies := s.parts[i].Certificate != nil
		certified, others = certified || certifies, others || !certifies && (s.parts[i].Fetch == nil || s.parts[i].grant.Guarded)
	}
	switch {
	case certified && errors.Is(err, resilience.ErrCertificateRefused):
		return refused, err
	case response == nil:
		return silent, nil
	case response.StatusCode == http.StatusUnauthorized && (others || len(s.parts) == 1):
		return unauthorized, errUnauthorized
	case s.call.Proves && proves(response.StatusCode):
		return accepted, nil
	}
	return silent, nil
}

// renews reports whether the answer calls for a new grant, and whether it still
// counts against the account.
func (s *Signer) renews(response *http.Response) (resend, counts bool) {
	for i := range s.parts {
		p, lapsed := &s.parts[i], false
		switch {
		case p.grant == nil:
		case p.Lapsed != nil:
			if lapsed = p.Lapsed(response) && !p.renewed; lapsed {
				p.grant.dropped.Store(true)
			}
		case response.StatusCode == http.StatusUnauthorized:
			lapsed = p.lease.unauthorized(p.grant, p.renewed)
			counts = counts || p.grant.Guarded
		case s.call.Proves && response.StatusCode < http.StatusInternalServerError:
			p.grant.accepted.Store(true)
		}
		p.renewed, resend = p.renewed || lapsed, resend || lapsed
	}
	return resend, counts
}
