package auth_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
)

func TestNoSecretOfAnySchemeIsRecorded(t *testing.T) {
	forEachSchemeWith(t, (*authtest.Server).Record, rightPassword, func(t *testing.T, s *authServer, v *authtest.Vault, c *authtest.Client) {
		s.intercept = func(r *authtest.Request, header http.Header) (int, string) {
			header.Set("Set-Cookie", "visit=cookie-value")
			header.Set("X-Echo", credentialsOf(r))
			header.Set("Content-Location", "/about?a="+credentialsOf(r))
			return map[string]int{"/about": http.StatusOK}[r.URL.Path], authtest.Echo(r)
		}
		must(t, c.Read("a"))
		must(t, c.About())
		s.revokeTokens()
		must(t, c.Write("a value"))
		v.Store(wrongPassword)
		s.revokeTokens()
		_ = c.Read("a") // unless the scheme still has a valid token, the server echoes the wrong password

		calls := s.WantNoSecretRecorded(rightPassword, wrongPassword, "issued-token", "cookie-value")
		expect.Equal(t, "calls without the steps of authentication", fmt.Sprint(calls[0].Operation, calls[1].Operation, calls[2].Operation), "ReadAboutWrite")
		expect.Equal(t, "the echo is valid JSON", json.Valid(calls[1].Body), true)
		expect.Equal(t, "the request's body", string(calls[2].RequestBody), "a value")
	})
}

func TestCSRFTokenAndItsCookiesAreNotRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		session := requireCSRF(s)
		s.Record()
		c := s.Connect(1, "", auth.CSRF("/$metadata"), auth.Basic("operator", rightPassword))
		must(t, c.Write("a"))
		s.WithLock(func() { *session++ })
		must(t, c.Write("b"))
		expect.Equal(t, "calls", len(s.WantNoSecretRecorded(rightPassword, "csrf-token-", "SAP_SESSIONID")), 2)
	})
}
