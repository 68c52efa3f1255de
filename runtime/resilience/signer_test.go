package resilience_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// A stamper numbers the requests that it signs, and has one that meets a 401 resent.
type stamper struct {
	prepare  func(context.Context) error
	declines int
	opens    bool
	line     *resilience.DedicatedConn
	signed   int
}

func (s *stamper) Prepare(ctx context.Context) error {
	if s.prepare == nil {
		return nil
	}
	return s.prepare(ctx)
}

func (s *stamper) Sign(req *http.Request) (resilience.Signed, bool) {
	if s.declines--; s.declines >= 0 {
		return resilience.Signed{}, false
	}
	s.signed++
	signed := resilience.Signed{Request: req.Clone(req.Context()), Handshake: s.opens && s.signed == 1, Conn: s.line}
	signed.Request.Header.Set("Authorization", fmt.Sprint(s.signed))
	if signed.Handshake {
		signed.Request.Method, signed.Request.Body, signed.Request.ContentLength = http.MethodHead, nil, 0
	}
	return signed, true
}

func (s *stamper) HandleResponse(response *http.Response, _ resilience.Class, _ error) bool {
	return response != nil && response.StatusCode == http.StatusUnauthorized
}

func doSigned(t *testing.T, transport *resilience.Transport, method, url string, body io.Reader, call resilience.Call) (resilience.Result, error) {
	req, err := http.NewRequestWithContext(t.Context(), method, url, body)
	if err != nil {
		return resilience.Result{}, err
	}
	return transport.Do(req, call)
}

func (f *fake) signedAs() (all []string) {
	for _, a := range f.arrivals {
		all = append(all, strings.TrimSpace(fmt.Sprintln(a.at, a.Method, a.URL.Path, a.Header.Get("Authorization"), a.body)))
	}
	return all
}

func TestSignerSignsEachRequest(t *testing.T) {
	const settings = `"RequestsPerSecond": 1, "BackoffBaseMs": 1, "BackoffMaxMs": 1, "AllowedOrigins": ["http://other.test"]`
	away := reply{status: 307, header: []string{"Location", "http://other.test/b"}}
	oneLife := func() io.Reader { return io.MultiReader(strings.NewReader("x")) }
	for name, c := range map[string]struct {
		signer   stamper
		body     io.Reader
		replies  []reply
		want     []string
		attempts int
	}{
		"a retry":                     {replies: []reply{{status: 429}}, want: []string{"0s POST /a 1", "1s POST /a 2"}, attempts: 2},
		"a resend is no retry":        {body: strings.NewReader("x"), replies: []reply{{status: 401}}, want: []string{"0s POST /a 1 x", "1s POST /a 2 x"}, attempts: 1},
		"a spent body is not resent":  {body: oneLife(), replies: []reply{{status: 401}}, want: []string{"0s POST /a 1 x"}, attempts: 1},
		"an opener spares the body":   {signer: stamper{opens: true}, body: oneLife(), replies: []reply{{status: 401}}, want: []string{"0s HEAD /a 1", "1s POST /a 2 x"}, attempts: 1},
		"an opener is no write":       {signer: stamper{opens: true}, replies: []reply{{status: 500}}, want: []string{"0s HEAD /a 1", "1s POST /a 2"}, attempts: 2},
		"declining costs no turn":     {signer: stamper{declines: 3}, want: []string{"0s POST /a 1"}, attempts: 1},
		"but not one to another host": {replies: []reply{away}, want: []string{"0s POST /a 1", "1s POST /b"}, attempts: 1},
	} {
		bubble(t, name, func(t *testing.T) {
			f := newFake(t, settings, script(c.replies...))
			result, err := doSigned(t, f.Transport, http.MethodPost, fakeURL+"/a", c.body, resilience.Call{Signer: &c.signer})
			if got := f.signedAs(); err != nil || result.Attempts != c.attempts || !slices.Equal(got, c.want) {
				t.Errorf("the source saw %q in %d attempts, %v; want %q in %d", got, result.Attempts, err, c.want, c.attempts)
			}
			if got := f.Snapshot().Requests; int(got) != len(c.want) {
				t.Errorf("counted %d requests, want %d", got, len(c.want))
			}
		})
	}
}

func TestResentRequestGoesAheadOfTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"RequestsPerSecond": 1`, script(reply{status: 401, after: ms}))
		var callers sync.WaitGroup
		for _, path := range []string{"/a", "/b", "/c"} {
			callers.Go(func() {
				if _, err := doSigned(t, f.Transport, http.MethodGet, fakeURL+path, nil, resilience.Call{Signer: &stamper{}}); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		callers.Wait()
		if got, want := f.signedAs(), []string{"0s GET /a 1", "1s GET /a 2", "2s GET /b 1", "3s GET /c 1"}; !slices.Equal(got, want) {
			t.Errorf("the source saw %q, want %q", got, want)
		}
	})
}

func TestHealthCheckDoesNotWaitLongForItsSigner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"HealthCheckTimeoutMs": 2000`, script())
		stuck := &stamper{prepare: func(ctx context.Context) error {
			<-ctx.Done()
			return context.Cause(ctx)
		}}
		result, err := doSigned(t, f.Transport, http.MethodGet, fakeURL, nil, resilience.Call{HealthCheck: true, Signer: stuck})
		if !errors.Is(err, resilience.ErrTimeout) || result.Elapsed != 2*time.Second {
			t.Errorf("got %v after %v, want a timeout after 2s", err, result.Elapsed)
		}
	})
}

func TestDedicatedConnKeepsItsOwnHTTP1Connection(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto, " ", r.RemoteAddr) }))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	transport := open(t, parse(t, `"Tls": {"Trust": "Any"}`))
	first, second := transport.NewDedicatedConn(), transport.NewDedicatedConn()
	var seen []string
	for _, line := range []*resilience.DedicatedConn{nil, first, second, first} {
		result, err := doSigned(t, transport, http.MethodGet, server.URL, nil, resilience.Call{Signer: &stamper{line: line}})
		if err != nil {
			t.Fatal(err)
		}
		seen = append(seen, string(result.Body))
	}
	if !strings.HasPrefix(seen[0], "HTTP/2") || !strings.HasPrefix(seen[1], "HTTP/1.1") || seen[1] == seen[2] || seen[1] != seen[3] {
		t.Errorf("the server saw %q", seen)
	}
}
