package resilience

import (
	"slices"
	"sync"
	"time"
)

// A Failure is a request that got no response, or a status from 400 up. It holds no
// URL, header or body.
type Failure struct {
	At        time.Time
	Operation string
	// StatusCode is zero without a response, and Err is nil if the status alone is the failure.
	StatusCode int
	Err        error
}

const failuresKept = 10

// recentFailures holds the latest failures, newest first.
type recentFailures struct {
	mu     sync.Mutex
	latest []Failure
}

func (r *recentFailures) add(f Failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = slices.Insert(r.latest[:min(len(r.latest), failuresKept-1)], 0, f)
}

// RecentFailures returns the last ten requests that failed, newest first. Requests that
// the caller cancelled, and the challenges of an auth handshake, are left out.
func (t *Transport) RecentFailures() []Failure {
	t.failures.mu.Lock()
	defer t.failures.mu.Unlock()
	return slices.Clone(t.failures.latest)
}
