package auth_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
	"github.com/sturdy/sturdy/runtime/source"
)

type tokenSourceFunc func() (*oauth2.Token, error)

func (f tokenSourceFunc) Token() (*oauth2.Token, error) { return f() }

// withSession returns a client that logs in by calling its own Login operation.
func withSession(s *authServer, limit int, get auth.PasswordFunc) (c *authtest.Client) {
	login := func(ctx context.Context, user, password string) (string, time.Time, error) {
		return c.Login(ctx, user, password)
	}
	c = s.Connect(limit, "", auth.SessionFunc(auth.Bearer, get, login))
	return c
}

// forEachScheme runs a test once for each scheme, with a client whose password is in the vault.
func forEachScheme(t *testing.T, password string, test func(t *testing.T, s *authServer, v *authtest.Vault, c *authtest.Client)) {
	forEachSchemeWith(t, func(*authtest.Server) {}, password, test)
}

// forEachSchemeWith also prepares the server before the client connects.
func forEachSchemeWith(t *testing.T, prepare func(*authtest.Server), password string, test func(*testing.T, *authServer, *authtest.Vault, *authtest.Client)) {
	type vault = *authtest.Vault
	for name, scheme := range map[string]func(vault) auth.Scheme{
		"basic":              func(v vault) auth.Scheme { return auth.BasicFunc(v.Password) },
		"bearer":             func(v vault) auth.Scheme { return auth.BearerFunc(v.Key) },
		"header key":         func(v vault) auth.Scheme { return auth.HeaderKeyFunc("x-key", v.Key) },
		"query key":          func(v vault) auth.Scheme { return auth.QueryKeyFunc("key", v.Key) },
		"cookie key":         func(v vault) auth.Scheme { return auth.CookieKeyFunc("key", v.Key) },
		"client credentials": func(v vault) auth.Scheme { return auth.ClientCredentialsFunc(endpoint, v.Password) },
		"secret in the body": func(v vault) auth.Scheme {
			return auth.ClientCredentialsFunc(auth.TokenEndpoint{URL: endpoint.URL, SecretInBody: true}, v.Password)
		},
		"token source": func(v vault) auth.Scheme {
			get := func() (*oauth2.Token, error) { return &oauth2.Token{AccessToken: v.Load().(string)}, nil }
			return auth.TokenSource(tokenSourceFunc(get))
		},
		"session": nil,
	} {
		authtest.Run(t, name, func(t *testing.T) {
			s, v := newAuthServer(t), authtest.NewVault(password)
			if prepare(s.Server); scheme == nil {
				test(t, s, v, withSession(s, 4, v.Password))
			} else {
				test(t, s, v, s.Connect(4, "", scheme(v)))
			}
		})
	}
}

func reader(c *authtest.Client) func(string) error {
	return func(id string) error { return c.Read(id) }
}

func TestWrongPasswordCostsOneFailedLoginAndItsCorrectionWorksAtOnce(t *testing.T) {
	forEachScheme(t, wrongPassword, func(t *testing.T, s *authServer, v *authtest.Vault, c *authtest.Client) {
		if unauthorized := c.WantAllRejected(reader(c)); unauthorized != 1 {
			t.Errorf("%d calls had the status 401, want 1", unauthorized)
		}
		s.wantFailedLogins(1)
		s.WantRequests(1, "", 0)
		v.Store(rightPassword)
		c.WantReads(100)
		must(t, c.Health())
		if peak := s.MaxInFlight(); peak != 4 {
			t.Errorf("%d requests were in flight at most, want the limit of 4", peak)
		}
	})
}

func TestRejectedCredentialsAreTriedEveryFifteenMinutes(t *testing.T) {
	forEachScheme(t, wrongPassword, func(t *testing.T, s *authServer, _ *authtest.Vault, c *authtest.Client) {
		for range 50 {
			wantRejected(t, c.Read("a"))
			wantRejected(t, c.Health())
			time.Sleep(time.Minute)
		}
		s.wantFailedLogins(4)
		s.WithLock(func() { s.password = wrongPassword })
		time.Sleep(15 * time.Minute)
		must(t, c.Read("a"))
	})
}

