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
	"github.com/sturdy/sturdy/runtime/auth/internal/plant"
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

func TestSecretThatTheServerRepeatsReachesNoError(t *testing.T) {
	everyScheme(t, wrong, func(t *testing.T, _ *directory, _ *plant.Vault, c *plant.Client) {
		wantHidden(t, wrong, c.Read("a"), c.Read("a"), c.Conn, c.Source())
	})
}

func TestTokenReachesNoErrorAndNoLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		d.before = func(x *plant.Exchange, _ http.Header) (int, string) {
			return map[string]int{"/about": http.StatusBadRequest}[x.URL.Path], presented(x)
		}
		var log bytes.Buffer
		logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		scheme := robot()
		err := plant.Connect(t, plant.Config(t, "http://plant.test", 4, ""), source.WithTransport(d.Transport()), source.WithLogger(logger), source.WithAuth(scheme)).About()
		wantStatus(t, err, http.StatusBadRequest)
		wantHidden(t, "issued-token", err, log.String())
		wantHidden(t, right, scheme, &scheme, log.String())
	})
}

func TestCredentialsStayBehindOnARedirectToAnotherOrigin(t *testing.T) {
	for name, scheme := range map[string]auth.Scheme{"query": auth.QueryKey("key", right), "cookie": auth.CookieKey("key", right), "token": robot()} {
		plant.Run(t, name, func(t *testing.T) {
			d := newDirectory(t)
			d.before = func(x *plant.Exchange, header http.Header) (int, string) {
				header.Set("Location", "http://files.test/file")
				return map[string]int{"/about": http.StatusFound}[x.URL.Path], ""
			}
			c := d.Connect(4, `"AllowedOrigins": ["http://files.test"]`, scheme)
			wantStatus(t, c.About(), http.StatusUnauthorized)
			if got := presented(&d.Seen("/file", 0)[0]); got != "" {
				t.Errorf("the other origin got %q", got)
			}
			must(t, c.Read("a"))
		})
	}
}

func TestHeaderOfOneCallReplacesTheSchemeAndDoesNotCountAgainstIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newDirectory(t).Connect(4, "", auth.Basic("operator", right))
		wantStatus(t, c.Read("a", source.WithHeader("Authorization", "Bearer "+wrong)), http.StatusUnauthorized)
		must(t, c.Read("a"))
	})
}

func TestNewRefusesWhatCannotBeSent(t *testing.T) {
	for _, c := range []struct {
		scheme auth.Scheme
		want   string
	}{
		{auth.Bearer(right + "\n"), "line break"},
		{auth.HeaderKey("X-Key", right+"\r\n"), "line break"},
		{auth.Basic("operator", right+"\n"), "line break"},
		{auth.Basic("plant:operator", right), "colon"},
		{auth.CookieKey("key", right+";"), "semicolon"},
		{auth.CookieKey("key", right+"é"), "beyond ASCII"},
		{auth.HeaderKey("X Key", right), "name of a header"},
		{auth.ClientCredentials(auth.TokenEndpoint{}, "robot", right), "token URL"},
		{auth.ClientCredentials(endpoint, "robot", right), "must be https"},
		{auth.Session(auth.CSRF, "operator", right, nil), "must travel"},
		{auth.CSRF("https://other.test/"), "below BaseUrl"},
		{auth.ClientCertificate(tls.Certificate{}), "missing"},
		{auth.Scheme{}, "not made by"},
	} {
		_, err := source.Connect(&source.API{}, source.Config{BaseURL: "https://plant.test"}, []source.Option{source.WithAuth(c.scheme)})
		if wantHidden(t, right, err); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v: got %v, want an error with %q", c.scheme, err, c.want)
		}
	}
}

func TestSuppliedSecretWithALineBreakFailsTheCallUnsent(t *testing.T) {
	everyScheme(t, right+"\n", func(t *testing.T, d *directory, _ *plant.Vault, c *plant.Client) {
		err := c.Read("a")
		if wantHidden(t, right, err); !strings.Contains(fmt.Sprint(err), "line break") {
			t.Errorf("got %v", err)
		}
		d.Want(0, "", 0)
	})
}
