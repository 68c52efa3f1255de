package signin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/runtime/internal/record"
	"github.com/sturdy/sturdy/runtime/resilience"
)

const (
	// fetchTimeout is long enough for a token fetch with retries and a Retry-After pause.
	fetchTimeout = 5 * time.Minute
	// fetchOperation names the requests of a token fetch in events and metrics.
	fetchOperation = "sign-in"
)

// fetchInfo is in the context of a token fetch, and so of every call that the fetch makes.
type fetchInfo struct {
	client *Client
	stage  Stage
	creds  *loadedCredentials
}

type fetchKey struct{}

func fetchFrom(ctx context.Context) *fetchInfo {
	f, _ := ctx.Value(fetchKey{}).(*fetchInfo)
	return f
}

// HTTPClient returns the HTTP client for the token fetch that ctx belongs to, or nil.
func HTTPClient(ctx context.Context) *http.Client {
	if f := fetchFrom(ctx); f != nil {
		return &http.Client{Transport: f.client}
	}
	return nil
}

// RoundTrip sends a request of a token fetch. Logging in twice is harmless, so a POST is retried.
func (c *Client) RoundTrip(req *http.Request) (*http.Response, error) {
	transport, err := c.source.transportFor(c.config.Base, req.URL)
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	call := resilience.Call{Operation: fetchOperation, Idempotent: true}
	if f := fetchFrom(req.Context()); f != nil && f.stage == StageSession && c.config.KeepCookies {
		call.Jar = new(c.Jar(&Signer{client: c, fetch: f}, ""))
	}
	return transport.RoundTrip(req.WithContext(resilience.WithCall(req.Context(), call)))
}

// fetcher returns a function that fetches a scheme's token. The function may outlive the call.
func (s *Signer) fetcher(ctx context.Context, current *callScheme) func() (Token, error) {
	client, scheme, creds := s.client, current.clientScheme, current.creds
	getter := s.forCall(Call{Call: resilience.Call{Operation: fetchOperation}, Confirms: true, AcceptsHTML: true})
	detached := context.WithValue(record.WithSignIn(context.WithoutCancel(ctx), client.Secrets(s)...), fetchKey{}, &fetchInfo{client, scheme.Stage, creds})
	return func() (token Token, err error) {
		ctx, cancel := context.WithTimeout(detached, fetchTimeout)
		defer cancel()
		defer context.AfterFunc(client.lifetime, cancel)()
		fetch := func() (err error) {
			defer func() {
				// No caller could recover a panic on this goroutine.
				if r := recover(); r != nil {
					err = fmt.Errorf("panic: %v", r)
				}
				err = hideSecret(err, creds.Secret)
			}()
			token, err = scheme.Fetch(ctx, FetchRequest{creds.Credentials, &client.config, getter.get})
			return err
		}
		switch {
		case scheme.Stage == StageCSRF:
			err = fetch() // the signer of its GET applies the lockout rules
		case creds.Credentials == Credentials{}:
			err = scheme.ownAccount.guardFetch(ctx, fetch)
		default:
			err = client.source.account(creds.digest).guardFetch(ctx, fetch)
		}
		if err == nil {
			return token, nil
		} else if client.lifetime.Err() != nil {
			err = resilience.ErrClosed
		}
		return token, scheme.wrap(err)
	}
}

func (s *Signer) get(ctx context.Context, path string, header http.Header) (*http.Response, error) {
	config := &s.client.config
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "", nil) // these arguments cannot fail
	req.URL = config.URL(path)
	maps.Copy(req.Header, config.Header)
	maps.Copy(req.Header, header)
	req.Host = req.Header.Get("Host")
	s.call.Classifier = config.Classifier(req.URL)
	if config.KeepCookies {
		s.call.Jar = new(s.client.Jar(s, ""))
	}
	result, err := s.Do(req)
	result.Release()
	return result.Response, err
}

// A redactedError replaces an error whose text held a secret. It matches the same targets in
// [errors.Is], but does not unwrap to the original.
type redactedError struct {
	text string
	is   func(error) bool
}

func (e *redactedError) Error() string        { return e.text }
func (e *redactedError) Is(target error) bool { return e.is(target) }

// hideSecret redacts the error of a fetch, which may quote a server that echoes the secret.
func hideSecret(err error, secret string) error {
	if err != nil {
		if text := redact.Secret(err.Error(), secret, false); text != err.Error() {
			return &redactedError{text, func(target error) bool { return errors.Is(err, target) }}
		}
	}
	return err
}