func TestForbiddenObjectsFailOnlyTheirOwnCalls(t *testing.T) {
	forEachScheme(t, rightPassword, func(t *testing.T, s *authServer, _ *authtest.Vault, c *authtest.Client) {
		must(t, c.Read("a"))
		for i := range 20 {
			wantStatus(t, c.Read(fmt.Sprint("forbidden", i)), http.StatusUnauthorized)
		}
		for _, err := range authtest.Concurrently(50, func(id string) error { return c.Read("forbidden" + id) }) {
			wantStatus(t, err, http.StatusUnauthorized)
		}
		c.WantReads(100)
		if s.issued > 4 {
			t.Errorf("forbidden objects caused %d logins", s.issued)
		}
	})
}

func TestPasswordChangedOnTheServerCostsTheRequestsInFlightAndOneMore(t *testing.T) {
	forEachScheme(t, rightPassword, func(t *testing.T, s *authServer, v *authtest.Vault, c *authtest.Client) {
		c.WantReads(10)
		s.WithLock(func() { s.password = "changed" })
		s.revokeTokens()
		for range 10 {
			authtest.Concurrently(100, reader(c))
			_ = c.Health()
			time.Sleep(time.Minute)
		}
		wantRejected(t, c.Read("a"))
		if s.issued > 0 {
			s.wantFailedLogins(1)
		} else if s.failedLogins > 4+1 {
			t.Errorf("%d failed logins at a limit of 4", s.failedLogins)
		}
		v.Store("changed")
		c.WantReads(10)
	})
}

func TestPasswordChangedUnderOneCallerCostsThreeFailedLogins(t *testing.T) {
	for name, call := range map[string]func(c *authtest.Client, i int) error{
		"one object":   func(c *authtest.Client, _ int) error { return c.Read("a") },
		"many objects": func(c *authtest.Client, i int) error { return c.Read(fmt.Sprint(i)) },
		"writes":       func(c *authtest.Client, _ int) error { return c.Write("1") },
		"health checks": func(c *authtest.Client, i int) error {
			return map[bool]func() error{true: c.About, false: c.Health}[i == 0]()
		},
	} {
		authtest.Run(t, name, func(t *testing.T) {
			s := newAuthServer(t)
			c := s.Connect(4, "", auth.Basic("operator", rightPassword))
			must(t, call(c, 0))
			s.WithLock(func() { s.password = "changed" })
			for i := range 50 {
				_ = call(c, i+1)
			}
			wantRejected(t, call(c, 1))
			s.wantFailedLogins(3)
		})
	}
}

func TestPublicHealthCheckAndErrorStatusesDoNotConfirmCredentials(t *testing.T) {
	for name, first := range map[string]func(*authServer, *authtest.Client){
		"a public health check": func(s *authServer, c *authtest.Client) { must(s.T, c.Health()) },
		"a 404": func(s *authServer, c *authtest.Client) {
			s.failNext("/about", 404)
			wantStatus(s.T, c.About(), 404)
		},
		"a 5xx": func(s *authServer, c *authtest.Client) {
			s.failNext("/about", 500, 502, 500, 502)
			wantStatus(s.T, c.About(), 502)
		},
	} {
		authtest.Run(t, name, func(t *testing.T) {
			s := newAuthServer(t)
			s.publicPath = "/health"
			c := s.Connect(32, "", auth.Basic("operator", wrongPassword))
			first(s, c)
			authtest.Concurrently(100, reader(c))
			s.wantFailedLogins(1)
		})
	}
}

func TestRetriesWithUnconfirmedCredentialsGoOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		s.failNext("/about", 500, 500, 500, 500, 500, 500, 500, 500)
		c := s.Connect(32, "", auth.Basic("operator", wrongPassword))
		authtest.Concurrently(5, func(string) error { return c.About() })
		if s.wantFailedLogins(1); s.MaxInFlight() != 1 {
			t.Errorf("%d requests were in flight at once", s.MaxInFlight())
		}
	})
}

func TestPublicOperationDoesNotKeepAWrongPasswordInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		s.publicPath = "/about"
		c := s.Connect(4, "", auth.QueryKey("key", wrongPassword))
		for range 50 {
			_, _ = c.About(), c.Read("a")
		}
		wantRejected(t, c.Read("a"))
		s.wantFailedLogins(2)
	})
}

