package resilience_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience"
)

const (
	ms      = time.Millisecond
	fakeURL = "http://source.test"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// A reply is what the fake source does with one request.
type reply struct {
	status int
	after  time.Duration
	header []string // names and values
	body   io.Reader
	err    error
}

// An arrival is a request as the fake source saw it.
type arrival struct {
	*http.Request
	n        int // counted from 0
	at       time.Duration
	inFlight int // itself included
	body     string
}

// A fake is a source in memory, under a Transport. A request is in flight there
// until its body is closed.
type fake struct {
	*resilience.Transport
	t     *testing.T
	start time.Time

	mu       sync.Mutex
	serve    func(arrival) reply
	arrivals []arrival
	inFlight int
}

// bubble runs a test in virtual time.
func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func parse(t testing.TB, settings string) resilience.Settings {
	t.Helper()
	s, err := resilience.ParseSettings([]byte("{" + settings + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func open(t testing.TB, s resilience.Settings, opts ...resilience.Option) *resilience.Transport {
	t.Helper()
	transport, err := resilience.New(s, opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { transport.Close() })
	return transport
}

func newFake(t *testing.T, settings string, serve func(arrival) reply, opts ...resilience.Option) *fake {
	t.Helper()
	f := &fake{t: t, serve: serve, start: time.Now()}
	f.Transport = open(t, parse(t, settings), append(opts, resilience.WithBase(roundTripFunc(f.response)))...)
	return f
}

func always(r reply) func(arrival) reply { return func(arrival) reply { return r } }

// script gives the replies in turn, and then successes.
func script(replies ...reply) func(arrival) reply {
	return func(a arrival) reply {
		if a.n < len(replies) {
			return replies[a.n]
		}
		return reply{status: 200}
	}
}

func (f *fake) switchTo(serve func(arrival) reply) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.serve = serve
}

func (f *fake) response(req *http.Request) (*http.Response, error) {
	var sent []byte
	if req.Body != nil {
		defer req.Body.Close()
		var err error
		if sent, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	f.mu.Lock()
	f.inFlight++
	a := arrival{req, len(f.arrivals), time.Since(f.start), f.inFlight, string(sent)}
	f.arrivals = append(f.arrivals, a)
	serve := f.serve
	f.mu.Unlock()
	done := sync.OnceFunc(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.inFlight--
	})

	r := serve(a)
	if err := sleep(req.Context(), r.after); err != nil {
		r.err = err
	}
	if r.err != nil {
		done()
		return nil, r.err
	}
	header := http.Header{}
	for pair := range slices.Chunk(r.header, 2) {
		header.Add(pair[0], pair[1])
	}
	if r.body == nil {
		r.body = strings.NewReader(http.StatusText(r.status))
	}
	return &http.Response{StatusCode: r.status, Header: header, ContentLength: -1, Body: closer{r.body, done}}, nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type closer struct {
	io.Reader
	close func()
}

func (c closer) Close() error {
	c.close()
	return nil
}

// A drip is a body that yields one byte after each gap.
type drip struct {
	ctx  context.Context
	gap  time.Duration
	left int
}

func (d *drip) Read(p []byte) (int, error) {
	if d.left == 0 {
		return 0, io.EOF
	}
	if err := sleep(d.ctx, d.gap); err != nil {
		return 0, err
	}
	d.left--
	return copy(p, "x"), nil
}

func (f *fake) seen() []arrival {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.arrivals)
}

func (f *fake) times() (times []time.Duration) {
	for _, a := range f.seen() {
		times = append(times, a.at)
	}
	return times
}

func peak(arrivals []arrival) (most int) {
	for _, a := range arrivals {
		most = max(most, a.inFlight)
	}
	return most
}

func (f *fake) wantSeen(n int) {
	f.t.Helper()
	if got := len(f.seen()); got != n {
		f.t.Fatalf("the source saw %d requests, want %d", got, n)
	}
}

// An end is the two results of Do.
type end struct {
	resilience.Result
	err error
}

func (e end) status() int {
	if e.Response == nil {
		return 0
	}
	return e.Response.StatusCode
}

func do(ctx context.Context, transport *resilience.Transport, method, url string, body io.Reader, call resilience.Call) end {
	req, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return end{err: err}
	}
	result, err := transport.Do(req, call)
	return end{result, err}
}

func (f *fake) call(ctx context.Context, path string, call resilience.Call) end {
	return do(ctx, f.Transport, http.MethodGet, fakeURL+path, nil, call)
}

func (f *fake) get() end { return f.call(f.t.Context(), "/", resilience.Call{}) }

func (f *fake) getWithin(d time.Duration) end {
	ctx, cancel := context.WithTimeout(f.t.Context(), d)
	defer cancel()
	return f.call(ctx, "/", resilience.Call{})
}

// together runs n calls at once.
func together(n int, call func() end) []end {
	ends := make([]end, n)
	var wg sync.WaitGroup
	for i := range ends {
		wg.Go(func() { ends[i] = call() })
	}
	wg.Wait()
	return ends
}

// begin starts a call and returns once it is blocked.
func begin(call func() end) <-chan end {
	done := make(chan end, 1)
	go func() { done <- call() }()
	synctest.Wait()
	return done
}

func equalSlices[T comparable](t testing.TB, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// wantEnd checks the status, and that the error is each of errs, or nil if there are none.
func wantEnd(t testing.TB, e end, status int, errs ...error) {
	t.Helper()
	if e.status() != status || len(errs) == 0 && e.err != nil {
		t.Errorf("got status %d and error %v, want %d and %v", e.status(), e.err, status, errs)
	}
	for _, err := range errs {
		if !errors.Is(e.err, err) {
			t.Errorf("got error %v, want %v", e.err, err)
		}
	}
}
