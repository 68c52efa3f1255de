package console

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// An Authenticator decides who may use the console, and is called for every request. For an operator
// it returns true and a name for the log, and writes no body. For anyone else it returns false, and
// may respond with a challenge or a redirect. If it writes nothing, the response is 403. [Password]
// returns an Authenticator.
type Authenticator func(w http.ResponseWriter, r *http.Request) (operator string, ok bool)

// An Option changes a default of [New].
type Option func(*console)

// WithTitle names the connector on each page. The default is "Connector".
func WithTitle(title string) Option { return func(c *console) { c.title = title } }

// WithTimeZone sets the zone in which times are shown. The default is [time.Local].
func WithTimeZone(zone *time.Location) Option { return func(c *console) { c.zone = zone } }

type console struct {
	node         *jobs.Node
	authenticate Authenticator
	title        string
	log          *slog.Logger
	zone         *time.Location

	origins     http.CrossOriginProtection
	submissions recentSubmissions
	// storeDown is set during an outage, so that it is logged once and not at every page refresh.
	storeDown atomic.Bool
}

// New returns the console of a node, to be mounted under any path. The node need not be running. Each
// change and sign-in goes to the node's logger. Neither node nor authenticate may be nil.
func New(node *jobs.Node, authenticate Authenticator, options ...Option) (http.Handler, error) {
	if node == nil {
		return nil, errors.New("console: the node is nil; get one from jobs.Open")
	}
	if authenticate == nil {
		return nil, errors.New("console: it cannot be served without an authentication function; console.Password returns one")
	}
	c := &console{node: node, authenticate: authenticate, log: node.Logger()}
	for _, option := range options {
		if option != nil {
			option(c)
		}
	}
	c.title, c.zone = cmp.Or(c.title, "Connector"), cmp.Or(c.zone, time.Local)
	return c, nil
}

const (
	maxBodyBytes = 16 << 10
	// storeTimeout is shorter than the timeout in console.js, so that the page reports a store that
	// hangs as a store failure, and not as a lost connection.
	storeTimeout = 8 * time.Second

	policyHeader = "Content-Security-Policy"
	basePolicy   = "default-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
	pagePolicy   = basePolicy + "; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'"
)

// ServeHTTP makes all the security checks, so that no route can miss them.
func (c *console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set(policyHeader, pagePolicy)
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	// With no-referrer a browser would send "Origin: null". Over plain HTTP it sends no Sec-Fetch-Site
	// either, so the console's own forms would count as cross-origin.
	h.Set("Referrer-Policy", "same-origin")

	if c.origins.Check(r) != nil {
		http.Error(w, "Nothing was changed: this request came from another site. "+
			"If it did not, a proxy must pass on the Host header.", http.StatusForbidden)
		return
	}
	req := &request{console: c, w: w, location: locationOf(r.URL.Query())}
	r = r.WithContext(context.WithValue(r.Context(), requestKey{}, req))
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	tracked := &trackingWriter{ResponseWriter: w}
	operator, ok := c.authenticate(tracked, r)
	if !ok {
		if !tracked.responded {
			http.Error(w, "You are not signed in.", http.StatusForbidden)
		}
		return
	}

	ctx, timeout := r.Context(), storeTimeout
	if r.Method == http.MethodPost {
		// A browser drops the first request of a double click, which must not interrupt its action.
		ctx = context.WithoutCancel(ctx)
	}
	if req.sessionCheckErr != nil {
		timeout = 0 // the session may have been signed out, so every use of the store must fail
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req.r, req.operator = r.WithContext(ctx), operator
	switch r.Method {
	case http.MethodGet, http.MethodHead:
		req.get()
	case http.MethodPost:
		req.post()
	default:
		h.Set("Allow", "GET, HEAD, POST")
		req.showError(http.StatusMethodNotAllowed, "Not understood", "The console takes only GET and POST requests.")
	}
}

// A request is an HTTP request from an authenticated operator.
type request struct {
	*console
	w        http.ResponseWriter
	r        *http.Request
	operator string
	location pageLocation
	// submission is set for a POST.
	submission *submission
	// sessionCheckErr is set if the store could not say whether the operator has signed out.
	sessionCheckErr error
}

// requestKey is the context key that gives the [Password] authenticator the console's logger and store.
type requestKey struct{}

// requestOf returns nil if an authenticator is called from outside a console.
func requestOf(r *http.Request) *request {
	req, _ := r.Context().Value(requestKey{}).(*request)
	return req
}

func loggerOf(r *http.Request) *slog.Logger {
	if req := requestOf(r); req != nil {
		return req.log
	}
	return slog.Default()
}

// A trackingWriter records whether an Authenticator wrote a response. If the Authenticator refuses a
// request and nothing is written, net/http sends a 200.
type trackingWriter struct {
	http.ResponseWriter
	responded bool
}

func (w *trackingWriter) WriteHeader(status int) {
	w.responded = true
	w.ResponseWriter.WriteHeader(status)
}

func (w *trackingWriter) Write(p []byte) (int, error) {
	w.responded = true
	return w.ResponseWriter.Write(p)
}

// Unwrap is for [http.ResponseController].
func (w *trackingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
