package authtest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// These are the params and operations that the generator would write for a spec without security.
type (
	byID struct {
		ID string `path:"id"`
	}
	text struct {
		Body string `body:"text/plain,text,required"`
	}
	upload struct {
		Body io.Reader `body:"application/octet-stream,binary,required"`
	}
	none struct{}
)

var (
	done   = []source.Response{{Status: "2XX"}}
	read   = source.Op[*byID, source.NoContent]{Name: "Read", Method: "GET", Path: "/tags/{id}", Responses: done}
	about  = source.Op[*none, source.NoContent]{Name: "About", Method: "GET", Path: "/about", Responses: done}
	health = source.Op[*none, source.NoContent]{Name: "Health", Method: "GET", Path: "/health", HealthCheck: true, Responses: done}
	write  = source.Op[*text, source.NoContent]{Name: "Write", Method: "POST", Path: "/values", Responses: done}
	send   = source.Op[*upload, source.NoContent]{Name: "Upload", Method: "POST", Path: "/values", Responses: done}
	login  = source.Op[*text, string]{
		Name: "Login", Method: "POST", Path: "/login", Responses: []source.Response{{Status: "200", Media: "application/json"}},
	}
	stream = source.Op[*none, io.ReadCloser]{
		Name: "Stream", Method: "GET", Path: "/stream",
		Responses: []source.Response{{Status: "200", Media: "application/octet-stream", Format: wire.FormatBinary}},
	}
)

// A Client stands in for a generated client.
type Client struct {
	*source.Conn
	t testing.TB
}

// Config returns a config with a concurrency limit. settings are the JSON fields of VForge.Http.
func Config(t testing.TB, baseURL string, limit int, settings string) source.Config {
	t.Helper()
	cfg, err := source.ParseConfig([]byte(`{"BaseUrl": "` + baseURL + `", "VForge.Http": {` + settings + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	cfg.MaxConcurrentRequests = &limit
	return cfg
}

// Connect returns a client that is closed when the test ends.
func Connect(t testing.TB, cfg source.Config, opts ...source.Option) *Client {
	t.Helper()
	conn, err := source.Connect(&source.API{Name: "authtest"}, cfg, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return &Client{conn, t}
}

// Connect returns a client of the server. See [Config] for limit and settings.
func (s *Server) Connect(limit int, settings string, schemes ...auth.Scheme) *Client {
	s.T.Helper()
	opts := []source.Option{source.WithTransport(s.Transport())}
	for _, scheme := range schemes {
		opts = append(opts, source.WithAuth(scheme))
	}
	cfg := Config(s.T, "http://plant.test", limit, settings)
	cfg.Record.File = s.recording
	return Connect(s.T, cfg, opts...)
}

// Read is GET /tags/{id}.
func (c *Client) Read(id string, opts ...source.CallOption) error {
	return c.ReadContext(c.t.Context(), id, opts...)
}

// ReadContext is Read with a context.
func (c *Client) ReadContext(ctx context.Context, id string, opts ...source.CallOption) error {
	return source.Do(ctx, c.Conn, &read, &byID{id}, opts)
}

// About is GET /about.
func (c *Client) About() error { return source.Do(c.t.Context(), c.Conn, &about, &none{}, nil) }

// Health is GET /health, the health check.
func (c *Client) Health() error { return source.Do(c.t.Context(), c.Conn, &health, &none{}, nil) }

// Write is POST /values.
func (c *Client) Write(body string) error {
	return source.Do(c.t.Context(), c.Conn, &write, &text{body}, nil)
}

// Upload is Write with a body that can be read only once.
func (c *Client) Upload(body io.Reader) error {
	return source.Do(c.t.Context(), c.Conn, &send, &upload{io.MultiReader(body)}, nil)
}

// Stream is GET /stream, whose response never ends.
func (c *Client) Stream() (io.ReadCloser, error) {
	return source.Call(c.t.Context(), c.Conn, &stream, &none{}, nil)
}

// Login is POST /login with the password. The response is a token as a JSON string.
func (c *Client) Login(ctx context.Context, _, password string) (string, time.Time, error) {
	token, err := source.Call(ctx, c.Conn, &login, &text{password}, nil)
	return token, time.Time{}, err
}

// Concurrently makes concurrent calls, each with a different ID, and returns the errors.
func Concurrently(callers int, call func(id string) error) (failures []error) {
	var wg sync.WaitGroup
	var mu sync.Mutex
	for i := range callers {
		wg.Go(func() {
			if err := call(strconv.Itoa(i)); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures = append(failures, err)
			}
		})
	}
	wg.Wait()
	return failures
}

// WantReads makes concurrent reads, and fails the test unless all succeed.
func (c *Client) WantReads(callers int) {
	c.t.Helper()
	if failures := Concurrently(callers, func(id string) error { return c.Read(id) }); failures != nil {
		c.t.Fatalf("%d of %d calls failed, the first with: %v", len(failures), callers, failures[0])
	}
}

// WantAllRejected makes 100 concurrent calls and a minute of health checks. It fails the test
// unless each returns ErrRejected with the right RetryAt. It returns how many had status 401.
func (c *Client) WantAllRejected(call func(id string) error) (unauthorized int) {
	c.t.Helper()
	var checks []error
	var checker sync.WaitGroup
	checker.Go(func() {
		for range 60 {
			checks = append(checks, c.Health())
			time.Sleep(time.Second)
		}
	})
	failures := Concurrently(100, call)
	checker.Wait()
	if len(failures) != 100 {
		c.t.Errorf("%d of 100 calls failed", len(failures))
	}
	for _, err := range append(failures, checks...) {
		e, ok := errors.AsType[*source.Error](err)
		if !ok || !errors.Is(err, source.ErrRejected) || time.Until(e.RetryAt).Round(time.Minute) != 14*time.Minute {
			c.t.Fatalf("got %v, want ErrRejected until 15 minutes after the start", err)
		}
		if e.StatusCode == http.StatusUnauthorized {
			unauthorized++
		}
	}
	return unauthorized
}

// A Vault holds a password that a test can change.
type Vault struct{ atomic.Value }

// NewVault returns a vault with a password in it.
func NewVault(password string) *Vault {
	v := &Vault{}
	v.Store(password)
	return v
}

// Password is an auth.PasswordFunc.
func (v *Vault) Password(context.Context) (string, string, error) {
	return "operator", v.Load().(string), nil
}

// Key is an auth.KeyFunc.
func (v *Vault) Key(context.Context) (string, error) { return v.Load().(string), nil }
