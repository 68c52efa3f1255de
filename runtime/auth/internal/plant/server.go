// Package plant is a source and a client of it for the tests of sign-in. They
// speak real HTTP over pipes, so they run in virtual time.
package plant

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// Latency is how long the server takes over each request.
const Latency = 100 * time.Millisecond

// An Exchange is a request as the server saw it.
type Exchange struct {
	*http.Request
	Sent   string
	At     time.Time
	Status int
	// InFlight counts the request itself.
	InFlight int
}

// A Handler returns a status and a body. Handlers run one at a time.
type Handler func(x *Exchange, header http.Header) (int, string)

// A Server stands for every host.
type Server struct {
	T *testing.T

	mu       sync.Mutex
	handle   Handler
	seen     []Exchange
	inFlight int
	conns    chan net.Conn
	closed   chan struct{}
}

// Run runs a subtest in virtual time.
func Run(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// Start serves until the test ends.
func Start(t *testing.T, handle Handler) *Server {
	s := &Server{T: t, handle: handle, conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: s, ConnContext: func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, c)
	}}
	go server.Serve(listener{s}) //nolint:errcheck // it ends with Close
	t.Cleanup(func() {
		server.Close()
		time.Sleep(time.Second) // net/http lingers over a connection with an unread body
	})
	return s
}

type connKey struct{}

// Conn returns the connection that the request came on.
func (x *Exchange) Conn() net.Conn { return x.Context().Value(connKey{}).(net.Conn) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	x := Exchange{Request: r, Sent: string(body), At: time.Now()}
	var answer string
	s.Change(func() {
		s.inFlight++
		x.InFlight = s.inFlight
		x.Status, answer = s.handle(&x, w.Header())
		s.seen = append(s.seen, x)
	})
	time.Sleep(Latency)
	s.Change(func() { s.inFlight-- })
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(x.Status)
	_, _ = io.WriteString(w, answer)
	if r.URL.Path == "/stream" && x.Status == http.StatusOK {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

// Change runs a function while no handler does.
func (s *Server) Change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// Seen returns the exchanges whose path starts with prefix, of one status or, for 0, of any.
func (s *Server) Seen(prefix string, status int) (seen []Exchange) {
	s.Change(func() {
		seen = slices.DeleteFunc(slices.Clone(s.seen), func(x Exchange) bool {
			return !strings.HasPrefix(x.URL.Path, prefix) || status != 0 && x.Status != status
		})
	})
	return seen
}

// Want checks how many exchanges Seen returns.
func (s *Server) Want(count int, prefix string, status int) {
	s.T.Helper()
	if got := len(s.Seen(prefix, status)); got != count {
		s.T.Errorf("the server saw %d requests for %s* with status %d, want %d", got, prefix, status, count)
	}
}

// Peak returns the most requests that were in flight at once.
func (s *Server) Peak() (peak int) {
	for _, x := range s.Seen("", 0) {
		peak = max(peak, x.InFlight)
	}
	return peak
}

// Transport leads to the server.
func (s *Server) Transport() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 100, DialContext: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		select {
		case s.conns <- far:
			return near, nil
		case <-s.closed:
			return nil, net.ErrClosed
		}
	}}
}

type listener struct{ *Server }

func (l listener) Accept() (net.Conn, error) {
	select {
	case c := <-l.conns:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l listener) Close() error {
	close(l.closed)
	return nil
}

func (listener) Addr() net.Addr { return &net.TCPAddr{} }
