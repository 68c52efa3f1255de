//go:build chaos && unix

package chaos

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
)

const (
	limitsNodes    = 3
	limitsTakeover = 2 * time.Second
	// requestedPause must reach every node within pauseSpread.
	requestedPause, pauseSpread = 3 * time.Second, time.Second
)

func TestThreeNodesNeverExceedTheSourcesLimits(t *testing.T) {
	program := filepath.Join(t.TempDir(), "loadnode")
	if out, err := exec.Command("go", "build", "-tags", "chaos", "-o", program, "./loadnode").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var both sync.WaitGroup
	both.Go(func() { t.Run("sqlite", func(t *testing.T) { newLimitsScenario(t, program, newSQLite(t)).run() }) })
	both.Go(func() { t.Run("postgres", func(t *testing.T) { newLimitsScenario(t, program, newPostgres(t)).run() }) })
	both.Wait()
}

// A limitsScenario is three nodes on one store, each of which overloads three sources.
type limitsScenario struct {
	*testing.T
	store   *store
	cluster *cluster
	sources []*meteredSource
	random  *rand.Rand
}

func newLimitsScenario(t *testing.T, program string, s *store) *limitsScenario {
	sources := []*meteredSource{{maxConcurrent: 4}, {maxConcurrent: 1}, {maxConcurrent: 4, rate: 20}}
	var connections []string
	for i, source := range sources {
		server := httptest.NewServer(source)
		t.Cleanup(server.Close)
		connections = append(connections, fmt.Sprintf(`"s%d": {"BaseUrl": %q, "MaxConcurrentRequests": %d,
			"VForge": {"Http": {"RequestsPerSecond": %v, "MaxRetries": 0}}}`, i, server.URL, source.maxConcurrent, source.rate))
	}
	c := newCluster(t, program, limitsNodes, s.location, nil)
	expect.NoError(t, os.WriteFile(c.configFile(), fmt.Appendf(nil, `{"Sources": {%s}, "Log": {"Format": "json"},
		"Settings": {"Node": "${NODE}", "Sources": ["s0", "s1", "s2"]}, "Jobs": {"Store": %q, "TakeoverSeconds": %v}}`,
		strings.Join(connections, ","), s.location, limitsTakeover.Seconds()), 0o600))
	return &limitsScenario{t, s, c, sources, rand.New(rand.NewPCG(*seed, 3))}
}

func (t *limitsScenario) run() {
	t.cluster.add(limitsNodes)
	t.awaitRequests(t.cluster.running())
	steady := time.Now()
	time.Sleep(3 * time.Second)
	for _, s := range t.sources {
		fmt.Printf("limits: store=%s cap=%d rate=%v steady_requests_per_second=%.1f\n",
			t.store.name, s.maxConcurrent, s.rate, float64(len(s.since(steady)))/time.Since(steady).Seconds())
	}
	for range 3 {
		time.Sleep(time.Duration(t.random.Int64N(int64(500 * time.Millisecond))))
		t.cluster.replace(t.cluster.running()[t.random.IntN(limitsNodes)], func() {})
		t.awaitRequests(t.cluster.running())
	}
	t.freeze()
	t.storeOutage()
	t.pause()
	t.cluster.stop()

	for _, s := range t.sources {
		all := s.since(time.Time{})
		peak, burst := peakInFlight(all), largestBurst(all, s.rate)
		fmt.Printf("limits: store=%s cap=%d rate=%v requests=%d kills=%d peak_in_flight=%d most_above_rate=%.1f\n",
			t.store.name, s.maxConcurrent, s.rate, len(all), len(t.cluster.killed), peak, burst)
		if peak > s.maxConcurrent || s.rate == 0 && peak < s.maxConcurrent {
			t.Errorf("the peak was %d requests in flight, and the cap is %d", peak, s.maxConcurrent)
		}
		// Each node may start a request at the same instant, and those in flight may arrive late.
		if allowed := limitsNodes + s.maxConcurrent; burst > float64(allowed) {
			t.Errorf("one period had %.1f requests more than a rate of %v allows", burst, s.rate)
		}
	}
}

// awaitRequests returns once each source has had a new request from each of the nodes.
func (t *limitsScenario) awaitRequests(nodes []*node) {
	t.Helper()
	from := time.Now()
	for i, s := range t.sources {
		for _, n := range nodes {
			expect.Eventually(t, fmt.Sprintf("%s calls source %d", n.name, i), func() bool {
				return slices.ContainsFunc(s.since(from), func(r meteredRequest) bool { return r.caller == n.name })
			})
		}
	}
}

