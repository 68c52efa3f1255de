package signin

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"sync/atomic"
)

// Credentials are what the user configures. An API key or a token is a Secret without a User.
type Credentials struct{ User, Secret string }

// A Provider gives a scheme its credentials. Get is called for every request, unless Fixed is set.
type Provider struct {
	Get   func(context.Context) (user, secret string, err error)
	Fixed bool
}

// Fixed returns a provider of credentials that never change.
func Fixed(user, secret string) Provider {
	return Provider{Fixed: true, Get: func(context.Context) (string, string, error) { return user, secret, nil }}
}

// A digest identifies credentials without revealing them.
type digest [sha256.Size]byte

func digestOf(parts ...string) digest { return sha256.Sum256(fmt.Appendf(nil, "%q", parts)) }

// add combines the digests of credentials that are sent together. The order does not matter.
func (d *digest) add(other digest) { subtle.XORBytes(d[:], d[:], other[:]) }

// loadedCredentials are one result of a provider, checked and encoded.
type loadedCredentials struct {
	Credentials
	digest digest
	fields []Field // the result of Encode, if the scheme has it
}

// A clientScheme is a scheme with the state that one client keeps for it.
type clientScheme struct {
	id string
	Definition
	latest atomic.Pointer[loadedCredentials]
	tokens tokenCache
	conns  connPool
	// ownAccount guards the fetches of a scheme whose credentials are hidden from us, such as
	// an oauth2.TokenSource. Nothing shows whether another client uses the same ones.
	ownAccount *account
}

// load returns the current credentials. It returns the same pointer until they change.
func (c *clientScheme) load(ctx context.Context) (*loadedCredentials, error) {
	latest := c.latest.Load()
	if latest != nil && c.Provider.Fixed {
		return latest, nil
	}
	user, secret, err := c.Provider.Get(ctx)
	if err != nil {
		return nil, c.wrap(fmt.Errorf("getting the credentials: %w", err))
	}
	if latest != nil && latest.Credentials == (Credentials{user, secret}) {
		return latest, nil
	}
	loaded := &loadedCredentials{Credentials: Credentials{user, secret}, digest: digestOf(c.id, c.Realm, user, secret)}
	if c.Certificate == nil {
		err = checkPrintable(user + secret)
	}
	if err == nil && c.Encode != nil {
		loaded.fields = make([]Field, 1)
		loaded.fields[0], err = c.Encode(loaded.Credentials)
	}
	if err != nil {
		return nil, c.wrap(err)
	}
	c.latest.Store(loaded)
	return loaded, nil
}

func (c *clientScheme) wrap(err error) error { return fmt.Errorf("authentication (%s): %w", c.id, err) }
