package resilience_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience"
)

var soakCalls = flag.Int("soak", 2000, "calls that TestSoak makes over each protocol")

const (
	soakCallers = 500
	soakCap     = 16
)

func soakBody(id int) string { return strings.Repeat(fmt.Sprintf("%d,", id), 1+id%900) }

// soakHandler responds with data that belongs to one call, or with a random fault.
func soakHandler(t *testing.T) func(int, http.ResponseWriter, *http.Request) {
	var writes sync.Map
	return func(n int, w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.URL.Path[1:])
		_, _ = io.ReadAll(r.Body)
		roll := rand.New(rand.NewPCG(uint64(n), 2)).IntN(2000)
		if roll < 20 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		if r.Method == http.MethodPost {
			if _, twice := writes.LoadOrStore(r.Host+r.URL.Path, true); twice {
				t.Errorf("write %d arrived twice", id)
			}
		}
		switch {
		case roll < 100:
			w.WriteHeader([]int{500, 500, 502, 503, 408, 404}[roll%6])
		case roll < 160:
			wireFaults[[]string{"reset", "hang-up", "abort", "cut body", "cut chunks", "cut gzip"}[roll%6]](w, r)
		case roll < 162:
			wireFaults[[]string{"stalled headers", "stalled body"}[roll%2]](w, r)
		case roll < 180 && r.Method == http.MethodGet:
			http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
		default:
			if roll < 200 {
				w.Header().Set("Connection", "close") // a GOAWAY in HTTP/2
			}
			_, _ = io.WriteString(w, soakBody(id))
		}
	}
}

// A census counts the requests in flight where they enter net/http. The server
// cannot: it learns late that a request was cancelled.
type census struct {
	network  http.RoundTripper
	mu       sync.Mutex
	inFlight []context.Context // each ends when its response has been dealt with
	peak     int
}

func (c *census) RoundTrip(req *http.Request) (*http.Response, error) {
	c.mu.Lock()
	c.inFlight = append(slices.DeleteFunc(c.inFlight, func(ctx context.Context) bool { return ctx.Err() != nil }), req.Context())
	c.peak = max(c.peak, len(c.inFlight))
	c.mu.Unlock()
	return c.network.RoundTrip(req)
}

// soakCall makes a read, a stream or a write, and names how it ended.
func soakCall(w wire, id int) string {
	r := rand.New(rand.NewPCG(uint64(id), 3))
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	switch within := time.Duration(r.IntN(500_000)) * time.Microsecond; r.IntN(30) {
	case 0:
		defer time.AfterFunc(within, cancel).Stop()
	case 1:
		ctx, cancel = context.WithTimeout(ctx, within)
		defer cancel()
	case 2:
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: cancel})
	}
	method, body := http.MethodGet, io.Reader(nil)
	if r.IntN(5) == 0 {
		method = http.MethodPost
		body = []io.Reader{nil, strings.NewReader("order"), io.MultiReader(strings.NewReader("order"))}[r.IntN(3)]
	}
	stream := r.IntN(10) == 0
	e := do(ctx, w.transport, method, fmt.Sprint(w.URL, "/", id), body, resilience.Call{Stream: stream})
	defer e.Release()
	if e.err == nil && e.status() == 200 && stream {
		defer e.Response.Body.Close()
		e.Body, e.err = io.ReadAll(e.Response.Body)
	}

	for _, known := range []error{resilience.ErrOutcomeUnknown, context.Canceled, context.DeadlineExceeded, resilience.ErrTimeout, resilience.ErrConnection} {
		if errors.Is(e.err, known) {
			return strings.Split(known.Error(), ":")[0]
		}
	}
	switch {
	case e.err != nil:
		w.t.Errorf("call %d: an error of no known type: %v", id, e.err)
	case e.status() == 200 && string(e.Body) != soakBody(id):
		w.t.Errorf("call %d: wrong data: %.40q", id, e.Body)
	}
	return strconv.Itoa(e.status())
}

func TestSoak(t *testing.T) {
	settings := quick + fmt.Sprintf(`, "MaxConcurrentRequests":%d, "MaxPauseMs":2, "HeaderTimeoutMs":300, "BodyIdleTimeoutMs":300,
		"AdaptiveMinLimit":4, "CircuitBreakerWait":true, "CircuitBreakerRestMs":10`, soakCap)
	overEachProtocol(t, settings, soakHandler(t), func(t *testing.T, w wire) {
		var requests census
		resilience.WrapNetwork(w.transport, func(network http.RoundTripper) http.RoundTripper {
			requests.network = network
			return &requests
		})
		endings := make([]string, *soakCalls)
		var next atomic.Int64
		together(soakCallers, func() end {
			for id := int(next.Add(1) - 1); id < len(endings); id = int(next.Add(1) - 1) {
				endings[id] = soakCall(w, id)
			}
			return end{}
		})
		eventually(t, "every slot is free", func() bool { return w.transport.Snapshot().InFlight == 0 })
		w.transport.Close()
		eventually(t, "every connection is closed", func() bool { return w.connected.Load() == 0 })

		tally := map[string]int{}
		for _, ending := range endings {
			tally[ending]++
		}
		s := w.transport.Snapshot()
		if requests.peak > soakCap || s.Queued > 0 || uint64(w.requests.Load()) > s.Requests || tally["200"] < len(endings)/2 {
			t.Fail()
		}
		t.Logf("endings %v; peak %d of %d; the server saw %d requests on %d connections; %+v",
			tally, requests.peak, soakCap, w.requests.Load(), w.dialed.Load(), s.Counters)
	})
}
