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
	"github.com/sturdy/sturdy/runtime/auth/internal/plant"
	"github.com/sturdy/sturdy/runtime/source"
)

type tokenSourceFunc func() (*oauth2.Token, error)

func (f tokenSourceFunc) Token() (*oauth2.Token, error) { return f() }

// withSession returns a client that logs in by a call on itself.
func withSession(d *directory, limit int, get auth.PasswordFunc) (c *plant.Client) {
	c = d.Connect(limit, "", auth.SessionFunc(auth.Bearer, get, func(ctx context.Context, user, password string) (string, time.Time, error) {
		return c.Login(ctx, user, password)
	}))
	return c
}

// everyScheme runs a test with a client of each scheme, whose password is in the vault.
func everyScheme(t *testing.T, password string, test func(t *testing.T, d *directory, v *plant.Vault, c *plant.Client)) {
	type vault = *plant.Vault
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
			return auth.TokenSource(tokenSourceFunc(func() (*oauth2.Token, error) { return &oauth2.Token{AccessToken: v.Load().(string)}, nil }))
		},
		"session": nil,
	} {
		plant.Run(t, name, func(t *testing.T) {
			d, v := newDirectory(t), plant.Holding(password)
			if scheme == nil {
				test(t, d, v, withSession(d, 4, v.Password))
			} else {
				test(t, d, v, d.Connect(4, "", scheme(v)))
			}
		})
	}
}

func reader(c *plant.Client) func(string) error { return func(id string) error { return c.Read(id) } }

func TestWrongPasswordCostsOneSignInAndItsCorrectionWorksAtOnce(t *testing.T) {
	everyScheme(t, wrong, func(t *testing.T, d *directory, v *plant.Vault, c *plant.Client) {
		if met := c.Besiege(reader(c)); met != 1 {
			t.Errorf("%d calls had the status 401, want 1", met)
		}
		d.wantFailed(1)
		d.Want(1, "", 0)
		v.Store(right)
		c.ReadAll(100)
		must(t, c.Health())
		if peak := d.Peak(); peak != 4 {
			t.Errorf("%d requests were in flight at most, want the cap of 4", peak)
		}
	})
}

func TestRejectedCredentialsAreTriedEveryFifteenMinutes(t *testing.T) {
	everyScheme(t, wrong, func(t *testing.T, d *directory, _ *plant.Vault, c *plant.Client) {
		for range 50 {
			wantRejected(t, c.Read("a"))
			wantRejected(t, c.Health())
			time.Sleep(time.Minute)
		}
		d.wantFailed(4)
		d.Change(func() { d.password = wrong })
		time.Sleep(15 * time.Minute)
		must(t, c.Read("a"))
	})
}

func TestForbiddenObjectsFailOnlyTheirOwnCalls(t *testing.T) {
	everyScheme(t, right, func(t *testing.T, d *directory, _ *plant.Vault, c *plant.Client) {
		must(t, c.Read("a"))
		for i := range 20 {
			wantStatus(t, c.Read(fmt.Sprint("forbidden", i)), http.StatusUnauthorized)
		}
		for _, err := range plant.Together(50, func(id string) error { return c.Read("forbidden" + id) }) {
			wantStatus(t, err, http.StatusUnauthorized)
		}
		c.ReadAll(100)
		if d.issued > 4 {
			t.Errorf("forbidden objects caused %d logins", d.issued)
		}
	})
}

func TestPasswordChangedOnTheServerCostsTheRequestsInFlightAndOneMore(t *testing.T) {
	everyScheme(t, right, func(t *testing.T, d *directory, v *plant.Vault, c *plant.Client) {
		c.ReadAll(10)
		d.Change(func() { d.password = "changed" })
		d.revokeTokens()
		for range 10 {
			plant.Together(100, reader(c))
			_ = c.Health()
			time.Sleep(time.Minute)
		}
		wantRejected(t, c.Read("a"))
		if d.issued > 0 {
			d.wantFailed(1)
		} else if d.failed > 4+1 {
			t.Errorf("%d failed sign-ins at a cap of 4", d.failed)
		}
		v.Store("changed")
		c.ReadAll(10)
	})
}

func TestPasswordChangedUnderOneCallerCostsThreeSignIns(t *testing.T) {
	for name, call := range map[string]func(c *plant.Client, i int) error{
		"one object":   func(c *plant.Client, _ int) error { return c.Read("a") },
		"many objects": func(c *plant.Client, i int) error { return c.Read(fmt.Sprint(i)) },
		"writes":       func(c *plant.Client, _ int) error { return c.Write("1") },
		"health checks": func(c *plant.Client, i int) error {
			return map[bool]func() error{true: c.About, false: c.Health}[i == 0]()
		},
	} {
		plant.Run(t, name, func(t *testing.T) {
			d := newDirectory(t)
			c := d.Connect(4, "", auth.Basic("operator", right))
			must(t, call(c, 0))
			d.Change(func() { d.password = "changed" })
			for i := range 50 {
				_ = call(c, i+1)
			}
			wantRejected(t, call(c, 1))
			d.wantFailed(3)
		})
	}
}

