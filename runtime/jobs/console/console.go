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

// An Authenticator decides who may use the console, and is asked about every request.
// For an operator it returns true and a name for the log, and writes no body. For
// anyone else it returns false, and may answer with a challenge or a redirect; if it
// does not, the answer is 403. [Password] returns one.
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

	origins http.CrossOriginProtection
	// storeDown keeps a page that refreshes itself from logging one outage again and again.
	storeDown atomic.Bool
}

// New returns the console of a node, to be mounted under any path. The node need not
// be running, and its logger gets each change and sign-in. It is an error if node or
// authenticate is nil.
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
	largestBody = 16 << 10
	// storePatience is shorter than the script's, so that a store that hangs is reported
	// as that, and not as a connector that is gone.
	storePatience = 8 * time.Second

	policyHeader = "Content-Security-Policy"
	basePolicy   = "default-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
	pagePolicy   = basePolicy + "; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'"
)

// ServeHTTP holds the guards, so that no route can be without them.
func (c *console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set(policyHeader, pagePolicy)
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	// With no-referrer a browser would send "Origin: null", and over plain HTTP, where
	// it sends no Sec-Fetch-Site, the console's own forms would count as foreign.
	h.Set("Referrer-Policy", "same-origin")

	if c.origins.Check(r) != nil {
		http.Error(w, "Nothing was changed: this request came from another site. If it did not, a proxy must pass on the Host header.", http.StatusForbidden)
		return
	}
	r = r.WithContext(context.WithValue(r.Context(), logKey{}, c.log))
	r.Body = http.MaxBytesReader(w, r.Body, largestBody)
	challenge := &watchedWriter{ResponseWriter: w}
	operator, ok := c.authenticate(challenge, r)
	if !ok {
		if !challenge.answered {
			http.Error(w, "You are not signed in.", http.StatusForbidden)
		}
		return
	}

	ctx, cancel := context.WithTimeout(r.Context(), storePatience)
	defer cancel()
	v := &visit{console: c, w: w, r: r.WithContext(ctx), operator: operator, place: placeOf(r.URL.Query())}
	switch r.Method {
	case http.MethodGet, http.MethodHead:
		v.get()
	case http.MethodPost:
		v.post()
	default:
		h.Set("Allow", "GET, HEAD, POST")
		v.refuse(http.StatusMethodNotAllowed, "Not understood", "The console takes only GET and POST requests.")
	}
}

// A visit is one request of an operator who is signed in.
type visit struct {
	*console
	w        http.ResponseWriter
	r        *http.Request
	operator string
	place    place
}

// logKey brings the console's logger to the function that [Password] returns.
type logKey struct{}

func loggerOf(r *http.Request) *slog.Logger {
	log, _ := r.Context().Value(logKey{}).(*slog.Logger)
	return cmp.Or(log, slog.Default())
}

// A watchedWriter shows whether an Authenticator answered. If it refuses and does not,
// net/http would send a 200.
type watchedWriter struct {
	http.ResponseWriter
	answered bool
}

func (w *watchedWriter) WriteHeader(status int) {
	w.answered = true
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.answered = true
	return w.ResponseWriter.Write(p)
}

// Unwrap is for [http.ResponseController].
func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
