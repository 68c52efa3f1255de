package auth

import (
	"cmp"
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

// A Login exchanges a password for a token and its expiry, which is zero if it is unknown.
//
// It must pass ctx on. It may call the client that is logging in: such a call is sent without the
// session token, and is retried even if it is a POST. For other requests, use [HTTPClient].
//
// Its error counts as a rejection of the password, unless it is a network failure, a timeout, or
// a generated call's 404, 408, 429 or 5xx.
type Login func(ctx context.Context, user, password string) (token string, expires time.Time, err error)

// Session logs in once for all callers, and again when the token expires or is refused. carrier
// turns the token into the scheme that sends it: pass [Bearer], or a function that calls
// [HeaderKey], [QueryKey] or [CookieKey].
func Session(carrier func(token string) Scheme, user, password string, login Login) Scheme {
	return session(carrier, signin.Fixed(user, password), login)
}

// SessionFunc is [Session] with credentials that may change.
func SessionFunc(carrier func(token string) Scheme, get PasswordFunc, login Login) Scheme {
	return session(carrier, signin.Provider{Get: get}, login)
}

// HTTPClient returns a client for the requests of a [Login], which uses the connection's TLS
// settings, transport, limits and retries. It returns nil unless ctx is the context of a Login.
func HTTPClient(ctx context.Context) *http.Client { return signin.HTTPClient(ctx) }

func session(carrier func(string) Scheme, provider signin.Provider, login Login) Scheme {
	sample := carrier("")
	sender := signin.DefinitionOf(sample)
	return signin.Define(sample.String(), signin.Definition{
		Provider: provider, Header: sender.Header, Realm: "session", Stage: signin.StageSession,
		Validate: func(*url.URL) error {
			if sender.Encode == nil || !sender.Provider.Fixed {
				return errors.New("the carrier of a session must return Bearer, HeaderKey, QueryKey, CookieKey or Basic")
			}
			return nil
		},
		Fetch: func(ctx context.Context, req signin.FetchRequest) (signin.Token, error) {
			token, expires, err := login(withHTTPClient(ctx), req.User, req.Secret)
			if err != nil || token == "" {
				return signin.Token{}, loginError(cmp.Or(err, errNoToken), req.Client.StatusOf(err))
			}
			user, secret, _ := signin.DefinitionOf(carrier(token)).Provider.Get(ctx) // fixed, so it cannot fail
			field, err := sender.Encode(signin.Credentials{User: user, Secret: secret})
			return signin.Token{Fields: []signin.Field{field}, Expires: expires}, err
		},
	})
}

// transientErrors are the failures that say nothing about the password.
var transientErrors = []error{
	resilience.ErrConnection, resilience.ErrTimeout, resilience.ErrCircuitOpen, resilience.ErrClosed, resilience.ErrQueueStalled,
	context.Canceled, context.DeadlineExceeded,
}

// loginError treats an unknown failure as a rejection, to protect the account. Servers refuse a
// password with a 400, or with an error in a 200, as often as with a 401.
func loginError(err error, status int) error {
	if _, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return tokenError(err)
	}
	_, network := errors.AsType[net.Error](err)
	err = fmt.Errorf("logging in: %w", err)
	if network || !isRefusal(status) || slices.ContainsFunc(transientErrors, func(e error) bool { return errors.Is(err, e) }) {
		return err
	}
	return signin.Rejected(err)
}
