package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// A TokenEndpoint says where and how an OAuth 2 client gets its tokens.
type TokenEndpoint struct {
	// URL is required. It must be https if the source's base URL is.
	URL    string
	Scopes []string
	// Params are additional parameters of the token request, such as an audience.
	Params url.Values
	// SecretInBody sends the client's ID and secret in the form body, for an endpoint that does
	// not accept basic authentication. Trying both ways would double every failed login.
	SecretInBody bool
}

// ClientCredentials uses the OAuth 2 client credentials grant. The token request uses the
// connection's TLS settings, transport and retries.
func ClientCredentials(endpoint TokenEndpoint, clientID, secret string) Scheme {
	return endpoint.scheme(signin.Fixed(clientID, secret))
}

// ClientCredentialsFunc is [ClientCredentials] with an ID and a secret that may change.
func ClientCredentialsFunc(endpoint TokenEndpoint, get PasswordFunc) Scheme {
	return endpoint.scheme(signin.Provider{Get: get})
}

func (e TokenEndpoint) scheme(provider signin.Provider) Scheme {
	return oauth(signin.Definition{Provider: provider, Realm: e.URL, Validate: e.validate}, false, e.requestToken)
}

func (e TokenEndpoint) validate(base *url.URL) error {
	u, err := url.Parse(e.URL)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil:
		return errors.New(`the token URL must be an http or https URL without a user, such as "https://login.example/token"`)
	case u.Scheme == "http" && base.Scheme == "https":
		return errors.New("the token URL must be https, because BaseUrl is")
	}
	return nil
}

// TokenSource sends the tokens of an oauth2.TokenSource. When a token expires or is refused, it
// asks for a new one once for all callers. The token source makes its own requests, with its own
// TLS settings; use [TokenSourceFunc] to give it the connection's.
func TokenSource(source oauth2.TokenSource) Scheme {
	return TokenSourceFunc(func(context.Context) oauth2.TokenSource { return source })
}

// TokenSourceFunc is [TokenSource] with a token source that is created for each new token. The
// context makes x/oauth2 use the connection's TLS settings, transport and retries.
func TokenSourceFunc(source func(context.Context) oauth2.TokenSource) Scheme {
	get := func(ctx context.Context, _ signin.Credentials) (*oauth2.Token, error) { return source(ctx).Token() }
	return oauth(signin.Definition{Provider: signin.Fixed("", "")}, true, get)
}

// oauth completes d as a scheme that sends the tokens from get. mayBeStatic says that get may
// return the same token forever, if that token has no expiry.
func oauth(d signin.Definition, mayBeStatic bool, get func(context.Context, signin.Credentials) (*oauth2.Token, error)) Scheme {
	d.Header, d.Stage = "Authorization", signin.StageIssuer
	d.Fetch = func(ctx context.Context, req signin.FetchRequest) (signin.Token, error) {
		token, err := get(withHTTPClient(ctx), req.Credentials)
		if err != nil {
			return signin.Token{}, tokenError(err)
		}
		if token == nil || token.AccessToken == "" {
			return signin.Token{}, errNoToken
		}
		field, err := authorization(token.Type(), token.AccessToken)
		return signin.Token{Fields: []signin.Field{field}, Expires: token.Expiry, Static: mayBeStatic && token.Expiry.IsZero()}, err
	}
	return signin.Define("bearer", d)
}

var errNoToken = errors.New("the token is empty")

func withHTTPClient(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, signin.HTTPClient(ctx))
}

// tokenError rewrites an error of x/oauth2 without the response body and the URL, which may hold
// secrets. It marks a refusal of the credentials as a rejection.
func tokenError(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("asking for a token: %w", failed.Err)
	}
	failed, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || failed.Response == nil {
		return err
	}
	status := failed.Response.StatusCode
	detail := strings.Join(strings.Fields(failed.ErrorCode+" "+failed.ErrorDescription), " ")
	message := fmt.Sprintf("the token endpoint responded with %d %s: %.300s", status, http.StatusText(status), detail)
	err = errors.New(strings.TrimSuffix(message, ": "))
	if isRefusal(status) && !slices.Contains(unrelatedErrorCodes, failed.ErrorCode) {
		return signin.Rejected(err)
	}
	return err
}

// unrelatedErrorCodes are the OAuth 2 errors that say nothing about the credentials.
var unrelatedErrorCodes = []string{
	"invalid_scope", "invalid_target", "unsupported_grant_type", "temporarily_unavailable", "server_error",
}

// isRefusal reports whether a login that failed with this status may count toward a lockout.
func isRefusal(status int) bool {
	return status < http.StatusInternalServerError &&
		status != http.StatusNotFound && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}
