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

	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// RFC 6749, section 2.3.1, says to form-encode the client's ID and secret in the Basic header.
// Some servers decode them and others compare them raw. Trying both would double every failed
// login, so this file picks the one form that is most likely to work.

// xsuaaClientID matches the IDs of SAP's XSUAA, such as "sb-app!t12" and "sb-1f!b3|it!b7".
var xsuaaClientID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`![a-z][0-9]+$`) })

// survivesDecoding reports whether both kinds of server read the raw credentials correctly.
func survivesDecoding(id, secret string) bool {
	return !strings.Contains(id, ":") &&
		!strings.ContainsFunc(id+secret, func(r rune) bool { return r == '+' || r == '%' || r > unicode.MaxASCII })
}

func (e TokenEndpoint) requestToken(ctx context.Context, c signin.Credentials) (*oauth2.Token, error) {
	config := clientcredentials.Config{
		ClientID: c.User, ClientSecret: c.Secret, TokenURL: e.URL, Scopes: e.Scopes, EndpointParams: e.Params,
		AuthStyle: oauth2.AuthStyleInHeader,
	}
	client := signin.HTTPClient(ctx)
	basic := basicClientAuth{next: client.Transport, encoded: !survivesDecoding(c.User, c.Secret)}
	pair := c.User + ":" + c.Secret
	if basic.encoded {
		pair = url.QueryEscape(c.User) + ":" + url.QueryEscape(c.Secret)
	}
	basic.credentials = base64.StdEncoding.EncodeToString([]byte(pair))

	// Credentials in the body are unambiguous, but a server need not accept them. XSUAA does.
	if e.SecretInBody || basic.encoded && xsuaaClientID().MatchString(c.User) {
		config.AuthStyle = oauth2.AuthStyleInParams
	} else {
		client.Transport = basic
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		for _, secret := range []string{basic.credentials, c.Secret} {
			refusal.ErrorDescription = redact.Secret(refusal.ErrorDescription, secret, false)
		}
	}
	return token, err
}

// basicClientAuth replaces the Basic header that x/oauth2 sets, which is always form-encoded.
type basicClientAuth struct {
	next        http.RoundTripper
	credentials string
	encoded     bool
}

func (b basicClientAuth) RoundTrip(req *http.Request) (*http.Response, error) {
	// An http.Client drops the header on a redirect to another host, and it must stay off.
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
