package sourcetest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sturdy/sturdy/runtime/internal/pipe"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

// callHeader is the request header that holds the call's index in Fake.calls.
const callHeader = "Sourcetest-Call"

// Fake is a fake source system. It is safe for concurrent use.
type Fake struct {
	t             testing.TB
	url           string
	network       []resilience.Option
	server        *http.Server
	stop          context.CancelFunc
	serving       sync.WaitGroup
	otherHandlers http.ServeMux

	mu      sync.Mutex
	closed  bool
	calls   []*call
	stubs   map[*source.Operation]*stub
	inject  func(Request) Fault
	misuses []error

	recording        *recording // nil unless Replay was called
	missedPrefetches []missedPrefetch
}

// A call is one invocation of a client method. The requests of all its attempts share it.
type call struct {
	client   string
	op       *source.Operation
	params   any
	attempts int

	// These are for a replay. needed is set only for a page that is read ahead.
	basePath    string
	followsLink bool
	needed      *atomic.Bool
}

// New returns an in-memory fake. It ignores the client's BaseURL and works inside a
// [testing/synctest] bubble. It is closed when the test ends. Outside a test, pass nil for t;
// [Fake.Close] then returns the errors that would have failed the test.
func New(t testing.TB) *Fake {
	pipes := pipe.Listen()
	f := start(t, pipes)
	f.network = []resilience.Option{resilience.WithBase(&http.Transport{DialContext: pipes.Dial, DialTLSContext: pipes.Dial})}
	return f
}

// NewLoopback is like [New], but the fake listens on 127.0.0.1, so the client uses its real network
// code. It panics if it cannot listen.
func NewLoopback(t testing.TB) *Fake {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic("sourcetest: " + err.Error())
	}
	return start(t, listener)
}

func start(t testing.TB, listener net.Listener) *Fake {
	ctx, stop := context.WithCancel(context.Background())
	f := &Fake{t: t, url: "http://" + listener.Addr().String(), stop: stop, stubs: map[*source.Operation]*stub{}}
	f.server = &http.Server{Handler: http.HandlerFunc(f.serve), BaseContext: func(net.Listener) context.Context { return ctx }}
	f.serving.Go(func() { _ = f.server.Serve(listener) }) // ends with Close
	if t != nil {
		t.Cleanup(func() { _ = f.Close() }) // report has already failed t for each misuse
	}
	return f
}

// Config returns a connection config that sets only the BaseURL, to that of the fake.
func (f *Fake) Config() source.Config { return source.Config{BaseURL: f.url} }

// Option connects a client to the fake. For clients that share a source, pass it to [source.Open].
func (f *Fake) Option() source.Option { return source.Hook{Begin: f.recordCall, Network: f.network} }

func (f *Fake) recordCall(c source.HookedCall) (context.Context, func(error)) {
	// Copy the params, because the caller may reuse the struct for its next call.
	params := reflect.New(reflect.TypeOf(c.Params).Elem())
	if given := reflect.ValueOf(c.Params); !given.IsNil() {
		params.Elem().Set(given.Elem())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	c.Request.Header.Set(callHeader, strconv.Itoa(len(f.calls)))
	added := &call{client: c.Client, op: c.Operation, params: params.Interface(), basePath: c.BasePath, followsLink: c.FollowsLink}
	if c.Page != nil {
		added.needed = c.Page.Needed
	}
	f.calls = append(f.calls, added)
	return c.Request.Context(), nil
}

// Inject sets a function that chooses the fault for every request that has no scripted fault,
// whatever its operation. The function may be called concurrently. Pass nil to stop injecting.
func (f *Fake) Inject(chooseFault func(Request) Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inject = chooseFault
}

// Handle registers a handler, by an [http.ServeMux] pattern, for requests that belong to no
// operation, such as token requests.
func (f *Fake) Handle(pattern string, handler http.Handler) { f.otherHandlers.Handle(pattern, handler) }

// Close aborts the requests in progress and waits for their handlers to return. Its error lists
// every misuse of the fake, such as a call to an operation that has no response set.
func (f *Fake) Close() error {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	_ = f.server.Close() // it fails only if the listener is already closed
	f.stop()
	f.serving.Wait()
	f.reportMissedPrefetches()
	f.mu.Lock()
	defer f.mu.Unlock()
	return errors.Join(f.misuses...)
}

// report records a misuse of the fake, and fails the test.
func (f *Fake) report(misuse error) {
	misuse = fmt.Errorf("sourcetest: %w", misuse)
	f.mu.Lock()
	f.misuses = append(f.misuses, misuse)
	f.mu.Unlock()
	if f.t != nil {
		f.t.Error(misuse)
	}
}
