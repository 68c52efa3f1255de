package auth

import (
	"context"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// Scheme is one way to sign in. It prints as its ID, never as its secret, and
// can be given to any number of clients.
type Scheme = signin.Scheme

// ErrRejected means that the credentials were refused, in this call or an earlier
// one. The RetryAt of the source.Error says when they will be tried again.
var ErrRejected = signin.ErrRejected

// A PasswordFunc supplies the current user and password, or client ID and secret.
// It is called for every request, from many goroutines, so it must be quick: cache
// what a vault returns. It must not call the source; [Session] is for that.
type PasswordFunc func(context.Context) (user, password string, err error)

// A KeyFunc supplies the current key or token, as a [PasswordFunc] does a password.
type KeyFunc func(context.Context) (string, error)

func (get KeyFunc) supply() signin.Supply {
	return signin.Supply{Get: func(ctx context.Context) (v signin.Values, err error) {
		v.Secret, err = get(ctx)
		return v, err
	}}
}
