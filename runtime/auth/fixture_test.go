package auth_test

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/plant"
	"github.com/sturdy/sturdy/runtime/source"
)

const right, wrong = "correct-horse", "battery-staple"

var endpoint = auth.TokenEndpoint{URL: "http://login.test/token"}

// A directory is a source that takes one password in any scheme, and the tokens
// that it has issued. Tags whose ID starts with "forbidden" answer 401 to all.
type directory struct {
	*plant.Server
	password string
	life     time.Duration // of a token
	open     string        // a path that looks at no credentials
	// before, if it returns a status, answers in the directory's place.
	before plant.Handler

	failed int // sign-ins with a wrong password
	tokens map[string]time.Time
	issued int
}

func newDirectory(t *testing.T) *directory {
	d := &directory{password: right, life: time.Hour, tokens: map[string]time.Time{}}
	d.Server = plant.Start(t, d.handle)
	return d
}

func presented(x *plant.Exchange) string {
	if _, password, ok := x.BasicAuth(); ok {
		return password
	}
	if cookie, err := x.Cookie("key"); err == nil {
		return cookie.Value
	}
	return cmp.Or(strings.TrimPrefix(x.Header.Get("Authorization"), "Bearer "), x.Header.Get("X-Key"), x.FormValue("key"), x.FormValue("client_secret"))
}

func (d *directory) handle(x *plant.Exchange, header http.Header) (int, string) {
	if d.before != nil {
		if status, body := d.before(x, header); status != 0 {
			return status, body
		}
	}
	path, given := x.URL.Path, presented(x)
	if path == "/login" {
		given = x.Sent
	}
	expires, isToken := d.tokens[given]
	switch {
	case path == d.open:
		return http.StatusOK, ""
	case given == "", isToken && !x.At.Before(expires):
		return http.StatusUnauthorized, ""
	case !isToken && given != d.password:
		d.failed++
		return http.StatusUnauthorized, fmt.Sprintf(`{"error": "invalid_client", "error_description": "%s is wrong"}`, given)
	case strings.HasPrefix(path, "/tags/forbidden"):
		return http.StatusUnauthorized, ""
	case path != "/login" && path != "/token":
		return http.StatusOK, ""
	}
	d.issued++
	token := fmt.Sprint("issued-token-", d.issued)
	if d.tokens[token] = x.At.Add(d.life); path == "/login" {
		return http.StatusOK, `"` + token + `"`
	}
	return http.StatusOK, fmt.Sprintf(`{"access_token": %q, "token_type": "bearer", "expires_in": %.0f}`, token, d.life.Seconds())
}

func (d *directory) revokeTokens() {
	d.Change(func() {
		for token := range d.tokens {
			d.tokens[token] = time.Time{}
		}
	})
}

// failing has the next requests for a path answered with the statuses.
func (d *directory) failing(path string, statuses ...int) {
	d.Change(func() {
		d.before = func(x *plant.Exchange, _ http.Header) (status int, _ string) {
			if x.URL.Path == path && len(statuses) > 0 {
				status, statuses = statuses[0], statuses[1:]
			}
			return status, ""
		}
	})
}

func (d *directory) wantFailed(count int) {
	d.T.Helper()
	d.Change(func() {
		if d.failed != count {
			d.T.Errorf("%s: %d failed sign-ins, want %d", d.T.Name(), d.failed, count)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRejected(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, auth.ErrRejected) {
		t.Fatalf("got %v, want ErrRejected", err)
	}
}

// wantStatus checks for the failure of one call, with no word on the credentials.
func wantStatus(t *testing.T, err error, status int) {
	t.Helper()
	if e, ok := errors.AsType[*source.Error](err); !ok || e.StatusCode != status || errors.Is(err, auth.ErrRejected) {
		t.Fatalf("got %v, want a plain %d", err, status)
	}
}
