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
		return ownFetch && p.Stage >= s.within.stage || p.Stage == WriteToken && reads(req.Method) || s.call.CallerHeader[p.Header] != nil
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
		signed.HTTP1 = signed.HTTP1 || p.HTTP1
		for f := range p.fields {
			f.set(signed.Request)
		}
		if p.grant == nil {
			continue
		}
		s.flight.granted = s.flight.granted || p.Lapsed == nil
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
