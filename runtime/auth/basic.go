package auth

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// Basic is HTTP basic authentication.
func Basic(user, password string) Scheme { return basic(signin.Fixed(user, password)) }

// BasicFunc is [Basic] with credentials that may change.
func BasicFunc(get PasswordFunc) Scheme { return basic(signin.FromPassword(get)) }

func basic(supply signin.Supply) Scheme {
	return signin.Define("basic", signin.Definition{Supply: supply, Header: "Authorization", Encode: func(v signin.Values) (signin.Field, error) {
		// A key that is sent as the user may hold the colon itself.
		if strings.Contains(v.User, ":") && v.Secret != "" {
			return signin.Field{}, errors.New("the user's name cannot hold a colon")
		}
		return signin.NewField(signin.Header, "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(v.User+":"+v.Secret)))
	}})
}
