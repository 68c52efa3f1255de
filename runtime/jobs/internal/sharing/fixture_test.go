package sharing

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/resilience"
)

const (
	takeover = 20 * time.Second
	address  = "https://source.example:443"
)

// A fixture is a store and a source in memory, on the clock of synctest.
type fixture struct {
	*testing.T
	// ctx ends the callers.
	ctx     context.Context
	callers sync.WaitGroup

	mu     sync.Mutex
	random *rand.Rand
	rows   map[string]string
	// clockShift is added to the store's clock.
	clockShift time.Duration
	// storeDelay is the longest that a statement takes each way, and storeFaults the share that fail.
	storeDelay  time.Duration
	storeFaults float64
	statements  int
	// respond, if set, may change a response.
	respond        func(*http.Response)
	latency        time.Duration
	inFlight, peak int
	arrivals       []time.Time
}

func run(t *testing.T, seed uint64, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		f := &fixture{
			T: t, ctx: ctx, random: rand.New(rand.NewPCG(seed, 0)), rows: map[string]string{},
			storeDelay: time.Millisecond, latency: 50 * time.Millisecond,
		}
		t.Cleanup(func() { time.Sleep(takeover) }) // for the writes that land late
		defer f.callers.Wait()
		defer cancel()
		test(f)
	})
}

func locked[T any](f *fixture, get func() T) T {
	f.mu.Lock()
	defer f.mu.Unlock()
	return get()
}

func (f *fixture) set(change func()) { locked(f, func() bool { change(); return true }) }

func (f *fixture) upTo(limit time.Duration) time.Duration {
	return locked(f, func() time.Duration { return time.Duration(f.random.Int64N(int64(limit))) })
}

// measure returns the number of requests that arrive in a period, and the peak of those in flight.
func (f *fixture) measure(period time.Duration) (requests, peak int) {
	before := locked(f, func() int { f.peak = f.inFlight; return len(f.arrivals) })
	time.Sleep(period)
	f.set(func() { requests, peak = len(f.arrivals)-before, f.peak })
	return requests, peak
}

// RoundTrip is the source. A request is in flight until its body is closed or its context ends.
func (f *fixture) RoundTrip(req *http.Request) (*http.Response, error) {
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}}
	var latency time.Duration
	f.set(func() {
		f.inFlight++
		f.peak, f.arrivals, latency = max(f.peak, f.inFlight), append(f.arrivals, time.Now()), f.latency
		if f.respond != nil {
			f.respond(response)
		}
	})
	end := sync.OnceFunc(func() { f.set(func() { f.inFlight-- }) })
	select {
	case <-time.After(latency):
		response.Body = body{strings.NewReader("text"), end}
		return response, nil
	case <-req.Context().Done():
		end()
		return nil, req.Context().Err()
	}
}

type body struct {
	io.Reader
	end func()
}

func (b body) Close() error { b.end(); return nil }

// A member is a node with its connection to the store, and one client.
type member struct {
	*Node
	f      *fixture
	client *resilience.Transport
	cutOff atomic.Bool
	served atomic.Int64
}

func (f *fixture) join(settings string) *member {
	m := &member{f: f, client: f.newClient(settings)}
	m.Node = NewNode(m, takeover)
	f.Cleanup(m.Stop)
	return m
}

func (f *fixture) newClient(settings string) *resilience.Transport {
	s, err := resilience.ParseSettings([]byte("{" + settings + "}"))
	expect.NoError(f, err)
	client, err := resilience.New(s, resilience.WithBase(f))
	expect.NoError(f, err)
	f.Cleanup(func() { client.Close() })
	return client
}

// withClient returns the same node with another client.
func (m *member) withClient(settings string) *member {
	return &member{Node: m.Node, f: m.f, client: m.f.newClient(settings)}
}

func (m *member) kill() {
	m.cutOff.Store(true)
	m.client.Close()
	m.Stop()
}

func (m *member) do(ctx context.Context, call resilience.Call) (resilience.Result, error) {
	req, _ := http.NewRequestWithContext(m.Context(ctx), http.MethodGet, "https://user:secret@Source.example/path?key=secret", nil)
	return m.client.Do(req, call)
}

func (m *member) get() resilience.Result {
	m.f.Helper()
	result, err := m.do(m.f.ctx, resilience.Call{})
	expect.NoError(m.f, err)
	return result
}

// load makes calls from several goroutines until stop is called or the client is closed.
func (m *member) load(callers int) (stop func()) {
	ctx, cancel := context.WithCancel(m.f.ctx)
	var running sync.WaitGroup
	for range callers {
		running.Go(func() {
			for ctx.Err() == nil {
				if _, err := m.do(ctx, resilience.Call{}); err == nil {
					m.served.Add(1)
				} else if errors.Is(err, resilience.ErrClosed) {
					return
				}
			}
		})
	}
	m.f.callers.Go(running.Wait)
	return func() { cancel(); running.Wait() }
}

var errStore = errors.New("connection refused")

// statement runs do at the store. One that fails may take effect all the same, even seconds later.
func (m *member) statement(do func()) error {
	f := m.f
	if m.cutOff.Load() {
		return errStore
	}
	var delay time.Duration
	var fails bool
	f.set(func() { f.statements++; delay, fails = f.storeDelay, f.random.Float64() < f.storeFaults })
	if fails {
		time.AfterFunc(f.upTo(2*time.Second), func() { f.set(do) })
		return errStore
	}
	time.Sleep(f.upTo(delay))
	f.set(do)
	time.Sleep(f.upTo(delay))
	return nil
}

func (m *member) Shares(_ context.Context, address string) (string, store.Time, error) {
	var shares string
	var now store.Time
	if err := m.statement(func() { shares, now = m.f.rows[address], store.TimeOf(time.Now().Add(m.f.clockShift)) }); err != nil {
		return "", 0, err
	}
	return shares, now, nil
}

func (m *member) SwapShares(_ context.Context, address, old, shares string) (bool, error) {
	var swapped bool
	err := m.statement(func() {
		if swapped = m.f.rows[address] == old; swapped {
			m.f.rows[address] = shares
		}
	})
	return err == nil && swapped, err
}

func (f *fixture) row() string { return locked(f, func() string { return f.rows[address] }) }

func between[T int | int64 | time.Duration](t testing.TB, what string, got, low, high T) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s: got %v, want %v to %v", what, got, low, high)
	}
}
