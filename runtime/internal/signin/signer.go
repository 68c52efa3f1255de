package signin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience"
)

const (
	// maxCredentialsAge is how long a request may queue before its providers are called again.
	maxCredentialsAge = 100 * time.Millisecond
	// maxUnusedTokens is how many tokens may expire unused while a call queues before it fails.
	maxUnusedTokens = 5
)

// Call adds the per-call options of authentication to a [resilience.Call].
type Call struct {
	resilience.Call
	// Confirms is set if a success shows that the credentials are valid.
	Confirms bool
	// AcceptsHTML is set if an HTML page counts as a success of the operation. The page may be
	// a login form, so it does not confirm the credentials.
	AcceptsHTML bool
	// CallerHeader holds the headers that the caller has set for this call only.
	CallerHeader http.Header

	probeFor *operationHistory // if the call is a probe, the operation whose 401s led to it
}

// A Signer authenticates the requests of one call. It implements [resilience.Signer].
type Signer struct {
	client  *Client
	call    Call
	fetch   *fetchInfo // set if the call is made by a token fetch
	schemes []callScheme

	ctx      context.Context
	path     string
	loadedAt time.Time // when the providers were last called; zero if all are fixed
	// account stands for all the credentials on the request together, because a 401 does not
	// say which of them is wrong. It is nil if the lockout rules apply to none of them.
	account      *account
	locked       *account // the account whose callLock this call holds
	attempt      attempt
	acquired     bool            // the account counts the attempt as in flight
	handshake    *handshakeState // set if a scheme has a Handshake
	unusedTokens int
	err          error // ends the call
}

// A callScheme is a scheme with the credentials and the token that one call uses.
type callScheme struct {
	*clientScheme
	creds   *loadedCredentials
	token   *cachedToken
	renewed bool // the call has used its one token renewal
}

func (c *callScheme) fields() []Field {
	switch {
	case c.token != nil:
		return c.token.Fields
	case c.creds != nil:
		return c.creds.fields
	}
	return nil
}

// Signer returns the signer for a call that uses the schemes whose IDs satisfy wants. It returns
// nil if the call needs no signer.
func (c *Client) Signer(ctx context.Context, call Call, wants func(id string) bool) *Signer {
	var schemes []callScheme
	for _, scheme := range c.schemes {
		if scheme.Certificate != nil || wants(scheme.id) {
			schemes = append(schemes, callScheme{clientScheme: scheme})
		}
	}
	fetch := fetchFrom(ctx)
	if fetch != nil {
		call.Idempotent = true // logging in twice does no harm
	} else if schemes == nil {
		return nil
	}
	return &Signer{client: c, call: call, fetch: fetch, schemes: schemes}
}

// forCall returns a signer with the same schemes, for a probe or the GET of a token fetch.
func (s *Signer) forCall(call Call) *Signer {
	other := &Signer{client: s.client, call: call}
	for _, scheme := range s.schemes {
		other.schemes = append(other.schemes, callScheme{clientScheme: scheme.clientScheme})
	}
	return other
}

// Do makes the call. It may add to the URL and the headers of req.
func (s *Signer) Do(req *http.Request) (resilience.Result, error) {
	s.ctx, s.path = req.Context(), req.URL.Path
	isRead := req.Method == http.MethodGet || req.Method == http.MethodHead || req.Method == http.MethodOptions
	s.schemes = slices.DeleteFunc(s.schemes, func(scheme callScheme) bool {
		wouldDeadlock := s.fetch != nil && s.fetch.client == s.client && scheme.Stage >= s.fetch.stage
		return wouldDeadlock || scheme.Stage == StageCSRF && isRead || s.call.CallerHeader[scheme.Header] != nil
	})
	transport := s.client.source.transport()
	for i, scheme := range s.schemes {
		if scheme.Handshake != nil {
			s.handshake, req = startHandshake(transport, &s.schemes[i], req)
			defer s.handshake.end()
		}
	}
	defer s.end()
	call := s.call.Call
	call.Signer = s
	result, err := transport.Do(req, call)
	if err == nil || errors.Is(s.err, ErrRejected) {
		err = s.err
	}
	if r, ok := errors.AsType[*Rejection](err); ok {
		result.RetryAt = r.RetryAt
	}
	return result, err
}

