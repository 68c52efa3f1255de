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
	"testing"

	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

// callHeader holds the place of a request's call in Fake.calls.
const callHeader = "Sourcetest-Call"

// Fake is a source system. It is safe for concurrent use.
type Fake struct {
	t       testing.TB
	url     string
	network []resilience.Option
	server  *http.Server
	stop    context.CancelFunc
	serving sync.WaitGroup
	others  http.ServeMux

	mu       sync.Mutex
	closed   bool
	calls    []*call
	stubs    map[*source.Operation]*stub
	inject   func(Request) Fault
	mistakes []error
}

// call is what a client has said of a call, for the requests of all its attempts.
type call struct {
	client   string
	op       *source.Operation
	params   any
	attempts int
}

// New returns a fake that is reached in memory, whatever the client's BaseURL, and
// so works inside a [testing/synctest] bubble. It is closed when the test ends.
// Outside a test t is nil, and [Fake.Close] returns what would have failed it.
func New(t testing.TB) *Fake {
	pipes := newPipeListener()
	f := start(t, pipes)
	f.network = []resilience.Option{resilience.WithBase(&http.Transport{DialContext: pipes.dial, DialTLSContext: pipes.dial})}
	return f
}

// NewLoopback is [New] for a fake on a port of 127.0.0.1, which a client reaches
// through its own network code. It panics if it cannot listen.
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
		t.Cleanup(func() { _ = f.Close() }) // t has had the mistakes
	}
	return f
}

// Config returns a connection to the fake, with no setting but its BaseURL.
func (f *Fake) Config() source.Config { return source.Config{BaseURL: f.url} }

// Option joins a client to the fake. For clients that share a source it goes to
// [source.Open].
func (f *Fake) Option() source.Option { return source.Hook{Begin: f.announce, Network: f.network} }

func (f *Fake) announce(c source.HookedCall) (context.Context, func(error)) {
	// A copy, as the caller may fill the same struct in again for its next call.
	params := reflect.New(reflect.TypeOf(c.Params).Elem())
	if given := reflect.ValueOf(c.Params); !given.IsNil() {
		params.Elem().Set(given.Elem())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	c.Request.Header.Set(callHeader, strconv.Itoa(len(f.calls)))
	f.calls = append(f.calls, &call{client: c.Client, op: c.Operation, params: params.Interface()})
	return c.Request.Context(), nil
}

// Inject asks a function for the fault of each request, of any operation, that no
// script has one for. It may be called concurrently. Nil ends the injection.
func (f *Fake) Inject(choose func(Request) Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inject = choose
}

// Handle answers the requests that belong to no operation, such as those for a
// token, by a pattern of [http.ServeMux].
func (f *Fake) Handle(pattern string, handler http.Handler) { f.others.Handle(pattern, handler) }

// Close ends the requests in progress and waits for their functions to return. Its
// error lists the mistakes in the fake's use, such as an operation with no answer.
func (f *Fake) Close() error {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	_ = f.server.Close() // only a listener that is closed already fails it
	f.stop()
	f.serving.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	return errors.Join(f.mistakes...)
}

// report fails the test.
func (f *Fake) report(mistake error) {
	mistake = fmt.Errorf("sourcetest: %w", mistake)
	f.mu.Lock()
	f.mistakes = append(f.mistakes, mistake)
	f.mu.Unlock()
	if f.t != nil {
		f.t.Error(mistake)
	}
}
