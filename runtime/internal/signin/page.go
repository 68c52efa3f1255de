package signin

import (
	"errors"
	"net/http"
	"strings"
	"time"
)

// IsPage reports whether an answer claims to be a web page. It may be the form that
// asks for credentials, so it proves them only once its body has been looked at.
func IsPage(response *http.Response) bool {
	const html = "text/html"
	media := response.Header["Content-Type"]
	return len(media) > 0 && len(media[0]) >= len(html) && strings.EqualFold(media[0][:len(html)], html) && response.Header["Content-Disposition"] == nil
}

// Served takes the news that the call's page held what was asked for.
func (s *Signer) Served() {
	if a := s.account; a != nil && s.call.Proves {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.accept(&s.flight, a.evidence(s.call.Operation))
	}
}

// TurnedAway takes the news that the call's page was a sign-in form, which counts as
// a 401. It returns the call's error, and when to try again if that is a rejection.
func (s *Signer) TurnedAway(cause error) (time.Time, error) {
	if s.account == nil {
		return time.Time{}, cause
	}
	s.account.mu.Lock()
	defer s.account.mu.Unlock()
	if r, ok := errors.AsType[*Rejection](s.account.strike(&s.flight, unauthorized, cause)); ok {
		return r.RetryAt, r
	}
	return time.Time{}, cause
}
