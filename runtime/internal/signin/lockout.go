package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"
)

const (
	// rejectionPeriod is how long rejected credentials are not sent. Directory servers forget a
	// failed login after about as long.
	rejectionPeriod = 15 * time.Minute
	// failuresBeforeProbe is how many 401s in a row lead to a probe.
	failuresBeforeProbe = 2
	// maxFailures is how many 401s in a row reject credentials that cannot be probed.
	maxFailures = 3
)

// ErrRejected means that the credentials were refused. Packages auth and source export it.
var ErrRejected = errors.New("credentials rejected")

// Rejected marks the error of a token fetch as a refusal of the credentials.
func Rejected(cause error) error {
	if errors.Is(cause, ErrRejected) {
		return cause
	}
	return fmt.Errorf("%w: %w", ErrRejected, cause)
}

// A Rejection is the error of a call whose credentials are in the rejected state.
type Rejection struct {
	RetryAt time.Time
	// Attempted is true if this call sent the credentials, and false if it was held back.
	Attempted bool
	cause     error
}

func (r *Rejection) Error() string {
	return fmt.Sprintf("%v; so that the account is not locked, they are not tried again until they change or until %s",
		r.cause, r.RetryAt.Format(time.RFC3339))
}

func (r *Rejection) Unwrap() error { return r.cause }

// withAttempted returns a copy of the Rejection in err with Attempted set, or else err itself.
func withAttempted(err error, attempted bool) error {
	if r, ok := errors.AsType[*Rejection](err); ok {
		return &Rejection{r.RetryAt, attempted, r.cause}
	}
	return err
}

// An account is what a source has learned about one set of credentials. The package comment
// describes its states. The methods whose names end in Locked need mu held.
type account struct {
	// callLock is held by the one call that may queue while the credentials are not trusted.
	callLock chan struct{}

	mu          sync.Mutex
	confirmed   bool
	failures    int    // 401s since the last confirmation
	generation  uint64 // counts all 401s
	lastFailure time.Time
	operations  map[string]*operationHistory
	probeFor    *operationHistory // if a probe is due, the operation whose 401s led to it

	inFlight  int
	exclusive bool          // a request in flight must be the only one
	released  chan struct{} // if calls are waiting, closed when the next request ends

	rejection       Rejection
	rejectedPaths   map[string]bool // the paths whose 401 rejected the credentials
	otherPathWanted bool            // since then, a call has asked for another path
}

func newAccount() *account {
	return &account{callLock: make(chan struct{}, 1), operations: map[string]*operationHistory{}, rejectedPaths: map[string]bool{}}
}

// status reports whether the credentials are trusted. It returns a Rejection if they may not be
// sent to path now.
func (a *account) status(path string, healthCheck bool) (trusted bool, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.trustedLocked(), a.rejectionLocked(path, healthCheck)
}

func (a *account) trustedLocked() bool { return a.confirmed && a.failures == 0 && a.probeFor == nil }

// rejectionLocked returns a Rejection if the credentials may not be sent to path now. A path that
// got them rejected may be a forbidden object, so it waits a second period if a call wants
// another path. That path then gets the next try.
func (a *account) rejectionLocked(path string, healthCheck bool) error {
	if a.confirmed || a.rejection.cause == nil {
		return nil
	}
	r, now := a.rejection, time.Now()
	if !a.rejectedPaths[path] {
		a.otherPathWanted = a.otherPathWanted || !healthCheck
	} else if a.otherPathWanted && !now.Before(r.RetryAt) {
		r.RetryAt = r.RetryAt.Add(rejectionPeriod)
	}
	if !now.Before(r.RetryAt) {
		return nil
	}
	return &r
}

func (a *account) recordSuccessLocked(at *attempt) {
	op := a.historyLocked(at.Operation)
	// A success means nothing if the operation is public, or if a 401 came after it was sent.
	if op.public || at.generation != a.generation {
		return
	}
	if !a.confirmed {
		clear(a.rejectedPaths)
		a.confirmed, a.rejection = true, Rejection{}
	}
	a.failures, op.failures, op.succeeded = 0, 0, true
	if at.probeFor != nil {
		at.probeFor.failures, a.probeFor = 0, nil
	} else if at.request.Method == http.MethodGet {
		op.probeRequest, op.classifier = at.request, at.Classifier
	}
}

// recordFailureLocked returns a Rejection if the credentials are rejected after this failure.
func (a *account) recordFailureLocked(at *attempt, result outcome, cause error) error {
	a.generation++
	a.lastFailure = time.Now()
	path := at.request.URL.Path
	// The request is over, so like a health check it does not ask for the next try.
	if err := a.rejectionLocked(path, true); err != nil {
		return withAttempted(err, true)
	}
	if result == refused || !a.confirmed || at.probeFor != nil {
		return a.rejectLocked(path, cause, true)
	}
	op := a.historyLocked(at.Operation)
	a.failures++
	op.failures++
	op.needsAuth, op.public = true, false
	if op.probeRequest != nil && !at.hasToken && *op.probeRequest.URL == *at.request.URL {
		op.probeRequest = nil // access to this one object may have been withdrawn
	}
	if max(a.failures, op.failures) >= failuresBeforeProbe {
		a.probeFor = op
	}
	return nil
}

func (a *account) rejectLocked(path string, cause error, attempted bool) error {
	a.confirmed, a.failures, a.probeFor = false, 0, nil
	a.otherPathWanted, a.rejectedPaths[path] = false, true
	for _, op := range a.operations {
		*op = operationHistory{name: op.name, public: op.public}
	}
	a.rejection = Rejection{RetryAt: time.Now().Add(rejectionPeriod), cause: Rejected(cause)}
	return withAttempted(&a.rejection, attempted)
}

// guardFetch applies the lockout rules to a token fetch that presents the credentials. Fetches
// run one at a time, and not at all while the credentials are rejected.
func (a *account) guardFetch(ctx context.Context, fetch func() error) error {
	if err := a.lock(ctx); err != nil {
		return err
	}
	defer func() { <-a.callLock }()
	if _, err := a.status("", false); err != nil {
		return err
	}
	err := fetch()
	// A Rejection comes from another account, whose credentials the fetch also needed.
	if _, other := errors.AsType[*Rejection](err); other || !errors.Is(err, ErrRejected) {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.rejectLocked("", err, true)
}

// isIdle reports whether dropping the account would cost no more than confirming it again.
func (a *account) isIdle() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	inUse := a.inFlight > 0 || len(a.callLock) > 0
	return !inUse && time.Now().After(a.rejection.RetryAt) && time.Since(a.lastFailure) > rejectionPeriod
}
