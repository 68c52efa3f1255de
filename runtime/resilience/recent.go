package resilience

import (
	"slices"
	"sync"
	"time"
)

// A Failure is a request that got no answer, or a status from 400 up. It holds no
// URL, header or body.
type Failure struct {
	At        time.Time
	Operation string
	// StatusCode is zero without an answer, and Err nil if the status is the failure.
	StatusCode int
	Err        error
}

const failuresKept = 10

// recent holds the latest failures, newest first.
type recent struct {
	mu       sync.Mutex
	failures []Failure
}

func (r *recent) add(f Failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failures = slices.Insert(r.failures[:min(len(r.failures), failuresKept-1)], 0, f)
}

// RecentFailures returns the last ten requests that failed, newest first. Those that
// the caller cancelled, and the challenges of a sign-in, are not among them.
func (t *Transport) RecentFailures() []Failure {
	t.recent.mu.Lock()
	defer t.recent.mu.Unlock()
	return slices.Clone(t.recent.failures)
}
