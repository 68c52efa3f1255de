package auth

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/sturdy/sturdy/runtime/internal/redact"
	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// RFC 6749, section 2.3.1, has a client's ID and secret form-encoded before they go
// into the Basic header. Some servers decode them and others compare them raw, and
// trying both would double each failed sign-in. So one form is chosen that suits both.

// xsuaaClientID matches the IDs of SAP's XSUAA, such as "sb-app!t12" and "sb-1f!b3|it!b7".
var xsuaaClientID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`![a-z][0-9]+$`) })

// survivesDecoding reports whether a server reads the same credentials from a raw
// Basic header whether it decodes them or not.
func survivesDecoding(id, secret string) bool {
	return !strings.Contains(id, ":") &&
		!strings.ContainsFunc(id+secret, func(r rune) bool { return r == '+' || r == '%' || r > unicode.MaxASCII })
}

func (e TokenEndpoint) requestToken(ctx context.Context, v signin.Values) (*oauth2.Token, error) {
	config := clientcredentials.Config{
		ClientID: v.User, ClientSecret: v.Secret, TokenURL: e.URL, Scopes: e.Scopes, EndpointParams: e.Params, AuthStyle: oauth2.AuthStyleInHeader,
	}
	client := signin.HTTPClient(ctx)
	basic := basicClientAuth{next: client.Transport, encoded: !survivesDecoding(v.User, v.Secret)}
	pair := v.User + ":" + v.Secret
	if basic.encoded {
		pair = url.QueryEscape(v.User) + ":" + url.QueryEscape(v.Secret)
	}
	basic.credentials = base64.StdEncoding.EncodeToString([]byte(pair))

	// The form is unambiguous, but a server need not take it. XSUAA does.
	if e.SecretInBody || basic.encoded && xsuaaClientID().MatchString(v.User) {
		config.AuthStyle = oauth2.AuthStyleInParams
	} else {
		client.Transport = basic
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		for _, secret := range []string{basic.credentials, v.Secret} {
			refusal.ErrorDescription = redact.Secret(refusal.ErrorDescription, secret, false)
		}
	}
	return token, err
}

// basicClientAuth replaces the Basic header of x/oauth2, which always encodes.
type basicClientAuth struct {
	next        http.RoundTripper
	credentials string
	encoded     bool
}

func (b basicClientAuth) RoundTrip(req *http.Request) (*http.Response, error) {
	// A request that an http.Client has redirected to another host has no such header.
	if req.Header.Get("Authorization") != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Basic "+b.credentials)
		if b.encoded {
			// Cloud Foundry's UAA, in its compatibility mode, decodes only when told to.
			req.Header.Set("X-CF-Encoded-Credentials", "true")
		}
	}
	return b.next.RoundTrip(req)
}
