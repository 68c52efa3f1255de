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
	"github.com/sturdy/sturdy/runtime/auth/internal/plant"
	"github.com/sturdy/sturdy/runtime/source"
)

func robot() auth.Scheme { return auth.ClientCredentials(endpoint, "robot", right) }

func TestExpiredTokenIsRenewedOnceForAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		c := d.Connect(8, "", robot())
		c.ReadAll(100)
		time.Sleep(time.Hour)
		c.ReadAll(100)
		d.Want(2, "/token", 0)
		d.Want(0, "", http.StatusUnauthorized)
	})
}

func TestRevokedTokenIsRenewedOnceAndNoWriteIsDoubled(t *testing.T) {
	for name, connect := range map[string]func(*directory) *plant.Client{
		"client credentials":    func(d *directory) *plant.Client { return d.Connect(8, "", robot()) },
		"session with one slot": func(d *directory) *plant.Client { return withSession(d, 1, plant.Holding(right).Password) },
	} {
		plant.Run(t, name, func(t *testing.T) {
			d := newDirectory(t)
			c := connect(d)
			for range 10 {
				must(t, errors.Join(plant.Together(20, c.Write)...))
				d.revokeTokens()
			}
			if d.Want(200, "/values", http.StatusOK); d.issued != 10 {
				t.Errorf("%d tokens were issued, want 10", d.issued)
			}
		})
	}
}

func TestCallThatWaitsDoesNotGoWithAStaleToken(t *testing.T) {
	for name, settings := range map[string]string{
		"in the queue": `"RequestsPerSecond": 0.2`,
		"in back-off":  `"BackoffBaseMs": 90000, "BackoffMaxMs": 90000`,
	} {
		plant.Run(t, name, func(t *testing.T) {
			d := newDirectory(t)
			d.life = time.Minute
			d.failing("/tags/0", 500, 500)
			d.Connect(4, settings, auth.ClientCredentials(auth.TokenEndpoint{URL: "http://plant.test/token"}, "robot", right)).ReadAll(50)
			if d.Want(0, "", http.StatusUnauthorized); d.issued < 3 || d.issued > 7 {
				t.Errorf("%d tokens were issued", d.issued)
			}
		})
	}
}

func TestCallThatWaitsAsksAgainForItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		key := func() string { return "key-" + time.Now().Format(time.TimeOnly) }
		d.before = func(*plant.Exchange, http.Header) (int, string) {
			d.password = key()
			return 0, ""
		}
		d.Connect(4, `"RequestsPerSecond": 0.5`, auth.BearerFunc(func(context.Context) (string, error) { return key(), nil })).ReadAll(200)
		d.wantFailed(0)
	})
}

func TestTokenThatIsNeverAcceptedIsNotRenewedOverAndOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		c := d.Connect(4, "", robot())
		for range 100 {
			wantStatus(t, c.Read("forbidden"), http.StatusUnauthorized)
		}
		d.Want(1, "/token", 0)
	})
}

func TestTokenAndLoginRequestsAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		d.failing("/token", 503, 500)
		d.Connect(4, "", robot()).ReadAll(20)
		d.Want(3, "/token", 0)
		d.failing("/login", 503, 500)
		withSession(d, 4, plant.Holding(right).Password).ReadAll(20)
		d.Want(3, "/login", 0)
	})
}

func TestTokenEndpointThatIsDownIsAskedSeldomAndOpensNoBreakerOfTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		d.before = func(*plant.Exchange, http.Header) (int, string) { return http.StatusBadGateway, "" }
		c := d.Connect(4, "", robot())
		for range 600 {
			if err := c.Read("a"); err == nil || errors.Is(err, auth.ErrRejected) {
				t.Fatalf("got %v, want the endpoint's failure", err)
			}
			time.Sleep(100 * time.Millisecond)
		}
		if asked := len(d.Seen("/token", 0)); asked > 30 || c.Source().Snapshot().Failed != 0 {
			t.Errorf("the endpoint was asked %d times, and the source has %+v", asked, c.Source().Snapshot())
		}
		d.failing("")
		time.Sleep(time.Minute)
		must(t, c.Read("a"))
	})
}

func TestFetchOutlivesTheCallerWhoStartedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		c := d.Connect(4, "", auth.ClientCredentials(endpoint, "robot", wrong))
		for range 10 {
			ctx, cancel := context.WithTimeout(t.Context(), plant.Latency/4)
			if err := c.ReadWithin(ctx, "a"); !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, auth.ErrRejected) {
				t.Errorf("got %v", err)
			}
			cancel()
		}
		d.wantFailed(1)
	})
}

func TestCloseEndsALogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newDirectory(t).Connect(4, "", auth.Session(auth.Bearer, "operator", right, func(ctx context.Context, _, _ string) (string, time.Time, error) {
			<-ctx.Done()
			return "", time.Time{}, ctx.Err()
		}))
		time.AfterFunc(time.Second, func() { c.Close() })
		if err := c.Read("a"); !errors.Is(err, source.ErrClosed) {
			t.Errorf("got %v, want ErrClosed", err)
		}
	})
}

func TestWhichFailedLoginsRejectThePassword(t *testing.T) {
	for status, rejects := range map[int]bool{200: true, 400: true, 401: true, 403: true, 404: false, 429: false, 500: false} {
		plant.Run(t, fmt.Sprint(status), func(t *testing.T) {
			d := newDirectory(t)
			d.before = func(*plant.Exchange, http.Header) (int, string) { return status, `{"success": false}` }
			if err := withSession(d, 4, plant.Holding(right).Password).Read("a"); err == nil || errors.Is(err, auth.ErrRejected) != rejects {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSessionTravelsInItsCarrier(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		inCookie := func(token string) auth.Scheme { return auth.CookieKey("key", token) }
		c := d.Connect(1, "", auth.Session(inCookie, "operator", right, func(ctx context.Context, _, password string) (string, time.Time, error) {
			response, err := auth.HTTPClient(ctx).Post("http://plant.test/login", "text/plain", strings.NewReader(password))
			if err != nil {
				return "", time.Time{}, err
			}
			defer response.Body.Close()
			var token string
			_, err = fmt.Fscanf(response.Body, "%q", &token)
			return token, time.Now().Add(time.Minute), err
		}))
		must(t, c.Read("a"))
		time.Sleep(time.Minute)
		must(t, c.Read("a"))
		if got := d.Seen("/tags", 0)[1].Header.Get("Cookie"); got != "key=issued-token-2" {
			t.Errorf("the cookie was %q", got)
		}
	})
}

func TestTokenSourceWithAWrongSecretIsAskedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		config := clientcredentials.Config{ClientID: "robot", ClientSecret: wrong, TokenURL: endpoint.URL, AuthStyle: oauth2.AuthStyleInHeader}
		c := d.Connect(4, "", auth.TokenSourceFunc(config.TokenSource))
		c.Besiege(reader(c))
		d.wantFailed(1)
		config.ClientSecret = right
		time.Sleep(15 * time.Minute)
		must(t, c.Read("a"))
	})
}

func TestTokenRequestFollowsTheTLSSettings(t *testing.T) {
	serve := func() string {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token": "T"}`)
		}))
		server.Config.ErrorLog = quiet
		server.StartTLS()
		t.Cleanup(server.Close)
		return server.URL
	}
	base, scheme := serve(), source.WithAuth(auth.ClientCredentials(auth.TokenEndpoint{URL: serve()}, "robot", right))
	must(t, plant.Connect(t, plant.Config(t, base, 4, `"Tls": {"Trust": "Any"}`), scheme).Read("a"))
	err := plant.Connect(t, plant.Config(t, base, 4, ""), scheme).Read("a")
	if text := fmt.Sprint(err); !strings.Contains(text, "asking for a token") || !strings.Contains(text, "Tls.Trust") {
		t.Errorf("got %v, want the token endpoint's certificate refused", err)
	}
}
