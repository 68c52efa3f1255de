package auth

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// Basic uses HTTP basic authentication.
func Basic(user, password string) Scheme { return basic(signin.Fixed(user, password)) }

// BasicFunc is [Basic] with credentials that may change.
func BasicFunc(get PasswordFunc) Scheme { return basic(signin.Provider{Get: get}) }

func basic(provider signin.Provider) Scheme {
	return signin.Define("basic", signin.Definition{Provider: provider, Header: "Authorization", Encode: encodeBasic})
}

func encodeBasic(c signin.Credentials) (signin.Field, error) {
	// Some APIs take a key as the user name, with no password. Such a key may contain a colon.
	if strings.Contains(c.User, ":") && c.Secret != "" {
		return signin.Field{}, errors.New("the user name cannot contain a colon")
	}
	return authorization("Basic", base64.StdEncoding.EncodeToString([]byte(c.User+":"+c.Secret)))
}