func TestForbiddenOperationDoesNotStopOtherOperations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newAuthServer(t).Connect(4, "", auth.Basic("operator", rightPassword))
		for range 10 {
			must(t, c.About())
			for range 3 {
				wantStatus(t, c.Read("forbidden"), http.StatusUnauthorized)
			}
		}
	})
}

func TestHealthCheckThatRequiresCredentialsConfirmsThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newAuthServer(t).Connect(4, "", auth.Basic("operator", rightPassword))
		secured := source.Op[*struct{}, source.NoContent]{
			Name: "Ready", Method: "GET", Path: "/ready", HealthCheck: true, Security: source.Security{{"basic"}},
		}
		must(t, source.Do(t.Context(), c.Conn, &secured, &struct{}{}, nil))
		wantStatus(t, c.Read("forbidden"), http.StatusUnauthorized)
		must(t, c.Read("a"))
	})
}

func TestAnotherPathGetsTheNextTryAfterARejection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		c := s.Connect(4, "", auth.Basic("operator", rightPassword))
		wantRejected(t, c.Read("forbidden"))
		wantRejected(t, c.Read("a"))
		time.Sleep(15 * time.Minute)
		wantRejected(t, c.Read("forbidden"))
		must(t, c.Read("a"))
		wantStatus(t, c.Read("forbidden"), http.StatusUnauthorized)
		s.WantRequests(3, "", 0)
	})
}

func TestStreamConfirmsCredentialsAsSoonAsItsHeadersArrive(t *testing.T) {
	forEachScheme(t, rightPassword, func(t *testing.T, _ *authServer, _ *authtest.Vault, c *authtest.Client) {
		stream, err := c.Stream()
		must(t, err)
		defer stream.Close()
		start := time.Now()
		if c.WantReads(3); time.Since(start) != authtest.Latency {
			t.Errorf("three calls beside the stream took %v", time.Since(start))
		}
	})
}

func TestClientsOfOneSourceShareTheirOneFailedLogin(t *testing.T) {
	for name, scheme := range map[string]func(password string) auth.Scheme{
		"basic":              func(password string) auth.Scheme { return auth.Basic("operator", password) },
		"client credentials": func(password string) auth.Scheme { return auth.ClientCredentials(endpoint, "operator", password) },
	} {
		authtest.Run(t, name, func(t *testing.T) {
			s := newAuthServer(t)
			shared := source.WithSource(s.Connect(4, "").Source())
			for _, err := range authtest.Concurrently(20, func(id string) error {
				return authtest.Connect(t, source.Config{}, shared, source.WithAuth(scheme(wrongPassword))).Read(id)
			}) {
				wantRejected(t, err)
			}
			s.wantFailedLogins(1)
			must(t, authtest.Connect(t, source.Config{}, shared, source.WithAuth(scheme(rightPassword))).Read("a"))
		})
	}
}

func TestCorrectingOneOfTwoCredentialsIsEnough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := authtest.NewVault(wrongPassword)
		c := newAuthServer(t).Connect(4, "", auth.BasicFunc(v.Password), auth.HeaderKey("X-Site", "north"))
		wantRejected(t, c.Read("a"))
		v.Store(rightPassword)
		must(t, c.Read("a"))
	})
}

func TestCanceledCallReleasesTheAccountLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newAuthServer(t).Connect(4, "", auth.Basic("operator", rightPassword))
		ctx, cancel := context.WithTimeout(t.Context(), authtest.Latency/2)
		defer cancel()
		if failures := authtest.Concurrently(5, func(id string) error { return c.ReadContext(ctx, id) }); len(failures) != 5 {
			t.Fatalf("%d of 5 calls failed", len(failures))
		}
		c.WantReads(5)
	})
}

func TestHealthCheckDoesNotWaitBehindAPausedCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newAuthServer(t)
		s.intercept = func(r *authtest.Request, header http.Header) (int, string) {
			header.Set("Retry-After", "100")
			return map[string]int{"/about": http.StatusTooManyRequests}[r.URL.Path], ""
		}
		c := s.Connect(4, "", auth.Basic("operator", rightPassword))
		go c.About() //nolint:errcheck // it ends with the test
		time.Sleep(30 * time.Second)
		must(t, c.Health())
	})
}
