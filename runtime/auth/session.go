package auth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"

	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// A Login trades a password for a token, and for the time when that expires or zero.
//
// It must pass ctx on. A call with it on the client that is signing in goes without
// the session and is retried even if it is a POST; for other requests there is [HTTPClient].
//
// Its error counts as a rejection of the password unless it is known to be something
// else: a failure of the network, a timeout, or a call's 404, 408, 429 or 5xx.
type Login func(ctx context.Context, user, password string) (token string, expires time.Time, err error)

// Session signs in with a token from a login, once for all callers, and again when
// the token expires or is refused. The token travels in the scheme that carrier
// makes of it: pass [Bearer], or a function that calls [HeaderKey], [QueryKey] or [CookieKey].
func Session(carrier func(token string) Scheme, user, password string, login Login) Scheme {
	return session(carrier, signin.Fixed(user, password), login)
}

// SessionFunc is [Session] with credentials that may change.
func SessionFunc(carrier func(token string) Scheme, get PasswordFunc, login Login) Scheme {
	return session(carrier, signin.FromPassword(get), login)
}

// HTTPClient returns, for the context of a [Login], a client that follows the
// connection's TLS settings, transport, limits and retries. For any other it returns nil.
func HTTPClient(ctx context.Context) *http.Client { return signin.HTTPClient(ctx) }

func session(carrier func(string) Scheme, supply signin.Supply, login Login) Scheme {
	blank := carrier("")
	kind := signin.DefinitionOf(blank)
	return signin.Define(blank.String(), signin.Definition{
		Supply: supply, Header: kind.Header, Realm: "session", Stage: signin.Session,
		Check: func(*url.URL) error {
			if kind.Encode == nil || kind.Supply.Get != nil {
				return errors.New("a session's token must travel in Bearer, HeaderKey, QueryKey, CookieKey or Basic")
			}
			return nil
		},
		Fetch: func(ctx context.Context, errand signin.Errand) (signin.Grant, error) {
			token, expires, err := login(withHTTPClient(ctx), errand.User, errand.Secret)
			if err == nil && token == "" {
				err = errNoToken
			}
			if err != nil {
				return signin.Grant{}, loginError(err, errand.StatusOf(err))
			}
			field, err := kind.Encode(signin.DefinitionOf(carrier(token)).Supply.Values)
			return signin.Grant{Fields: []signin.Field{field}, Expires: expires}, err
		},
	})
}

// passing are the failures that say nothing about a password.
var passing = []error{
	resilience.ErrConnection, resilience.ErrTimeout, resilience.ErrCircuitOpen, resilience.ErrClosed, resilience.ErrQueueStalled,
	context.Canceled, context.DeadlineExceeded,
}

// loginError errs on the side of the account, since servers refuse a password with
// a 400, or a 200 that says so, as often as with a 401.
func loginError(err error, status int) error {
	if _, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return tokenError(err)
	}
	_, network := errors.AsType[net.Error](err)
	err = fmt.Errorf("logging in: %w", err)
	if network || !refuses(status) || slices.ContainsFunc(passing, func(target error) bool { return errors.Is(err, target) }) {
		return err
	}
	return signin.Rejected(err)
}
