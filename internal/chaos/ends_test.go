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
	// A second of logs is one job: two pages, and two batches of two requests each. More
	// batches would come faster than a busy machine sends them.
	logInterval  = 2 * time.Millisecond
	pageSize     = 250
	batchRecords = pageSize
	requestBytes = 60_000

	settling = 2 * time.Second
	lateness = settling * 9 / 10
	// latency keeps several jobs at work at once.
	latency = 15 * time.Millisecond
)

// ends are the connector's source and its Splunk, both faulty.
type ends struct {
	t                     *testing.T
	service               *logsim.Service
	splunk                *logsim.Collector
	serviceURL, splunkURL string

	sourceDown, splunkDown atomic.Bool
	// calm ends the random faults.
	calm   atomic.Bool
	faults atomic.Int64
	armed  atomic.Pointer[trap]

	mu     sync.Mutex
	random *rand.Rand
}

// A request is one to either end.
type request struct {
	// caller is the name of a node.
	caller string
	// page is nil for Splunk.
	page *logsim.Page
}

func newEnds(t *testing.T, random *rand.Rand) *ends {
	e := &ends{t: t, random: random}
	e.service = &logsim.Service{
		Start: time.Now().Add(-leastRecords*logInterval - 2*settling).Truncate(time.Second), Interval: logInterval, Late: lateness, PageSize: pageSize,
		Inject: func(p logsim.Page) logsim.Fault {
			time.Sleep(latency)
			return e.fault(request{p.User, &p}, &e.sourceDown, 0.2, logsim.Down, logsim.Fault{Reset: true}, logsim.Fault{CutBody: true})
		},
	}
	e.splunk = &logsim.Collector{
		Acknowledge: true, MaxBytes: requestBytes,
		Inject: func(p logsim.Post) logsim.Fault {
			return e.fault(request{caller: p.Token}, &e.splunkDown, 0.1,
				logsim.Busy, logsim.Fault{Reset: true}, logsim.Fault{CutBody: true}, logsim.Fault{LoseAnswer: true}, logsim.Fault{Forget: true})
		},
	}
	service, splunk := httptest.NewServer(e.service), httptest.NewServer(e.splunk)
	t.Cleanup(service.Close)
	t.Cleanup(splunk.Close)
	e.serviceURL, e.splunkURL = service.URL, splunk.URL
	return e
}

// fault gives a share of the requests one of the faults, and all of them the first
// during an outage. A request that was caught meets only an outage.
func (e *ends) fault(r request, down *atomic.Bool, share float64, faults ...logsim.Fault) logsim.Fault {
	caught := e.hold(r)
	e.mu.Lock()
	defer e.mu.Unlock()
	var fault logsim.Fault
	switch {
	case down.Load():
		fault = faults[0]
	case !caught && !e.calm.Load() && e.random.Float64() < share:
		fault = faults[e.random.IntN(len(faults))]
	default:
		return fault
	}
	e.faults.Add(1)
	return fault
}

// A trap holds the next request that it wants, so that a blow lands on work in progress
// however slow the machine is.
type trap struct {
	wants  func(request) bool
	caught chan *catch
}

// A catch is a request that waits to be released.
type catch struct {
	request
	release func()
}

func (e *ends) hold(r request) (caught bool) {
	trap := e.armed.Load()
	if trap == nil || !trap.wants(r) || !e.armed.CompareAndSwap(trap, nil) {
		return false
	}
	released := make(chan struct{})
	trap.caught <- &catch{r, func() { close(released) }}
	select {
	case <-released:
	case <-e.t.Context().Done():
	}
	return true
}

// trap sets one, and returns a function that waits for its catch.
func (e *ends) trap(wants func(request) bool) func() *catch {
	armed := &trap{wants, make(chan *catch, 1)}
	e.armed.Store(armed)
	return func() *catch {
		e.t.Helper()
		select {
		case c := <-armed.caught:
			return c
		case <-time.After(patience):
			e.t.Fatalf("the connector has not made the expected request in %v", patience)
			return nil
		}
	}
}

func (e *ends) catch(wants func(request) bool) *catch {
	e.t.Helper()
	return e.trap(wants)()
}
