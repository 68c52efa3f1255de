package signin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// A Config is where a client's requests go, and what all of them carry.
type Config struct {
	Base   *url.URL
	Header http.Header
	// URL returns that of a path below Base.
	URL func(path string) *url.URL
	// StatusOf is for [Errand].
	StatusOf func(error) int
	// Classifier returns what applies the source's rules to a request of no operation.
	Classifier func(*url.URL) resilience.Classifier
	// KeepCookies gives the requests of a fetch the client's cookies too.
	KeepCookies bool
}

// A Client holds the credentials of one generated client.
type Client struct {
	Config
	source      *Source
	credentials []*credential // by stage
	jars        jars

	closing context.Context
	cancel  context.CancelFunc
}

// NewClient refuses fixed credentials that cannot be sent. It calls no supplier.
func NewClient(source *Source, address Config, schemes []Scheme) (*Client, error) {
	c := &Client{Config: address, source: source}
	for _, scheme := range schemes {
		if scheme.definition == nil {
			return nil, errors.New("WithAuth: the scheme was not made by package auth")
		}
		cred := &credential{id: scheme.id, Definition: DefinitionOf(scheme)}
		if cred.Check != nil {
			if err := cred.Check(address.Base); err != nil {
				return nil, cred.explain(err)
			}
		}
		if cred.Supply.Get == nil {
			if _, err := cred.current(context.Background()); err != nil {
				return nil, err
			}
		}
		c.credentials = append(c.credentials, cred)
	}
	slices.SortStableFunc(c.credentials, func(a, b *credential) int { return cmp.Compare(a.Stage, b.Stage) })
	c.closing, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

// Close ends the fetches under way and closes the client's own connections.
func (c *Client) Close() {
	c.cancel()
	for _, cred := range c.credentials {
		cred.lines.close()
	}
}

// A Call is a [resilience.Call] with what sign-in has to know.
type Call struct {
	resilience.Call
	// Confirms says that a success shows the credentials to be good.
	Confirms bool
	// AcceptsHTML says that an HTML page passes for a success. It may be a sign-in page,
	// so it proves nothing.
	AcceptsHTML bool
	// CallerHeader holds the headers that the caller has set for this call alone.
	CallerHeader http.Header

	checks *evidence // the suspect, if the call is a check
}

// Signer returns the signer of a call that wants the schemes with some IDs, or nil
// if it needs none.
func (c *Client) Signer(ctx context.Context, call Call, wants func(id string) bool) *Signer {
	within := fetchingIn(ctx)
	if within == nil && len(c.credentials) == 0 {
		return nil
	}
	s := &Signer{client: c, call: call, within: within}
	s.parts = s.few[:0]
	s.call.Idempotent = call.Idempotent || within != nil
	for _, cred := range c.credentials {
		if cred.Certificate != nil || wants(cred.id) {
			s.parts = append(s.parts, part{credential: cred})
		}
	}
	if len(s.parts) == 0 && within == nil {
		return nil
	}
	return s
}

// sibling returns a signer with the same schemes, for a GET that serves this call.
func (s *Signer) sibling(call Call) *Signer {
	other := &Signer{client: s.client, call: call}
	for _, p := range s.parts {
		other.parts = append(other.parts, part{credential: p.credential})
	}
	return other
}

// Secrets returns what must not appear in a message about the call. The signer may be nil.
func (c *Client) Secrets(s *Signer) []string {
	var parts []part
	var secrets []string
	if s != nil {
		parts = slices.Clone(s.parts)
		if s.within != nil {
			secrets = append(secrets, s.within.secret.Secret)
		}
		if s.flight.request != nil {
			secrets = append(secrets, s.flight.request.Header.Get("Authorization"))
		}
	}
	for _, cred := range c.credentials {
		parts = append(parts, part{credential: cred, secret: cred.latest.Load(), grant: cred.lease.grant.Load()})
	}
	for _, p := range parts {
		if p.secret != nil && p.Certificate == nil {
			secrets = append(secrets, p.secret.Secret)
		}
		for f := range p.fields {
			// A short cookie, such as SAP's client number, is no secret of its own.
			const shortest = 8
			if word := f.value[strings.LastIndexByte(f.value, ' ')+1:]; p.Stage != WriteToken || len(word) >= shortest {
				secrets = append(secrets, word)
			}
		}
	}
	return secrets
}
