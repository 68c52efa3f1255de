package auth

import (
	"net/http"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// Bearer sends a token in the Authorization header.
func Bearer(token string) Scheme { return bearer(signin.Fixed("", token)) }

// BearerFunc is [Bearer] with a token that may change.
func BearerFunc(get KeyFunc) Scheme { return bearer(get.provider()) }

// HeaderKey sends an API key in the named header.
func HeaderKey(name, key string) Scheme { return apiKey(signin.InHeader, name, signin.Fixed("", key)) }

// HeaderKeyFunc is [HeaderKey] with a key that may change.
func HeaderKeyFunc(name string, get KeyFunc) Scheme {
	return apiKey(signin.InHeader, name, get.provider())
}

// QueryKey sends an API key as the named query parameter.
func QueryKey(name, key string) Scheme { return apiKey(signin.InQuery, name, signin.Fixed("", key)) }

// QueryKeyFunc is [QueryKey] with a key that may change.
func QueryKeyFunc(name string, get KeyFunc) Scheme {
	return apiKey(signin.InQuery, name, get.provider())
}

// CookieKey sends an API key as the named cookie.
func CookieKey(name, key string) Scheme { return apiKey(signin.InCookie, name, signin.Fixed("", key)) }

// CookieKeyFunc is [CookieKey] with a key that may change.
func CookieKeyFunc(name string, get KeyFunc) Scheme {
	return apiKey(signin.InCookie, name, get.provider())
}

func bearer(provider signin.Provider) Scheme {
	encode := func(c signin.Credentials) (signin.Field, error) { return authorization("Bearer", c.Secret) }
	return signin.Define("bearer", signin.Definition{Provider: provider, Header: "Authorization", Encode: encode})
}

func authorization(scheme, value string) (signin.Field, error) {
	return signin.NewField(signin.InHeader, "Authorization", scheme+" "+value)
}

func apiKey(location signin.Location, name string, provider signin.Provider) Scheme {
	var header string
	switch location {
	case signin.InHeader:
		name = http.CanonicalHeaderKey(name)
		header = name
	case signin.InCookie:
		header = "Cookie"
	}
	encode := func(c signin.Credentials) (signin.Field, error) { return signin.NewField(location, name, c.Secret) }
	return signin.Define(string(location)+":"+name, signin.Definition{Provider: provider, Header: header, Encode: encode})
}
