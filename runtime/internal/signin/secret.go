package signin

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
)

// A digest identifies credentials without holding them.
type digest [sha256.Size]byte

func digestOf(parts ...string) digest { return sha256.Sum256(fmt.Appendf(nil, "%q", parts)) }

// add makes d the digest of credentials that are sent together, in any order.
func (d *digest) add(other *digest) { subtle.XORBytes(d[:], d[:], other[:]) }

// A secret is one value of a scheme's credentials.
type secret struct {
	Values
	digest digest
	field  Field // if the scheme has Encode
	// alone is its account when nothing travels with it, which saves most calls a look-up.
	alone atomic.Pointer[account]
}

// A credential is a scheme as one client uses it.
type credential struct {
	id string
	Definition
	latest atomic.Pointer[secret]
	lease  lease
	lines  linePool
}

// current asks for the credentials, and encodes them if they have changed.
func (c *credential) current(ctx context.Context) (*secret, error) {
	latest, values := c.latest.Load(), c.Supply.Values
	if c.Supply.Get != nil {
		var err error
		if values, err = c.Supply.Get(ctx); err != nil {
			return nil, c.explain(fmt.Errorf("getting the credentials: %w", err))
		}
	}
	if latest != nil && (c.Supply.Get == nil || latest.Values == values) {
		return latest, nil
	}
	s := &secret{Values: values, digest: digestOf(c.id, c.Realm, values.User, values.Secret)}
	var err error
	if c.Certificate == nil {
		err = CheckText(values.User + values.Secret)
	}
	if err == nil && c.Encode != nil {
		s.field, err = c.Encode(values)
	}
	if err != nil {
		return nil, c.explain(err)
	}
	c.latest.Store(s)
	return s, nil
}

func (c *credential) explain(err error) error { return fmt.Errorf("sign-in (%s): %w", c.id, err) }

// A scrubbed error stands in for one whose text held a secret. It answers
// [errors.Is] as that one did, but does not unwrap to it.
type scrubbed struct {
	text string
	is   func(error) bool
}

func (e *scrubbed) Error() string        { return e.text }
func (e *scrubbed) Is(target error) bool { return e.is(target) }

// scrub hides the secret in the error of a fetch, which may quote a server that repeats it.
func (s *secret) scrub(err error) error {
	if s.Secret == "" {
		return err
	}
	text := strings.NewReplacer(s.Secret, "[hidden]", url.QueryEscape(s.Secret), "[hidden]").Replace(err.Error())
	if text == err.Error() {
		return err
	}
	return &scrubbed{text, func(target error) bool { return errors.Is(err, target) }}
}