// Prepare gets the credentials and tokens, and waits until the lockout rules allow a request.
func (s *Signer) Prepare(ctx context.Context) error {
	for s.err == nil {
		if err := s.loadCredentials(ctx); err != nil {
			return err
		}
		if err := s.loadTokens(ctx); err != nil {
			return err
		}
		s.selectAccount()
		probeDue, err := s.waitForAccount(ctx)
		if err != nil || !probeDue || s.call.probeFor != nil {
			return err
		}
		if err := s.probe(ctx); err != nil {
			return err
		}
	}
	return s.err
}

func (s *Signer) loadCredentials(ctx context.Context) (err error) {
	for i := range s.schemes {
		scheme := &s.schemes[i]
		if scheme.creds, err = scheme.load(ctx); err != nil {
			return err
		}
		if !scheme.Provider.Fixed {
			s.loadedAt = time.Now()
		}
	}
	return nil
}

func (s *Signer) loadTokens(ctx context.Context) (err error) {
	for i := range s.schemes {
		if scheme := &s.schemes[i]; !s.useCachedToken(scheme) {
			s.unlock() // the fetch may need the lock
			if scheme.token, err = scheme.tokens.renew(ctx, s.tokenOwner(scheme), s.fetcher(ctx, scheme)); err != nil {
				return err
			}
		}
	}
	return nil
}

// useCachedToken gives a scheme the latest token. It returns false if one must be fetched first.
func (s *Signer) useCachedToken(scheme *callScheme) bool {
	if scheme.Fetch == nil {
		return true
	}
	token := scheme.tokens.valid(s.tokenOwner(scheme))
	scheme.token = cmp.Or(token, scheme.token)
	return token != nil
}

// tokenOwner identifies the credentials with which a scheme's token is fetched.
func (s *Signer) tokenOwner(scheme *callScheme) (d digest) {
	if scheme.Stage != StageCSRF {
		return scheme.creds.digest
	}
	for _, other := range s.schemes {
		d.add(other.creds.digest)
	}
	return d
}

// Sign adds the credentials to a request. It returns false if the call must Prepare again,
// because a token expired or the account's state changed while the request queued.
func (s *Signer) Sign(req *http.Request) (signed resilience.Signed, ok bool) {
	if !s.refresh() {
		return signed, false
	}
	s.attempt.Call = &s.call
	if s.account != nil {
		if s.acquired = s.account.acquire(&s.attempt, s.path, s.tryLock); !s.acquired {
			return signed, false
		}
	}
	// net/http may still be reading a request that was sent, and a handshake changes the method.
	if s.attempt.request != nil || s.handshake != nil {
		req = req.Clone(req.Context())
	}
	signed.Request, s.attempt.request = req, req
	if s.err = s.addCredentials(&signed); s.err != nil {
		s.end()
	}
	return signed, s.err == nil
}

// refresh picks up the latest credentials and tokens, and reports whether all are available.
func (s *Signer) refresh() bool {
	// The request keeps its concurrency slot while the providers run. If it queued again
	// instead, a slow queue could keep it from ever being sent.
	if !s.loadedAt.IsZero() && time.Since(s.loadedAt) > maxCredentialsAge {
		if s.err = s.loadCredentials(s.ctx); s.err != nil {
			return false
		}
	}
	for i := range s.schemes {
		if scheme := &s.schemes[i]; !s.useCachedToken(scheme) {
			if !scheme.token.used.Load() && !scheme.token.discarded.Load() {
				if s.unusedTokens++; s.unusedTokens > maxUnusedTokens {
					s.err = scheme.wrap(errors.New("each token expires before the limits let a request through"))
				}
			}
			return false
		}
	}
	s.selectAccount()
	return true
}

func (s *Signer) addCredentials(signed *resilience.Signed) error {
	for _, scheme := range s.schemes {
		signed.HTTP1 = signed.HTTP1 || scheme.HTTP1
		for _, f := range scheme.fields() {
			f.set(signed.Request)
		}
		if scheme.token == nil {
			continue
		}
		s.attempt.hasToken = s.attempt.hasToken || scheme.NeedsNewToken == nil
		scheme.token.used.Store(true)
		if scheme.token.PerRequest != nil {
			f, err := scheme.token.PerRequest()
			if err != nil {
				return scheme.wrap(err)
			}
			f.set(signed.Request)
		}
	}
	if s.handshake == nil {
		return nil
	}
	return s.handshake.sign(signed, s.attempt.exclusive)
}
