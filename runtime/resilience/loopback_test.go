package resilience_test

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// quick keeps the back-off of tests in real time short.
const quick = `"BackoffBaseMs":1, "BackoffMaxMs":2`

// A loopback is a real server that counts what reaches it.
type loopback struct {
	*httptest.Server
	requests, dialed, connected atomic.Int64
}

type connKey struct{}

// newLoopback returns a server that is not started. The handler gets each
// request's number, counted from 0.
func newLoopback(t *testing.T, handle func(n int, w http.ResponseWriter, r *http.Request)) *loopback {
	l := &loopback{}
	l.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(int(l.requests.Add(1)-1), w, r)
	}))
	l.Config.ErrorLog = log.New(io.Discard, "", 0)
	l.Config.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) }
	l.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			l.dialed.Add(1)
			l.connected.Add(1)
		case http.StateClosed, http.StateHijacked:
			l.connected.Add(-1)
		}
	}
	t.Cleanup(l.Close)
	return l
}

// A wire is a loopback server and a Transport that talks to it.
type wire struct {
	*loopback
	t         *testing.T
	transport *resilience.Transport
}

// overEachProtocol runs a test over plain HTTP/1.1 and over HTTP/2 with TLS.
func overEachProtocol(t *testing.T, settings string, handle func(int, http.ResponseWriter, *http.Request), test func(*testing.T, wire)) {
	for _, protocol := range []string{"HTTP/1.1", "HTTP/2.0"} {
		t.Run(protocol, func(t *testing.T) {
			l := newLoopback(t, func(n int, w http.ResponseWriter, r *http.Request) {
				expect.Equal(t, "protocol", r.Proto, protocol)
				handle(n, w, r)
			})
			s := parse(t, settings)
			if l.EnableHTTP2 = protocol == "HTTP/2.0"; l.EnableHTTP2 {
				l.StartTLS()
				s.TLS = trustFile(t, l.Certificate().Raw)
			} else {
				l.Start()
			}
			test(t, wire{l, t, open(t, s)})
		})
	}
}

func (w wire) send(method, path string, body io.Reader) end {
	return do(w.t.Context(), w.transport, method, w.URL+path, body, resilience.Call{})
}

func (w wire) get(path string) end { return w.send(http.MethodGet, path, nil) }

// dropConnection closes the socket under a request, with a reset or in order.
func dropConnection(r *http.Request, reset bool) {
	c := r.Context().Value(connKey{}).(net.Conn)
	if secured, ok := c.(*tls.Conn); ok {
		c = secured.NetConn()
	}
	if reset {
		_ = c.(*net.TCPConn).SetLinger(0)
	}
	c.Close()
}

func sendHalf(w http.ResponseWriter) {
	_, _ = io.WriteString(w, "half")
	w.(http.Flusher).Flush()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(ms) {
		if time.Now().After(deadline) {
			t.Fatalf("never came true: %s", what)
		}
	}
}
