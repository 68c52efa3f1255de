//go:build chaos && unix

package chaos

import (
	"math/rand/v2"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/examples/logsim"
)

const (
	// One second of logs is one job: two pages, and two batches of two requests each. With more batches,
	// a busy machine could not send them as fast as they come.
	logInterval  = 2 * time.Millisecond
	pageSize     = 250
	batchRecords = pageSize
	requestBytes = 60_000

	settling = 2 * time.Second
	lateness = settling * 9 / 10
	// latency keeps several jobs at work at once.
	latency = 15 * time.Millisecond
)

// faultyServers are the connector's source and its Splunk, with injected faults.
type faultyServers struct {
	t                     *testing.T
	service               *logsim.Service
	splunk                *logsim.Collector
	serviceURL, splunkURL string

	sourceDown, splunkDown atomic.Bool
	// noRandomFaults turns off the random faults.
	noRandomFaults atomic.Bool
	faults         atomic.Int64
	installed      atomic.Pointer[interceptor]

	mu     sync.Mutex
	random *rand.Rand
}

// A request is a request to either server.
type request struct {
	// caller is the name of a node.
	caller string
	// page is nil for Splunk.
	page *logsim.Page
}

func newFaultyServers(t *testing.T, random *rand.Rand) *faultyServers {
	s := &faultyServers{t: t, random: random}
	s.service = &logsim.Service{
		Start: time.Now().Add(-minRecords*logInterval - 2*settling).Truncate(time.Second), Interval: logInterval, Late: lateness, PageSize: pageSize,
		Inject: func(p logsim.Page) logsim.Fault {
			time.Sleep(latency)
			return s.fault(request{p.User, &p}, &s.sourceDown, 0.2, logsim.Down, logsim.Fault{Reset: true}, logsim.Fault{CutBody: true})
		},
	}
	s.splunk = &logsim.Collector{
		Acknowledge: true, MaxBytes: requestBytes,
		Inject: func(p logsim.Post) logsim.Fault {
			return s.fault(request{caller: p.Token}, &s.splunkDown, 0.1,
				logsim.Busy, logsim.Fault{Reset: true}, logsim.Fault{CutBody: true}, logsim.Fault{LoseAnswer: true}, logsim.Fault{Forget: true})
		},
	}
	service, splunk := httptest.NewServer(s.service), httptest.NewServer(s.splunk)
	t.Cleanup(service.Close)
	t.Cleanup(splunk.Close)
	s.serviceURL, s.splunkURL = service.URL, splunk.URL
	return s
}

// fault picks the fault for a request. During an outage it is always the first of faults. Otherwise a
// share of the requests get a random one, but a request that was held gets none.
func (s *faultyServers) fault(r request, down *atomic.Bool, share float64, faults ...logsim.Fault) logsim.Fault {
	held := s.hold(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	var fault logsim.Fault
	switch {
	case down.Load():
		fault = faults[0]
	case !held && !s.noRandomFaults.Load() && s.random.Float64() < share:
		fault = faults[s.random.IntN(len(faults))]
	default:
		return fault
	}
	s.faults.Add(1)
	return fault
}

// An interceptor holds the next request that matches, so that a kill or a freeze hits work in progress
// however slow the machine is.
type interceptor struct {
	matches func(request) bool
	held    chan *heldRequest
}

// A heldRequest is a request that waits to be released.
type heldRequest struct {
	request
	release func()
}

func (s *faultyServers) hold(r request) (held bool) {
	interceptor := s.installed.Load()
	if interceptor == nil || !interceptor.matches(r) || !s.installed.CompareAndSwap(interceptor, nil) {
		return false
	}
	released := make(chan struct{})
	interceptor.held <- &heldRequest{r, func() { close(released) }}
	select {
	case <-released:
	case <-s.t.Context().Done():
	}
	return true
}

// intercept installs an interceptor, and returns a function that waits for the held request.
func (s *faultyServers) intercept(matches func(request) bool) func() *heldRequest {
	installed := &interceptor{matches, make(chan *heldRequest, 1)}
	s.installed.Store(installed)
	return func() *heldRequest {
		s.t.Helper()
		select {
		case c := <-installed.held:
			return c
		case <-time.After(waitTimeout):
			s.t.Fatalf("the connector has not made the expected request in %v", waitTimeout)
			return nil
		}
	}
}

func (s *faultyServers) holdNext(matches func(request) bool) *heldRequest {
	s.t.Helper()
	return s.intercept(matches)()
}
