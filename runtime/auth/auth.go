// Package auth holds the ways in which a client signs in. Generated clients have
// an option for each scheme that their description declares; for one that declares
// none, pass a [Scheme] to source.WithAuth. It imports no other package of this
// module.
package auth

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Scheme is one way to sign in. It prints as its ID, never as its secret.
type Scheme struct {
	id string
	// Functions keep the secret out of reach of fmt and of reflection.
	apply   func(*http.Request)
	secrets func() []string
}

func newScheme(id string, apply func(*http.Request), secrets ...string) Scheme {
	return Scheme{id, apply, func() []string { return secrets }}
}

// Basic is HTTP basic authentication.
func Basic(user, password string) Scheme {
	encoded := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	return newScheme("basic", setHeader("Authorization", "Basic "+encoded), encoded, password)
}

// Bearer sends a token in the Authorization header.
func Bearer(token string) Scheme {
	return newScheme("bearer", setHeader("Authorization", "Bearer "+token), token)
}

// HeaderKey sends an API key in the named header.
func HeaderKey(name, key string) Scheme {
	name = http.CanonicalHeaderKey(name)
	return newScheme("header:"+name, setHeader(name, key), key)
}

// QueryKey sends an API key as the named query parameter.
func QueryKey(name, key string) Scheme {
	prefix := url.QueryEscape(name) + "="
	return newScheme("query:"+name, func(req *http.Request) {
		pairs := slices.DeleteFunc(strings.Split(req.URL.RawQuery, "&"), func(p string) bool { return p == "" || strings.HasPrefix(p, prefix) })
		req.URL.RawQuery = strings.Join(append(pairs, prefix+url.QueryEscape(key)), "&")
	}, key)
}

// CookieKey sends an API key as the named cookie.
func CookieKey(name, key string) Scheme {
	return newScheme("cookie:"+name, func(req *http.Request) { req.AddCookie(&http.Cookie{Name: name, Value: key}) }, key)
}

func setHeader(name, value string) func(*http.Request) {
	return func(req *http.Request) { req.Header[name] = []string{value} }
}

// String returns the ID by which descriptors know the scheme.
func (s Scheme) String() string { return s.id }

// Apply adds the credentials to a request. Only the runtime calls it.
func (s Scheme) Apply(req *http.Request) { s.apply(req) }

// Secrets returns what must not appear in a message. Only the runtime calls it.
func (s Scheme) Secrets() []string { return s.secrets() }
