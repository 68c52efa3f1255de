//nolint:bodyclose // these responses are type arguments, or were closed by reading
package faults

import (
	"errors"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/adaptivelimiter"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/failsafehttp"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// A client returns a function that makes one call and reads its response.
type client func(t *testing.T, s scenario, source http.RoundTripper) roundTrip

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// readingBody reads each response body, and fails the call if the body is incomplete.
func readingBody(send roundTrip) roundTrip {
	return func(req *http.Request) (*http.Response, error) {
		response, err := send(req)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode == http.StatusOK && string(body) != payload {
			return nil, errors.Join(errors.New("wrong body"), err)
		}
		return response, nil
	}
}

func sturdy(t *testing.T, s scenario, source http.RoundTripper) roundTrip {
	settings, err := resilience.ParseSettings([]byte("{" + s.settings + "}"))
	if err != nil {
		t.Fatal(err)
	}
	settings.MaxConcurrentRequests = &s.cap
	transport, err := resilience.New(settings, resilience.WithBase(source))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { transport.Close() })
	return readingBody(transport.RoundTrip)
}

// retryable has the library's defaults, and the cap that MaxConnsPerHost would give it.
func retryable(_ *testing.T, s scenario, source http.RoundTripper) roundTrip {
	slots := make(chan struct{}, s.cap)
	c := retryablehttp.NewClient()
	c.Logger = nil
	c.HTTPClient.Transport = roundTrip(func(req *http.Request) (*http.Response, error) {
		slots <- struct{}{}
		defer func() { <-slots }()
		return source.RoundTrip(req)
	})
	return readingBody(c.StandardClient().Do)
}

type policy = failsafe.Policy[*http.Response]

// failsafeTunings are tried in every scenario, and the best one is reported. All have 10 jittered
// retries that honour Retry-After, include reading the body and do not repeat POSTs. Waiting for an
// open breaker uses up no retries.
var failsafeTunings = []struct {
	name string
	client
}{
	{"bulkhead", failsafeWith(func(limit uint) []policy { return []policy{capped(limit)} })},
	{"adaptive", failsafeWith(func(limit uint) []policy { return []policy{adaptive(limit, 20)} })},
	{"adaptive from 4; first failure, 1 s", failsafeWith(func(limit uint) []policy {
		return []policy{adaptive(limit, 4), breaker(time.Second).Build()}
	})},
	{"10 of 20, 30 s", failsafeWith(func(limit uint) []policy {
		return []policy{capped(limit), breaker(30*time.Second).WithFailureThresholdRatio(10, 20).WithSuccessThreshold(3).Build()}
	})},
	{"5 in a row, 1 s", failsafeWith(func(limit uint) []policy {
		return []policy{capped(limit), breaker(time.Second).WithFailureThreshold(5).Build()}
	})},
	{"first failure, 1 s", failsafeWith(func(limit uint) []policy {
		return []policy{capped(limit), breaker(time.Second).Build()}
	})},
}

func capped(limit uint) policy {
	return bulkhead.NewBuilder[*http.Response](limit).WithMaxWaitTime(24 * time.Hour).Build()
}

func adaptive(limit, start uint) policy {
	return adaptivelimiter.NewBuilder[*http.Response]().WithLimits(1, limit, min(limit, start)).
		WithQueueing(calls, calls).WithMaxWaitTime(24 * time.Hour).Build()
}

// breaker stays open for as long as Retry-After asks, or else for the given time.
func breaker(rest time.Duration) circuitbreaker.Builder[*http.Response] {
	return circuitbreaker.NewBuilder[*http.Response]().
		HandleIf(func(r *http.Response, err error) bool { return err != nil || r.StatusCode != http.StatusOK }).
		WithDelay(rest).WithDelayFunc(failsafehttp.DelayFunc)
}

func failsafeWith(inner func(limit uint) []policy) client {
	return func(_ *testing.T, s scenario, source http.RoundTripper) roundTrip {
		retry := failsafehttp.NewRetryPolicyBuilder().WithMaxRetries(10).WithBackoff(200*ms, 20*time.Second)
		if s.method == http.MethodPost {
			retry.AbortOnErrors(errReset)
		}
		// Jitter would also shorten a Retry-After, so it is left out where there is one.
		if !s.sendsRetryAfter {
			retry.WithJitterFactor(0.25)
		}
		policies := inner(uint(s.cap))
		wait := retrypolicy.NewBuilder[*http.Response]().HandleErrors(circuitbreaker.ErrOpen).WithMaxRetries(-1).
			WithDelayFunc(func(failsafe.ExecutionAttempt[*http.Response]) time.Duration {
				return max(s.latency, policies[len(policies)-1].(circuitbreaker.CircuitBreaker[*http.Response]).RemainingDelay())
			})
		executor := failsafe.With(append([]policy{retry.Build(), wait.Build()}, policies...)...)
		send := readingBody(source.RoundTrip)
		return func(req *http.Request) (*http.Response, error) {
			return executor.Get(func() (*http.Response, error) { return send(req) })
		}
	}
}
