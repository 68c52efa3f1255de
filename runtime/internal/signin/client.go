package signin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/time/rate"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// Config holds what this package needs to know about a generated client.
type Config struct {
	Base *url.URL
	// Header holds the headers of every request.
	Header http.Header
	// URL returns the URL of a path below Base.
	URL func(path string) *url.URL
	// StatusOf returns the HTTP status in the error of a generated client's call, or zero.
	StatusOf func(error) int
	// Classifier returns the classifier for a request that belongs to no operation.
	Classifier func(*url.URL) resilience.Classifier
	// KeepCookies makes the requests of a token fetch use the client's cookies too.
	KeepCookies bool
}

// A Client holds the credentials, tokens and cookies of one generated client.
type Client struct {
	config  Config
	source  *Source
	schemes []*clientScheme // sorted by stage
	jars    jarCache

	lifetime context.Context // canceled by Close
	cancel   context.CancelFunc
}

// NewClient returns an error if fixed credentials cannot be sent. It calls no other provider.
func NewClient(source *Source, config Config, schemes []Scheme) (*Client, error) {
	c := &Client{config: config, source: source}
	for _, s := range schemes {
		if s.definition == nil {
			return nil, errors.New("WithAuth: the scheme was not made by package auth")
		}
		scheme := &clientScheme{id: s.id, Definition: s.definition(), ownAccount: newAccount()}
		scheme.tokens.renewalLimiter = rate.NewLimiter(rate.Every(minTokenAge), maxUselessRenewals)
		if scheme.Validate != nil {
			if err := scheme.Validate(config.Base); err != nil {
				return nil, scheme.wrap(err)
			}
		}
		if scheme.Provider.Fixed {
			if _, err := scheme.load(context.Background()); err != nil {
				return nil, err
			}
		}
		c.schemes = append(c.schemes, scheme)
	}
	slices.SortStableFunc(c.schemes, func(a, b *clientScheme) int { return cmp.Compare(a.Stage, b.Stage) })
	c.lifetime, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

// Close cancels the token fetches in progress and closes the client's dedicated connections.
func (c *Client) Close() {
	c.cancel()
	for _, scheme := range c.schemes {
		scheme.conns.close()
	}
}

// Secrets returns the strings that must not appear in a message about a call. s may be nil.
func (c *Client) Secrets(s *Signer) (secrets []string) {
	var schemes []callScheme
	if s != nil {
		schemes = slices.Clone(s.schemes)
		if s.fetch != nil {
			secrets = append(secrets, s.fetch.creds.Secret)
		}
		if s.attempt.request != nil {
			secrets = append(secrets, s.attempt.request.Header.Get("Authorization"))
		}
	}
	for _, scheme := range c.schemes {
		schemes = append(schemes, callScheme{clientScheme: scheme, creds: scheme.latest.Load(), token: scheme.tokens.latest.Load()})
	}
	for _, scheme := range schemes {
		if scheme.creds != nil {
			secrets = append(secrets, scheme.creds.Secret)
		}
		for _, f := range scheme.fields() {
			// A CSRF token's short cookies, such as SAP's client number, are not secrets.
			const minSecretLength = 8
			lastWord := f.value[strings.LastIndexByte(f.value, ' ')+1:]
			if scheme.Stage != StageCSRF || len(lastWord) >= minSecretLength {
				secrets = append(secrets, lastWord)
			}
		}
	}
	return secrets
}
