package auth_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
)

// requireCSRF makes the server require a CSRF token and its cookies on writes. It returns the
// number of the valid session, which a test increments to invalidate the token.
func requireCSRF(s *authServer) *int {
	session := new(1)
	s.intercept = func(r *authtest.Request, header http.Header) (int, string) {
		token := fmt.Sprint("csrf-token-", *session)
		cookie := fmt.Sprintf("SAP_SESSIONID=session%d==; sap-usercontext=sap-client=100", *session)
		switch given := r.Header.Get("X-CSRF-Token"); {
		case given == "Fetch":
			header.Set("X-CSRF-Token", token)
			header.Add("Set-Cookie", fmt.Sprintf("SAP_SESSIONID=session%d==; path=/", *session))
			header.Add("Set-Cookie", "sap-usercontext=sap-client=100; path=/")
		case r.URL.Path == "/values" && (given != token || r.Header.Get("Cookie") != cookie):
			header.Set("X-CSRF-Token", "Required")
			return http.StatusForbidden, "CSRF token validation failed"
		}
		return 0, ""
	}
	return session
}

func TestCSRFTokenIsFetchedOnceAndAgainWhenRequired(t *testing.T) {
	for name, scheme := range map[string]auth.Scheme{"basic": auth.Basic("operator", rightPassword), "OAuth": oauthScheme()} {
		authtest.Run(t, name, func(t *testing.T) {
			s := newAuthServer(t)
			session := requireCSRF(s)
			c := s.Connect(1, "", auth.CSRF("/$metadata"), scheme)
			must(t, errors.Join(authtest.Concurrently(20, c.Write)...))
			s.WantRequests(1, "/$metadata", http.StatusOK)
			s.WithLock(func() { *session++ })
			must(t, errors.Join(authtest.Concurrently(20, c.Write)...))
			s.WantRequests(2, "/$metadata", http.StatusOK)
			s.WantRequests(1, "/values", http.StatusForbidden)
			s.WantRequests(40, "/values", http.StatusOK)
		})
	}
}

func TestReadFetchesNoCSRFToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		must(t, s.Connect(1, "", auth.CSRF("/"), auth.Basic("operator", rightPassword)).Read("a"))
		s.WantRequests(1, "", 0)
	})
}

func TestForbiddenWriteIsResentOnlyOnceAndOnlyForAToken(t *testing.T) {
	for value, writes := range map[string]int{"": 1, "Required": 2} {
		authtest.Run(t, value, func(t *testing.T) {
			s := newAuthServer(t)
			s.intercept = func(r *authtest.Request, header http.Header) (int, string) {
				header.Set("X-CSRF-Token", value)
				return map[string]int{"/values": http.StatusForbidden}[r.URL.Path], ""
			}
			wantStatus(t, s.Connect(1, "", auth.CSRF("/"), auth.Basic("operator", rightPassword)).Write("1"), http.StatusForbidden)
			s.WantRequests(writes, "/values", 0)
		})
	}
}

func TestWrongPasswordWithCSRFCostsOneFailedLogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, v := newAuthServer(t), authtest.NewVault(wrongPassword)
		requireCSRF(s)
		c := s.Connect(4, "", auth.CSRF("/"), auth.BasicFunc(v.Password))
		c.WantAllRejected(c.Write)
		s.wantFailedLogins(1)
		v.Store(rightPassword)
		must(t, c.Write("1"))
	})
}
