package signin

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// An outcome is what a response says about the credentials.
type outcome uint8

const (
	inconclusive outcome = iota // such as a 404 or 5xx, which may precede any authentication
	accepted
	unauthorized // a 401, which may be about the credentials or about the object
	refused      // a failure that can only be about the credentials
)

// HandleResponse records the result of a request, and reports whether to send it again: with a new
// token, or as the next step of a handshake.
func (s *Signer) HandleResponse(response *http.Response, class resilience.Class, err error) (resend bool) {
	if s.handshake != nil {
		var final bool
		if final, resend, s.err = s.handshake.advance(response, s.call.Stream); !final {
			_ = s.release(inconclusive, nil) // this outcome rejects nothing
			if !resend {
				s.unlockEarly()
			}
			return resend
		}
	}
	result, cause := s.outcomeOf(response, class, err)
	if response != nil {
		// A 401 that an expired token explains does not count against the account.
		var static bool
		if resend, static = s.checkTokens(response, class.Status); resend && !static && result == unauthorized {
			result = inconclusive
		}
	}
	// The cookies may hold an expired session, which some servers keep refusing even when the
	// credentials are valid.
	if jar, ok := s.call.Jar.(*Jar); ok && class.Status == http.StatusUnauthorized && !resend {
		jar.clear()
	}
	if s.err = s.release(result, cause); s.err != nil {
		s.discardStaticTokens()
	}
	s.unlockEarly()
	// If the 401 is only inferred, the source may have carried out a write. It is not resent,
	// and the new token serves the next call.
	safe := !class.Inferred || s.call.Idempotent || resilience.Idempotent(s.attempt.request.Method)
	return resend && safe && s.err == nil
}

func (s *Signer) outcomeOf(response *http.Response, class resilience.Class, err error) (outcome, error) {
	var hasCertificate, hasSecret, hasPassword bool
	for _, scheme := range s.schemes {
		switch {
		case scheme.Certificate != nil:
			hasCertificate = true
		case scheme.Fetch == nil:
			hasSecret, hasPassword = true, hasPassword || scheme.creds.User != ""
		case scheme.token.Static:
			hasSecret = true
		}
	}
	switch {
	case hasCertificate && errors.Is(err, resilience.ErrCertificateRefused):
		return refused, err
	case response == nil:
		return inconclusive, nil
	case class.Inferred && !hasPassword:
		// What looks like a login page may only announce maintenance. Stopping all calls on
		// such a guess is worthwhile only for a password, whose account can be locked.
		return inconclusive, nil
	case class.Status == http.StatusUnauthorized && (hasSecret || len(s.schemes) == 1):
		return unauthorized, cmp.Or(class.Reason, errUnauthorized)
	case s.call.Confirms && err == nil && confirmsCredentials(class.Status) && (!s.call.AcceptsHTML || !isHTMLPage(response)):
		return accepted, nil
	}
	return inconclusive, nil
}

func confirmsCredentials(status int) bool { return status/100 == 2 || status == http.StatusNotModified }

func isHTMLPage(response *http.Response) bool {
	isHTML := strings.Contains(strings.ToLower(response.Header.Get("Content-Type")), "html")
	return isHTML && response.Header["Content-Disposition"] == nil
}

// checkTokens discards the tokens that a response refuses. It reports whether to resend the
// request with new ones, and whether a static token got a 401.
func (s *Signer) checkTokens(response *http.Response, status int) (resend, static bool) {
	for i := range s.schemes {
		scheme, renew := &s.schemes[i], false
		switch {
		case scheme.token == nil:
		case scheme.NeedsNewToken != nil:
			if renew = scheme.NeedsNewToken(response) && !scheme.renewed; renew {
				scheme.token.discarded.Store(true)
			}
		case status == http.StatusUnauthorized:
			// A probe always renews, or an expired token could get a valid API key rejected.
			if s.call.probeFor != nil && !scheme.renewed {
				scheme.token.discarded.Store(true)
			}
			renew = scheme.tokens.handleUnauthorized(scheme.token, scheme.renewed)
			static = static || scheme.token.Static
		case s.call.Confirms && status < http.StatusInternalServerError:
			scheme.token.accepted.Store(true)
		}
		scheme.renewed, resend = scheme.renewed || renew, resend || renew
	}
	return resend, static
}

// discardStaticTokens makes the next call fetch them again, in case they have been corrected.
func (s *Signer) discardStaticTokens() {
	for _, scheme := range s.schemes {
		if scheme.token != nil && scheme.token.Static {
			scheme.token.discarded.Store(true)
		}
	}
}
