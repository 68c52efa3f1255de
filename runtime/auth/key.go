package auth

import (
	"net/http"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// Bearer sends a token in the Authorization header.
func Bearer(token string) Scheme { return bearer(signin.Fixed("", token)) }

// BearerFunc is [Bearer] with a token that may change.
func BearerFunc(get KeyFunc) Scheme { return bearer(get.supply()) }

// HeaderKey sends an API key in the named header.
func HeaderKey(name, key string) Scheme { return apiKey(signin.Header, name, signin.Fixed("", key)) }

// HeaderKeyFunc is [HeaderKey] with a key that may change.
func HeaderKeyFunc(name string, get KeyFunc) Scheme { return apiKey(signin.Header, name, get.supply()) }

// QueryKey sends an API key as the named query parameter.
func QueryKey(name, key string) Scheme { return apiKey(signin.Query, name, signin.Fixed("", key)) }

// QueryKeyFunc is [QueryKey] with a key that may change.
func QueryKeyFunc(name string, get KeyFunc) Scheme { return apiKey(signin.Query, name, get.supply()) }

// CookieKey sends an API key as the named cookie.
func CookieKey(name, key string) Scheme { return apiKey(signin.Cookie, name, signin.Fixed("", key)) }

// CookieKeyFunc is [CookieKey] with a key that may change.
func CookieKeyFunc(name string, get KeyFunc) Scheme { return apiKey(signin.Cookie, name, get.supply()) }

func bearer(supply signin.Supply) Scheme {
	return signin.Define("bearer", signin.Definition{Supply: supply, Header: "Authorization", Encode: func(v signin.Values) (signin.Field, error) {
		return signin.NewField(signin.Header, "Authorization", "Bearer "+v.Secret)
	}})
}

func apiKey(place signin.Place, name string, supply signin.Supply) Scheme {
	var header string
	switch place {
	case signin.Header:
		name = http.CanonicalHeaderKey(name)
		header = name
	case signin.Cookie:
		header = "Cookie"
	}
	return signin.Define(string(place)+":"+name, signin.Definition{Supply: supply, Header: header, Encode: func(v signin.Values) (signin.Field, error) {
		return signin.NewField(place, name, v.Secret)
	}})
}
