package historian

import (
	"net/http"
	"sync"
	"time"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

// Faults are scheduled by the number of data requests and not by the clock, so that a slow machine
// meets all of them too.
const (
	throttleFrom, throttleUntil = 30, 32
	dropsFrom, dropsUntil       = 80, 110
	outageFrom, outageLast      = 140, 159
	// outageTail is how long the outage goes on after its last counted request.
	outageTail = 2 * time.Second

	latency = 60 * time.Millisecond
)

type faultSchedule struct {
	announce func(string)

	mu       sync.Mutex
	requests int
	down     bool
	backAt   time.Time
}

func (t *faultSchedule) next(r sourcetest.Request) sourcetest.Fault {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.down && t.requests >= outageLast && r.Time.After(t.backAt) {
		t.down = false
		t.announce("is back")
	}
	isData := r.Operation != abbkm.OpGetAvailability.Name
	if isData {
		t.count(r.Time)
	}
	switch n := t.requests; {
	case t.down:
		return sourcetest.Fault{Status: http.StatusBadGateway, Body: "<html><h1>502 Bad Gateway</h1></html>"}
	case !isData:
		return sourcetest.Fault{}
	case throttleFrom <= n && n < throttleUntil:
		return sourcetest.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Second, Body: abbkm.Problem{Title: "slow down"}}
	case dropsFrom <= n && n < dropsUntil:
		return sourcetest.Fault{Delay: latency, Reset: n%10 == 0, CutBody: n%10 == 5}
	}
	return sourcetest.Fault{Delay: latency}
}

func (t *faultSchedule) count(now time.Time) {
	switch t.requests++; t.requests {
	case throttleFrom:
		t.announce("throttles: 429 with Retry-After")
	case dropsFrom:
		t.announce("resets connections and cuts responses short")
	case outageFrom:
		t.down = true
		t.announce("goes down: its gateway returns 502")
	case outageLast:
		t.backAt = now.Add(outageTail)
	}
}
