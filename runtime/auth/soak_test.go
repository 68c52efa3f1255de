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
	"github.com/sturdy/sturdy/runtime/auth/internal/plant"
)

// A key, a session from the same client and a CSRF token each wait for the others,
// under faults, forbidden objects, revocations and callers who give up.
func TestSchemesTogetherNeitherStallNorDoubleAWrite(t *testing.T) {
	for _, limit := range []int{1, 4} {
		plant.Run(t, fmt.Sprint("cap of ", limit), func(t *testing.T) {
			d := newDirectory(t)
			d.life = 5 * time.Second
			session, csrf := gateway(d), d.before
			d.before = func(x *plant.Exchange, header http.Header) (int, string) {
				switch rand.N(60) {
				case 0:
					return http.StatusTooManyRequests, ""
				case 1:
					*session++
				}
				return csrf(x, header)
			}
			var c *plant.Client
			login := func(ctx context.Context, user, password string) (string, time.Time, error) {
				return c.Login(ctx, user, password)
			}
			c = d.Connect(limit, `"MaxRetries": 10`, auth.HeaderKey("X-Site", "north"), auth.CSRF("/"), auth.Session(auth.Bearer, "operator", right, login))
			must(t, c.Read("a"))
			start := time.Now()
			plant.Together(20, func(caller string) error {
				for i := range 20 {
					ctx, cancel := context.WithTimeout(t.Context(), rand.N(5*time.Second))
					calls := []func() error{
						c.Health,
						func() error { return c.Write(fmt.Sprint(caller, "/", i)) },
						func() error { return c.ReadWithin(ctx, caller) },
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
			for _, x := range d.Seen("/values", http.StatusOK) {
				if written[x.Sent] {
					t.Errorf("%s was written twice", x.Sent)
				}
				written[x.Sent] = true
			}
			time.Sleep(time.Minute)
			must(t, c.Read("a"))
		})
	}
}
