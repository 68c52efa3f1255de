package auth_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
	"github.com/sturdy/sturdy/runtime/source"
)

func oauthScheme() auth.Scheme { return auth.ClientCredentials(endpoint, "robot", rightPassword) }

func TestExpiredTokenIsRenewedOnceForAllCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		c := s.Connect(8, "", oauthScheme())
		c.WantReads(100)
		time.Sleep(time.Hour)
		c.WantReads(100)
		s.WantRequests(2, "/token", 0)
		s.WantRequests(0, "", http.StatusUnauthorized)
	})
}

func TestRevokedTokenIsRenewedOnceAndNoWriteIsDuplicated(t *testing.T) {
	for name, connect := range map[string]func(*authServer) *authtest.Client{
		"client credentials": func(s *authServer) *authtest.Client { return s.Connect(8, "", oauthScheme()) },
		"session with one slot": func(s *authServer) *authtest.Client {
			return withSession(s, 1, authtest.NewVault(rightPassword).Password)
		},
	} {
		authtest.Run(t, name, func(t *testing.T) {
			s := newAuthServer(t)
			c := connect(s)
			for range 10 {
				must(t, errors.Join(authtest.Concurrently(20, c.Write)...))
				s.revokeTokens()
			}
			if s.WantRequests(200, "/values", http.StatusOK); s.issued != 10 {
				t.Errorf("%d tokens were issued, want 10", s.issued)
			}
		})
	}
}

func TestWaitingCallIsNotSentWithAnExpiredToken(t *testing.T) {
	for name, settings := range map[string]string{
		"in the queue": `"RequestsPerSecond": 0.2`,
		"in back-off":  `"BackoffBaseMs": 90000, "BackoffMaxMs": 90000`,
	} {
		authtest.Run(t, name, func(t *testing.T) {
			s := newAuthServer(t)
			s.tokenLifetime = time.Minute
			s.failNext("/tags/0", 500, 500)
			scheme := auth.ClientCredentials(auth.TokenEndpoint{URL: "http://plant.test/token"}, "robot", rightPassword)
			s.Connect(4, settings, scheme).WantReads(50)
			if s.WantRequests(0, "", http.StatusUnauthorized); s.issued < 3 || s.issued > 7 {
				t.Errorf("%d tokens were issued", s.issued)
			}
		})
	}
}

func TestWaitingCallIsSentWithTheCurrentKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		key := func() string { return "key-" + time.Now().Format(time.TimeOnly) }
		s.intercept = func(*authtest.Request, http.Header) (int, string) {
			s.password = key()
			return 0, ""
		}
		get := func(context.Context) (string, error) { return key(), nil }
		s.Connect(4, `"RequestsPerSecond": 0.5`, auth.BearerFunc(get)).WantReads(200)
		s.wantFailedLogins(0)
	})
}

func TestTokenThatIsNeverAcceptedIsNotRenewedOverAndOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		c := s.Connect(4, "", oauthScheme())
		for range 100 {
			wantStatus(t, c.Read("forbidden"), http.StatusUnauthorized)
		}
		s.WantRequests(1, "/token", 0)
	})
}

func TestTokenAndLoginRequestsAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		s.failNext("/token", 503, 500)
		s.Connect(4, "", oauthScheme()).WantReads(20)
		s.WantRequests(3, "/token", 0)
		s.failNext("/login", 503, 500)
		withSession(s, 4, authtest.NewVault(rightPassword).Password).WantReads(20)
		s.WantRequests(3, "/login", 0)
	})
}

func TestFailingTokenEndpointGetsBackoffAndDoesNotOpenTheSourcesBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		s.intercept = func(*authtest.Request, http.Header) (int, string) { return http.StatusBadGateway, "" }
		c := s.Connect(4, "", oauthScheme())
		for range 600 {
			if err := c.Read("a"); err == nil || errors.Is(err, auth.ErrRejected) {
				t.Fatalf("got %v, want the endpoint's failure", err)
			}
			time.Sleep(100 * time.Millisecond)
		}
		if asked := len(s.Requests("/token", 0)); asked > 30 || c.Source().Snapshot().Failed != 0 {
			t.Errorf("the endpoint was asked %d times, and the source has %+v", asked, c.Source().Snapshot())
		}
		s.failNext("")
		time.Sleep(time.Minute)
		must(t, c.Read("a"))
	})
}

func TestFetchOutlivesTheCallerWhoStartedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		c := s.Connect(4, "", auth.ClientCredentials(endpoint, "robot", wrongPassword))
		for range 10 {
			ctx, cancel := context.WithTimeout(t.Context(), authtest.Latency/4)
			if err := c.ReadContext(ctx, "a"); !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, auth.ErrRejected) {
				t.Errorf("got %v", err)
			}
			cancel()
		}
		s.wantFailedLogins(1)
	})
}

func TestCloseCancelsALogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		login := func(ctx context.Context, _, _ string) (string, time.Time, error) {
			<-ctx.Done()
			return "", time.Time{}, ctx.Err()
		}
		c := newAuthServer(t).Connect(4, "", auth.Session(auth.Bearer, "operator", rightPassword, login))
		time.AfterFunc(time.Second, func() { c.Close() })
		if err := c.Read("a"); !errors.Is(err, source.ErrClosed) {
			t.Errorf("got %v, want ErrClosed", err)
		}
	})
}

func TestFailedLoginRejectsThePasswordUnlessItsStatusIs404Or429Or5xx(t *testing.T) {
	for status, rejects := range map[int]bool{200: true, 400: true, 401: true, 403: true, 404: false, 429: false, 500: false} {
		authtest.Run(t, fmt.Sprint(status), func(t *testing.T) {
			s := newAuthServer(t)
			s.intercept = func(*authtest.Request, http.Header) (int, string) { return status, `{"success": false}` }
			err := withSession(s, 4, authtest.NewVault(rightPassword).Password).Read("a")
			if err == nil || errors.Is(err, auth.ErrRejected) != rejects {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSessionTokenIsSentWithTheCarrierScheme(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		inCookie := func(token string) auth.Scheme { return auth.CookieKey("key", token) }
		login := func(ctx context.Context, _, password string) (string, time.Time, error) {
			response, err := auth.HTTPClient(ctx).Post("http://plant.test/login", "text/plain", strings.NewReader(password))
			if err != nil {
				return "", time.Time{}, err
			}
			defer response.Body.Close()
			var token string
			_, err = fmt.Fscanf(response.Body, "%q", &token)
			return token, time.Now().Add(time.Minute), err
		}
		c := s.Connect(1, "", auth.Session(inCookie, "operator", rightPassword, login))
		must(t, c.Read("a"))
		time.Sleep(time.Minute)
		must(t, c.Read("a"))
		if got := s.Requests("/tags", 0)[1].Header.Get("Cookie"); got != "key=issued-token-2" {
			t.Errorf("the cookie was %q", got)
		}
	})
}

func TestTokenSourceWithAWrongSecretIsAskedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		config := clientcredentials.Config{
			ClientID: "robot", ClientSecret: wrongPassword, TokenURL: endpoint.URL, AuthStyle: oauth2.AuthStyleInHeader,
		}
		c := s.Connect(4, "", auth.TokenSourceFunc(config.TokenSource))
		c.WantAllRejected(reader(c))
		s.wantFailedLogins(1)
		config.ClientSecret = rightPassword
		time.Sleep(15 * time.Minute)
		must(t, c.Read("a"))
	})
}

func TestTokenRequestUsesTheTLSSettings(t *testing.T) {
	serve := func() string {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token": "T"}`)
		}))
		server.Config.ErrorLog = discardLog
		server.StartTLS()
		t.Cleanup(server.Close)
		return server.URL
	}
	base, scheme := serve(), source.WithAuth(auth.ClientCredentials(auth.TokenEndpoint{URL: serve()}, "robot", rightPassword))
	must(t, authtest.Connect(t, authtest.Config(t, base, 4, `"Tls": {"Trust": "Any"}`), scheme).Read("a"))
	err := authtest.Connect(t, authtest.Config(t, base, 4, ""), scheme).Read("a")
	if text := fmt.Sprint(err); !strings.Contains(text, "asking for a token") || !strings.Contains(text, "Tls.Trust") {
		t.Errorf("got %v, want the token endpoint's certificate refused", err)
	}
}
