package auth_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
)

// An API key, a session from a login on the same client, and a CSRF token depend on each other.
// They run under throttling, forbidden objects, expiring tokens and canceled calls.
func TestCombinedSchemesNeitherStallNorDuplicateAWrite(t *testing.T) {
	for _, limit := range []int{1, 4} {
		authtest.Run(t, fmt.Sprint("limit of ", limit), func(t *testing.T) {
			s := newAuthServer(t)
			s.tokenLifetime = 5 * time.Second
			session, csrf := requireCSRF(s), s.intercept
			s.intercept = func(r *authtest.Request, header http.Header) (int, string) {
				switch rand.N(60) {
				case 0:
					return http.StatusTooManyRequests, ""
				case 1:
					*session++
				}
				return csrf(r, header)
			}
			var c *authtest.Client
			login := func(ctx context.Context, user, password string) (string, time.Time, error) {
				return c.Login(ctx, user, password)
			}
			c = s.Connect(limit, `"MaxRetries": 10`,
				auth.HeaderKey("X-Site", "north"), auth.CSRF("/"), auth.Session(auth.Bearer, "operator", rightPassword, login))
			must(t, c.Read("a"))
			start := time.Now()
			authtest.Concurrently(20, func(caller string) error {
				for i := range 20 {
					ctx, cancel := context.WithTimeout(t.Context(), rand.N(5*time.Second))
					calls := []func() error{
						c.Health,
						func() error { return c.Write(fmt.Sprint(caller, "/", i)) },
						func() error { return c.ReadContext(ctx, caller) },
						func() error { return c.Read("forbidden" + caller) },
					}
					if err := calls[rand.N(len(calls))](); errors.Is(err, auth.ErrRejected) {
						t.Error(err)
					}
					cancel()
				}
				return nil
			})
			if took := time.Since(start); took > 4*time.Minute {
				t.Errorf("400 calls took %v", took)
			}
			written := map[string]bool{}
			for _, r := range s.Requests("/values", http.StatusOK) {
				if written[r.BodyText] {
					t.Errorf("%s was written twice", r.BodyText)
				}
				written[r.BodyText] = true
			}
			time.Sleep(time.Minute)
			must(t, c.Read("a"))
		})
	}
}