// pause has a source refuse a single request with a Retry-After.
func (t *limitsScenario) pause() {
	s, refused := t.sources[0], make(chan time.Time, 1)
	s.mu.Lock()
	s.refuseNext = refused
	s.mu.Unlock()
	at := <-refused
	expect.Eventually(t, "the pause ends", func() bool { return len(s.since(at.Add(requestedPause))) > 0 })
	var last time.Duration
	for _, r := range s.since(at) {
		if after := r.began.Sub(at); after < requestedPause {
			last = max(last, after)
		}
	}
	fmt.Printf("limits: store=%s last_request_after_retry_after=%v\n", t.store.name, last.Round(time.Millisecond))
	if last > pauseSpread {
		t.Errorf("a request arrived %v into a pause of %v", last, requestedPause)
	}
}

// holdResponses keeps every request in flight until release is called, or its node aborts it. It
// returns once all slots are in use.
func (t *limitsScenario) holdResponses() (release func()) {
	held := make(chan struct{})
	for _, s := range t.sources {
		s.mu.Lock()
		s.held, s.holding = held, 0
		s.mu.Unlock()
	}
	for _, s := range t.sources {
		expect.Eventually(t, "all slots are in use", func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s.holding >= s.maxConcurrent
		})
	}
	return func() { close(held) }
}

// freeze stops a node with requests in flight until its lease has expired.
func (t *limitsScenario) freeze() {
	release := t.holdResponses()
	all := t.sources[1].since(time.Time{})
	frozen := t.cluster.find(all[len(all)-1].caller)
	t.cluster.freeze(frozen)
	release()
	if t.store.name == "sqlite" { // the node may hold the file's lock
		time.Sleep(limitsTakeover)
	} else {
		t.awaitRequests(slices.DeleteFunc(t.cluster.running(), func(n *node) bool { return n == frozen }))
	}
	t.cluster.signal(frozen, syscall.SIGCONT)
	t.awaitRequests(t.cluster.running())
}

// storeOutage outlasts the leases, while the sources do not respond. Unless the nodes abort their
// requests, those are still in flight when the slots are handed out again.
func (t *limitsScenario) storeOutage() {
	release := t.holdResponses()
	restore := t.store.interrupt()
	time.Sleep(limitsTakeover)
	restored := time.Now()
	restore()
	for _, s := range t.sources {
		expect.Eventually(t, "requests resume", func() bool { return len(s.since(restored)) > 0 })
	}
	release()
	t.awaitRequests(t.cluster.running())
}

// A meteredSource records when each request was in flight.
type meteredSource struct {
	maxConcurrent int
	rate          float64

	mu         sync.Mutex
	requests   []meteredRequest
	refuseNext chan time.Time
	// held delays responses until it is closed, and holding counts them.
	held    chan struct{}
	holding int
}

type meteredRequest struct {
	caller       string
	began, ended time.Time
}

func (s *meteredSource) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const latency, abortNoticed = 40 * time.Millisecond, 50 * time.Millisecond
	caller, _, _ := r.BasicAuth()
	s.mu.Lock()
	i, held, refused := len(s.requests), s.held, s.refuseNext
	s.requests, s.refuseNext = append(s.requests, meteredRequest{caller: caller, began: time.Now()}), nil
	s.holding++
	s.mu.Unlock()

	select {
	case <-time.After(latency):
	case <-r.Context().Done():
	}
	if held != nil {
		select {
		case <-held:
		case <-r.Context().Done():
		}
	}
	ended := time.Now()
	if r.Context().Err() != nil { // a server learns of an abort after the client has freed the slot
		ended = ended.Add(-abortNoticed)
	}
	s.mu.Lock()
	s.requests[i].ended = ended
	s.mu.Unlock()
	if refused != nil {
		refused <- ended
		w.Header().Set("Retry-After", fmt.Sprint(requestedPause.Seconds()))
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"d": {"results": []}}`)
}

// since returns the requests that began after a time, in order.
func (s *meteredSource) since(from time.Time) []meteredRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r meteredRequest) bool { return !r.began.After(from) })
}

func peakInFlight(requests []meteredRequest) (peak int) {
	var open []meteredRequest
	for _, r := range requests {
		open = append(slices.DeleteFunc(open, func(o meteredRequest) bool { return !o.ended.IsZero() && !o.ended.After(r.began) }), r)
		peak = max(peak, len(open))
	}
	return peak
}

// largestBurst returns the most requests that any period had beyond its length times the rate.
func largestBurst(requests []meteredRequest, rate float64) (largest float64) {
	var excess float64
	for i := 0; rate > 0 && i < len(requests); i++ {
		excess = max(excess-rate*requests[i].began.Sub(requests[max(i-1, 0)].began).Seconds(), 0) + 1
		largest = max(largest, excess)
	}
	return largest
}
