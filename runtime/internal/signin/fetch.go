package signin

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// fetchTimeout leaves room for retries and a pause.
const fetchTimeout = 5 * time.Minute

// fetching is in the context of a fetch, and so of the calls that it makes.
type fetching struct {
	client *Client
	stage  Stage
	secret *secret
}

type fetchingKey struct{}

func fetchingIn(ctx context.Context) *fetching {
	f, _ := ctx.Value(fetchingKey{}).(*fetching)
	return f
}

// HTTPClient returns the client for the requests of the fetch that ctx belongs to, or nil.
func HTTPClient(ctx context.Context) *http.Client {
	if f := fetchingIn(ctx); f != nil {
		return &http.Client{Transport: f.client}
	}
	return nil
}

// RoundTrip sends a request of a fetch. Signing in twice does no harm, so a POST is retried too.
func (c *Client) RoundTrip(req *http.Request) (*http.Response, error) {
	transport, err := c.source.transportFor(c.Base, req.URL)
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	call := resilience.Call{Operation: "sign-in", Idempotent: true}
	if f := fetchingIn(req.Context()); f != nil && f.stage == Session && c.KeepCookies {
		call.Jar = new(c.Jar(&Signer{client: c, within: f}, ""))
	}
	return transport.RoundTrip(req.WithContext(resilience.WithCall(req.Context(), call)))
}

// fetcher returns the function that renews a part's grant. It may outlive the call.
func (s *Signer) fetcher(ctx context.Context, p *part) func() (Grant, error) {
	client, c, secret := s.client, p.credential, p.secret
	getter := s.sibling(Call{Call: resilience.Call{Operation: "sign-in"}, Confirms: true, AcceptsHTML: true})
	errand := Errand{Values: secret.Values, Base: client.Base, Get: getter.get, StatusOf: client.StatusOf}
	return func() (g Grant, err error) {
		ctx, cancel := context.WithTimeout(context.WithValue(context.WithoutCancel(ctx), fetchingKey{}, &fetching{client, c.Stage, secret}), fetchTimeout)
		defer cancel()
		defer context.AfterFunc(client.closing, cancel)()
		fetch := func() (err error) {
			// On this goroutine no caller could recover it.
			defer func() {
				if r := recover(); r != nil {
					err = fmt.Errorf("panic: %v", r)
				}
				if err != nil {
					err = secret.scrub(err)
				}
			}()
			g, err = c.Fetch(ctx, errand)
			return err
		}
		switch {
		case c.Stage == WriteToken:
			err = fetch()
		case secret.Values == Values{}:
			// Nothing shows that this account is another client's too.
			err = client.source.account(digestOf(fmt.Sprintf("%p", c))).try(ctx, fetch)
		default:
			err = client.source.account(secret.digest).try(ctx, fetch)
		}
		if err == nil {
			return g, nil
		} else if client.closing.Err() != nil {
			err = resilience.ErrClosed
		}
		return g, c.explain(err)
	}
}

func (s *Signer) get(ctx context.Context, path string, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "", nil)
	if err != nil {
		return nil, err
	}
	req.URL = s.client.URL(path)
	maps.Copy(req.Header, s.client.Header)
	maps.Copy(req.Header, header)
	req.Host = req.Header.Get("Host")
	s.call.Classifier = s.client.Classifier(req.URL)
	if s.client.KeepCookies {
		s.call.Jar = new(s.client.Jar(s, ""))
	}
	result, err := s.Do(req)
	result.Release()
	return result.Response, err
}
