package hectest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/source"
)

// startBalancer returns the URL of a round-robin reverse proxy for the collectors. Only the cookie
// that it sets keeps a client on one of them.
func startBalancer(t *testing.T, collectors ...*collector) string {
	t.Helper()
	proxies := map[string]http.Handler{}
	for i, c := range collectors {
		target, err := url.Parse(c.url)
		expect.NoError(t, err)
		proxies[strconv.Itoa(i)] = httputil.NewSingleHostReverseProxy(target)
	}
	var assigned atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookie, err := r.Cookie("backend")
		if err != nil {
			cookie = &http.Cookie{Name: "backend", Value: strconv.Itoa(int(assigned.Add(1)-1) % len(collectors)), Path: "/"}
			http.SetCookie(w, cookie)
		}
		proxies[cookie.Value].ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestBehindACookieStickyBalancerEveryBatchIsAcknowledgedAndSentOnce(t *testing.T) {
	acks := []*acknowledger{startAcknowledger(t), startAcknowledger(t)}
	collectors := []*collector{startCollector(t, acks[0]), startCollector(t, acks[1])}
	balancer := startBalancer(t, collectors...)
	// The balancer gives the first connector to the first collector, and the second to the second.
	var attempts [2][]attempt
	for i := range attempts {
		output := newOutput(t, source.Config{BaseURL: balancer})
		output.Settings.MaxRetries = new(1)
		attempts[i], _ = runNode(t, output)
	}
	for i, c := range collectors {
		expect.Equal(t, "attempts", len(attempts[i]), batches)
		expectEachSampleOnce(t, c.received(), attempts[i])
		_, confirmed := acks[i].counts()
		expect.Equal(t, "confirmed requests", confirmed, batches*requestsPerBatch)
	}
}

// This is the control of the test above: nothing but the cookie keeps a client on one collector.
func TestWithoutCookiesNoBatchBehindTheBalancerCountsAsSent(t *testing.T) {
	balancer := startBalancer(t, startCollector(t, startAcknowledger(t)), startCollector(t, startAcknowledger(t)))
	connection := source.Config{BaseURL: balancer}
	connection.KeepCookies = new(false)
	output := newOutput(t, connection)
	output.Settings.MaxRetries = new(1)
	attempts, givenUp := runNode(t, output)
	expect.Equal(t, "batches given up", givenUp, batches)
	expect.Equal(t, "attempts", len(attempts), 2*batches)
	for _, a := range attempts {
		expect.ErrorSays(t, a.err, "the same ackId", "load balancer")
	}
}
