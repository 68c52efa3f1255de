package signin

import (
	"errors"
	"net/http"

	"github.com/sturdy/sturdy/runtime/resilience"
)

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
	case s.call.Proves && proves(response.StatusCode) && (s.call.checks != nil || !IsPage(response)):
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
			if s.call.checks != nil && !p.renewed {
				p.grant.dropped.Store(true) // a lapsed token must not pass for a wrong key beside it
			}
			lapsed = p.lease.unauthorized(p.grant, p.renewed)
			counts = counts || p.grant.Guarded
		case s.call.Proves && response.StatusCode < http.StatusInternalServerError:
			p.grant.accepted.Store(true)
		}
		p.renewed, resend = p.renewed || lapsed, resend || lapsed
	}
	return resend, counts
}
