package signin

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// Answered tells the account and the leases what became of a request.
func (s *Signer) Answered(response *http.Response, class resilience.Class, err error) (resend bool) {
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
	v, cause := s.judge(response, class, err)
	if response != nil {
		var doubts bool
		if resend, doubts = s.renews(response, class.Status); resend && !doubts && v == unauthorized {
			v = silent
		}
	}
	if jar, ok := s.call.Jar.(*Jar); ok && class.Status == http.StatusUnauthorized && !resend {
		jar.empty()
	}
	// The new grant then serves the next call.
	resend = resend && (!class.Inferred || s.call.Idempotent || resilience.Idempotent(s.flight.request.Method))
	if s.err = s.land(v, cause); s.err != nil {
		s.dropGuarded()
	}
	s.relax()
	return resend && s.err == nil
}

func (s *Signer) judge(response *http.Response, class resilience.Class, err error) (verdict, error) {
	certified, others, password := false, false, false
	for i := range s.parts {
		p := &s.parts[i]
		certifies := p.Certificate != nil
		certified, others = certified || certifies, others || !certifies && (p.Fetch == nil || p.grant.Guarded)
		password = password || !certifies && p.Fetch == nil && p.secret.User != ""
	}
	switch {
	case certified && errors.Is(err, resilience.ErrCertificateRefused):
		return refused, err
	case response == nil:
		return silent, nil
	case class.Inferred && !password:
		// An HTML page may as well announce maintenance. Only an account that can be
		// locked is worth a rest on a guess.
		return silent, nil
	case class.Status == http.StatusUnauthorized && (others || len(s.parts) == 1):
		return unauthorized, cmp.Or(class.Reason, errUnauthorized)
	case s.call.Confirms && err == nil && proves(class.Status) && (!s.call.AcceptsHTML || !isHTML(response)):
		return accepted, nil
	}
	return silent, nil
}

func isHTML(response *http.Response) bool {
	return strings.Contains(strings.ToLower(response.Header.Get("Content-Type")), "html") && response.Header["Content-Disposition"] == nil
}

// renews reports whether the answer calls for a new grant, and whether it still
// counts against the account.
func (s *Signer) renews(response *http.Response, status int) (resend, counts bool) {
	for i := range s.parts {
		p, lapsed := &s.parts[i], false
		switch {
		case p.grant == nil:
		case p.Lapsed != nil:
			if lapsed = p.Lapsed(response) && !p.renewed; lapsed {
				p.grant.dropped.Store(true)
			}
		case status == http.StatusUnauthorized:
			if s.call.checks != nil && !p.renewed {
				p.grant.dropped.Store(true) // a lapsed token must not pass for a wrong key beside it
			}
			lapsed = p.lease.unauthorized(p.grant, p.renewed)
			counts = counts || p.grant.Guarded
		case s.call.Confirms && status < http.StatusInternalServerError:
			p.grant.accepted.Store(true)
		}
		p.renewed, resend = p.renewed || lapsed, resend || lapsed
	}
	return resend, counts
}
