package auth_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
	"github.com/sturdy/sturdy/runtime/source"
)

func wantHidden(t *testing.T, secret string, values ...any) {
	t.Helper()
	for _, v := range values {
		if text := fmt.Sprintf("%v %+[1]v %#[1]v", v); strings.Contains(text, secret) {
			t.Errorf("the secret shows in %s", text)
		}
		if err, ok := v.(error); ok && errors.Unwrap(err) != nil {
			wantHidden(t, secret, errors.Unwrap(err))
		}
	}
}

func TestSecretThatTheServerEchoesAppearsInNoError(t *testing.T) {
	forEachScheme(t, wrongPassword, func(t *testing.T, _ *authServer, _ *authtest.Vault, c *authtest.Client) {
		wantHidden(t, wrongPassword, c.Read("a"), c.Read("a"), c.Conn, c.Source())
	})
}

func TestTokenAppearsInNoErrorAndNoLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		s.intercept = func(r *authtest.Request, _ http.Header) (int, string) {
			return map[string]int{"/about": http.StatusBadRequest}[r.URL.Path], credentialsOf(r)
		}
		var log bytes.Buffer
		logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		scheme := oauthScheme()
		cfg := authtest.Config(t, "http://plant.test", 4, "")
		err := authtest.Connect(t, cfg, source.WithTransport(s.Transport()), source.WithLogger(logger), source.WithAuth(scheme)).About()
		wantStatus(t, err, http.StatusBadRequest)
		wantHidden(t, "issued-token", err, log.String())
		wantHidden(t, rightPassword, scheme, &scheme, log.String())
	})
}

func TestCredentialsAreNotSentOnARedirectToAnotherOrigin(t *testing.T) {
	for name, scheme := range map[string]auth.Scheme{
		"query": auth.QueryKey("key", rightPassword), "cookie": auth.CookieKey("key", rightPassword), "token": oauthScheme(),
	} {
		authtest.Run(t, name, func(t *testing.T) {
			s := newAuthServer(t)
			s.intercept = func(r *authtest.Request, header http.Header) (int, string) {
				header.Set("Location", "http://files.test/file")
				return map[string]int{"/about": http.StatusFound}[r.URL.Path], ""
			}
			c := s.Connect(4, `"AllowedOrigins": ["http://files.test"]`, scheme)
			wantStatus(t, c.About(), http.StatusUnauthorized)
			if got := credentialsOf(&s.Requests("/file", 0)[0]); got != "" {
				t.Errorf("the other origin got %q", got)
			}
			must(t, c.Read("a"))
		})
	}
}

func TestHeaderOfOneCallReplacesTheSchemeAndDoesNotCountAgainstIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newAuthServer(t).Connect(4, "", auth.Basic("operator", rightPassword))
		wantStatus(t, c.Read("a", source.WithHeader("Authorization", "Bearer "+wrongPassword)), http.StatusUnauthorized)
		must(t, c.Read("a"))
	})
}

func TestNewRefusesCredentialsThatCannotBeSent(t *testing.T) {
	for _, c := range []struct {
		scheme auth.Scheme
		want   string
	}{
		{auth.Bearer(rightPassword + "\n"), "line break"},
		{auth.HeaderKey("X-Key", rightPassword+"\r\n"), "line break"},
		{auth.Basic("operator", rightPassword+"\n"), "line break"},
		{auth.Basic("plant:operator", rightPassword), "colon"},
		{auth.CookieKey("key", rightPassword+";"), "semicolon"},
		{auth.CookieKey("key", rightPassword+"é"), "beyond ASCII"},
		{auth.HeaderKey("X Key", rightPassword), "name of a header"},
		{auth.ClientCredentials(auth.TokenEndpoint{}, "robot", rightPassword), "token URL"},
		{auth.ClientCredentials(endpoint, "robot", rightPassword), "must be https"},
		{auth.Session(auth.CSRF, "operator", rightPassword, nil), "carrier of a session"},
		{auth.CSRF("https://other.test/"), "below BaseUrl"},
		{auth.ClientCertificate(tls.Certificate{}), "missing"},
		{auth.Scheme{}, "not made by"},
	} {
		cfg := source.Config{BaseURL: "https://plant.test"}
		_, err := source.Connect(&source.API{}, cfg, []source.Option{source.WithAuth(c.scheme)})
		if wantHidden(t, rightPassword, err); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v: got %v, want an error with %q", c.scheme, err, c.want)
		}
	}
}

func TestSecretWithALineBreakFromAFuncFailsTheCallUnsent(t *testing.T) {
	forEachScheme(t, rightPassword+"\n", func(t *testing.T, s *authServer, _ *authtest.Vault, c *authtest.Client) {
		err := c.Read("a")
		if wantHidden(t, rightPassword, err); !strings.Contains(fmt.Sprint(err), "line break") {
			t.Errorf("got %v", err)
		}
		s.WantRequests(0, "", 0)
	})
}