func TestWhatProvesNothing(t *testing.T) {
	for name, first := range map[string]func(*directory, *plant.Client){
		"an open health check": func(d *directory, c *plant.Client) { must(d.T, c.Health()) },
		"a 404": func(d *directory, c *plant.Client) {
			d.failing("/about", 404)
			wantStatus(d.T, c.About(), 404)
		},
		"a 5xx": func(d *directory, c *plant.Client) {
			d.failing("/about", 500, 502, 500, 502)
			wantStatus(d.T, c.About(), 502)
		},
	} {
		plant.Run(t, name, func(t *testing.T) {
			d := newDirectory(t)
			d.open = "/health"
			c := d.Connect(32, "", auth.Basic("operator", wrong))
			first(d, c)
			plant.Together(100, reader(c))
			d.wantFailed(1)
		})
	}
}

func TestRetriesOfUnprovenCredentialsGoOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		d.failing("/about", 500, 500, 500, 500, 500, 500, 500, 500)
		c := d.Connect(32, "", auth.Basic("operator", wrong))
		plant.Together(5, func(string) error { return c.About() })
		if d.wantFailed(1); d.Peak() != 1 {
			t.Errorf("%d requests were in flight at once", d.Peak())
		}
	})
}

func TestOperationThatIsOpenToAllDoesNotKeepAWrongPasswordInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		d.open = "/about"
		c := d.Connect(4, "", auth.QueryKey("key", wrong))
		for range 50 {
			_, _ = c.About(), c.Read("a")
		}
		wantRejected(t, c.Read("a"))
		d.wantFailed(2)
	})
}

func TestOperationThatIsWhollyForbiddenStopsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newDirectory(t).Connect(4, "", auth.Basic("operator", right))
		for range 10 {
			must(t, c.About())
			for range 3 {
				wantStatus(t, c.Read("forbidden"), http.StatusUnauthorized)
			}
		}
	})
}

func TestHealthCheckWithSecurityOfItsOwnProves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newDirectory(t).Connect(4, "", auth.Basic("operator", right))
		secured := source.Op[*struct{}, source.NoContent]{Name: "Ready", Method: "GET", Path: "/ready", HealthCheck: true, Security: source.Security{{"basic"}}}
		must(t, source.Do(t.Context(), c.Conn, &secured, &struct{}{}, nil))
		wantStatus(t, c.Read("forbidden"), http.StatusUnauthorized)
		must(t, c.Read("a"))
	})
}

func TestForbiddenFirstCallDoesNotTakeTheNextTryToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		c := d.Connect(4, "", auth.Basic("operator", right))
		wantRejected(t, c.Read("forbidden"))
		wantRejected(t, c.Read("a"))
		time.Sleep(15 * time.Minute)
		wantRejected(t, c.Read("forbidden"))
		must(t, c.Read("a"))
		wantStatus(t, c.Read("forbidden"), http.StatusUnauthorized)
		d.Want(3, "", 0)
	})
}

func TestStreamProvesCredentialsByItsHeaders(t *testing.T) {
	everyScheme(t, right, func(t *testing.T, _ *directory, _ *plant.Vault, c *plant.Client) {
		stream, err := c.Stream()
		must(t, err)
		defer stream.Close()
		start := time.Now()
		if c.ReadAll(3); time.Since(start) != plant.Latency {
			t.Errorf("three calls beside the stream took %v", time.Since(start))
		}
	})
}

func TestClientsOfOneSourceShareTheirOneFailedSignIn(t *testing.T) {
	for name, scheme := range map[string]func(password string) auth.Scheme{
		"basic":              func(password string) auth.Scheme { return auth.Basic("operator", password) },
		"client credentials": func(password string) auth.Scheme { return auth.ClientCredentials(endpoint, "operator", password) },
	} {
		plant.Run(t, name, func(t *testing.T) {
			d := newDirectory(t)
			shared := source.WithSource(d.Connect(4, "").Source())
			for _, err := range plant.Together(20, func(id string) error {
				return plant.Connect(t, source.Config{}, shared, source.WithAuth(scheme(wrong))).Read(id)
			}) {
				wantRejected(t, err)
			}
			d.wantFailed(1)
			must(t, plant.Connect(t, source.Config{}, shared, source.WithAuth(scheme(right))).Read("a"))
		})
	}
}

func TestCorrectingOneOfTwoCredentialsIsEnough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := plant.Holding(wrong)
		c := newDirectory(t).Connect(4, "", auth.BasicFunc(v.Password), auth.HeaderKey("X-Site", "north"))
		wantRejected(t, c.Read("a"))
		v.Store(right)
		must(t, c.Read("a"))
	})
}

func TestCallerWhoGivesUpPassesItsTurnOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newDirectory(t).Connect(4, "", auth.Basic("operator", right))
		ctx, cancel := context.WithTimeout(t.Context(), plant.Latency/2)
		defer cancel()
		if failures := plant.Together(5, func(id string) error { return c.ReadWithin(ctx, id) }); len(failures) != 5 {
			t.Fatalf("%d of 5 calls failed", len(failures))
		}
		c.ReadAll(5)
	})
}

func TestHealthCheckDoesNotWaitBehindAPausedCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		d.before = func(x *plant.Exchange, header http.Header) (int, string) {
			header.Set("Retry-After", "100")
			return map[string]int{"/about": http.StatusTooManyRequests}[x.URL.Path], ""
		}
		c := d.Connect(4, "", auth.Basic("operator", right))
		go c.About() //nolint:errcheck // it ends with the test
		time.Sleep(30 * time.Second)
		must(t, c.Health())
	})
}
