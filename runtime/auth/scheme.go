package auth

import (
	"context"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// Scheme is an auth scheme. It prints as its ID, never as its secret, and any number of clients
// can share it.
type Scheme = signin.Scheme

// ErrRejected means that the credentials were refused, in this call or an earlier one. The RetryAt
// field of the source.Error says when they will be tried again.
var ErrRejected = signin.ErrRejected

// A PasswordFunc returns the current user and password, or client ID and secret. It is called for
// every request, from many goroutines, so it must be quick: cache what a vault returns. It must
// not call the source; use [Session] for that.
type PasswordFunc func(context.Context) (user, password string, err error)

// A KeyFunc returns the current API key or token. The rules for a [PasswordFunc] apply to it.
type KeyFunc func(context.Context) (string, error)

func (get KeyFunc) provider() signin.Provider {
	return signin.Provider{Get: func(ctx context.Context) (string, string, error) {
		key, err := get(ctx)
		return "", key, err
	}}
}
