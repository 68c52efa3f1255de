package auth_test

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
	"github.com/sturdy/sturdy/runtime/source"
)

const rightPassword, wrongPassword = "correct-horse", "battery-staple"

var endpoint = auth.TokenEndpoint{URL: "http://login.test/token"}

// An authServer accepts one password in any scheme, and the tokens that it has issued. It
// responds with 401 to every request for a tag whose ID starts with "forbidden".
type authServer struct {
	*authtest.Server
	password      string
	tokenLifetime time.Duration
	publicPath    string // needs no credentials
	// intercept runs first. If it returns a status, that is the response.
	intercept authtest.Handler

	failedLogins int
	tokens       map[string]time.Time // with their expiry
	issued       int
}

func newAuthServer(t *testing.T) *authServer {
	s := &authServer{password: rightPassword, tokenLifetime: time.Hour, tokens: map[string]time.Time{}}
	s.Server = authtest.NewServer(t, s.handle)
	return s
}

func credentialsOf(r *authtest.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if cookie, err := r.Cookie("key"); err == nil {
		return cookie.Value
	}
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	return cmp.Or(bearer, r.Header.Get("X-Key"), r.FormValue("key"), r.FormValue("client_secret"))
}

func (s *authServer) handle(r *authtest.Request, header http.Header) (int, string) {
	if s.intercept != nil {
		if status, body := s.intercept(r, header); status != 0 {
			return status, body
		}
	}
	path, given := r.URL.Path, credentialsOf(r)
	if path == "/login" {
		given = r.BodyText
	}
	expires, isToken := s.tokens[given]
	switch {
	case path == s.publicPath:
		return http.StatusOK, ""
	case given == "", isToken && !r.At.Before(expires):
		return http.StatusUnauthorized, ""
	case !isToken && given != s.password:
		s.failedLogins++
		return http.StatusUnauthorized, fmt.Sprintf(`{"error": "invalid_client", "error_description": "%s is wrong"}`, given)
	case strings.HasPrefix(path, "/tags/forbidden"):
		return http.StatusUnauthorized, ""
	case path != "/login" && path != "/token":
		return http.StatusOK, ""
	}
	s.issued++
	token := fmt.Sprint("issued-token-", s.issued)
	if s.tokens[token] = r.At.Add(s.tokenLifetime); path == "/login" {
		return http.StatusOK, `"` + token + `"`
	}
	seconds := s.tokenLifetime.Seconds()
	return http.StatusOK, fmt.Sprintf(`{"access_token": %q, "token_type": "bearer", "expires_in": %.0f}`, token, seconds)
}

func (s *authServer) revokeTokens() {
	s.WithLock(func() {
		for token := range s.tokens {
			s.tokens[token] = time.Time{}
		}
	})
}

// failNext makes the server respond to the next requests for path with the given statuses.
func (s *authServer) failNext(path string, statuses ...int) {
	s.WithLock(func() {
		s.intercept = func(r *authtest.Request, _ http.Header) (status int, _ string) {
			if r.URL.Path == path && len(statuses) > 0 {
				status, statuses = statuses[0], statuses[1:]
			}
			return status, ""
		}
	})
}

func (s *authServer) wantFailedLogins(count int) {
	s.T.Helper()
	s.WithLock(func() {
		if s.failedLogins != count {
			s.T.Errorf("%s: %d failed logins, want %d", s.T.Name(), s.failedLogins, count)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRejected(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, auth.ErrRejected) {
		t.Fatalf("got %v, want ErrRejected", err)
	}
}

// wantStatus checks that a call failed with status, and that the credentials were not rejected.
func wantStatus(t *testing.T, err error, status int) {
	t.Helper()
	if e, ok := errors.AsType[*source.Error](err); !ok || e.StatusCode != status || errors.Is(err, auth.ErrRejected) {
		t.Fatalf("got %v, want a plain %d", err, status)
	}
}
