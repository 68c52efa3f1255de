// Package authtest has the server and client for the tests of package auth and its subpackages.
// They speak real HTTP over in-memory pipes, so the tests can run under testing/synctest. It may
// import any runtime package, and only tests import it.
package authtest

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

	"github.com/sturdy/sturdy/runtime/internal/pipe"
)

// Latency is how long the server takes for each request.
const Latency = 100 * time.Millisecond

// A Request is a request as the server saw it.
type Request struct {
	*http.Request
	BodyText string
	At       time.Time
	Conn     net.Conn
	status   int // of the response
}

// A Handler sets the response headers, and returns the status and body. Handlers run one at a time.
type Handler func(r *Request, header http.Header) (int, string)

// A Server receives the requests for every host, and records them.
type Server struct {
	T         *testing.T
	handle    Handler
	listener  *pipe.Listener
	recording string // the file that its clients record in, if any

	mu                    sync.Mutex
	requests              []Request
	inFlight, maxInFlight int
}

// Run runs a subtest in virtual time.
func Run(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

type connKey struct{}

// NewServer starts a server that runs until the test ends.
func NewServer(t *testing.T, handle Handler) *Server {
	s := &Server{T: t, handle: handle, listener: pipe.Listen()}
	server := &http.Server{Handler: s, ConnContext: func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, c)
	}}
	go server.Serve(s.listener) //nolint:errcheck // it ends with the test
	t.Cleanup(func() {
		server.Close()
		time.Sleep(time.Second) // net/http delays closing a connection with an unread body
	})
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	req := Request{Request: r, BodyText: string(body), At: time.Now(), Conn: r.Context().Value(connKey{}).(net.Conn)}
	var response string
	s.WithLock(func() {
		s.inFlight++
		s.maxInFlight = max(s.maxInFlight, s.inFlight)
		req.status, response = s.handle(&req, w.Header())
		s.requests = append(s.requests, req)
	})
	time.Sleep(Latency)
	s.WithLock(func() { s.inFlight-- })
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(req.status)
	_, _ = io.WriteString(w, response)
	if r.URL.Path == "/stream" && req.status == http.StatusOK {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

// WithLock runs f while no handler runs.
func (s *Server) WithLock(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Requests returns the requests whose path starts with prefix and that got status, or any if 0.
func (s *Server) Requests(prefix string, status int) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool {
		return !strings.HasPrefix(r.URL.Path, prefix) || status != 0 && r.status != status
	})
}

// WantRequests checks how many requests [Server.Requests] returns.
func (s *Server) WantRequests(count int, prefix string, status int) {
	s.T.Helper()
	if got := len(s.Requests(prefix, status)); got != count {
		s.T.Errorf("the server saw %d requests for %s* with status %d, want %d", got, prefix, status, count)
	}
}

// MaxInFlight returns the most requests that were in flight at once.
func (s *Server) MaxInFlight() (n int) {
	s.WithLock(func() { n = s.maxInFlight })
	return n
}

// Transport returns a transport that connects to the server.
func (s *Server) Transport() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 100, DialContext: s.listener.Dial}
}
