package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// restTime is how long rejected credentials are left alone. Directories forget a
	// failed sign-in after about as long.
	restTime = 15 * time.Minute
	// settleTime is how long the answers in flight are awaited after a 401.
	settleTime = time.Second
	// checkStrikes 401s in a row call for a check; see witness.go.
	checkStrikes = 2
	// maxStrikes 401s in a row reject credentials that cannot be checked.
	maxStrikes = 3
)

// An account is what a source has learnt of one set of credentials. They are in
// one of four states:
//
//	unproven  one request at a time; a success proves them and a 401 rejects them
//	trusted   no restriction; a 401 fails its call and puts them in doubt
//	in doubt  one request at a time, until a success or a check settles it
//	rejected  nothing is sent for restTime, after which they are unproven
type account struct {
	// turn is held by the one call that may queue while the credentials are not
	// trusted. Health checks do without, as its holder may have to wait long.
	turn chan struct{}
	// forgotten is set once the source has let go of the account.
	forgotten atomic.Bool

	mu      sync.Mutex
	proven  bool
	strikes int    // 401s since the last proof
	era     uint64 // counts 401s; a success proves nothing if one came after it was sent
	struck  time.Time
	// suspect is the operation whose 401s call for a check.
	suspect    *evidence
	operations map[string]*evidence

	flying int           // requests without an answer
	alone  bool          // one of them is to have no company
	landed chan struct{} // if anyone waits, closed on the next answer

	rejection Rejection
	// refused holds the paths that got the credentials rejected. One may be a
	// forbidden object, so the next try goes to another path if a caller wants one.
	refused   map[string]bool
	elsewhere bool
}

// A flight is one request that carries an account's credentials.
type flight struct {
	*Call
	// request is set, and signed, by the time the flight lands.
	request *http.Request
	// granted is set if it also carries a token, which may be what a 401 is about.
	granted bool
	era     uint64
	alone   bool
}

func newAccount() *account {
	return &account{turn: make(chan struct{}, 1), operations: map[string]*evidence{}, refused: map[string]bool{}}
}

func (a *account) trusted() bool { return a.proven && a.strikes == 0 && a.suspect == nil }

func (a *account) isTrusted() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.trusted()
}

func (a *account) takeTurn(ctx context.Context) error {
	select {
	case a.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return waitError(ctx)
	}
}

func waitError(ctx context.Context) error {
	return fmt.Errorf("waiting to sign in: %w", context.Cause(ctx))
}

// refusal returns the reason not to try the credentials on a path, if there is one.
func (a *account) refusal(path string, health bool) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.resting(path, health)
}

func (a *account) resting(path string, health bool) error {
	if a.proven || a.rejection.cause == nil {
		return nil
	}
	r, now := a.rejection, time.Now()
	if !a.refused[path] {
		a.elsewhere = a.elsewhere || !health
	} else if a.elsewhere && !now.Before(r.RetryAt) {
		r.RetryAt = r.RetryAt.Add(restTime)
	}
	if !now.Before(r.RetryAt) {
		return nil
	}
	return &r
}

// crowded reports whether a request that is to go alone has to wait, and for how
// long at most, or zero for as long as it takes.
func (a *account) crowded() (bool, time.Duration) {
	if a.alone || a.flying == 0 {
		return a.alone, 0
	}
	left := settleTime - time.Since(a.struck)
	return left > 0, left
}

// await waits until a request on path would be let through. It reports whether a
// check is due first.
func (a *account) await(ctx context.Context, path string, health bool) (checkDue bool, err error) {
	for {
		a.mu.Lock()
		err, checkDue = a.resting(path, health), a.suspect != nil
		crowded, limit := a.crowded()
		if err != nil || !crowded || a.trusted() {
			a.mu.Unlock()
			return checkDue, err
		}
		if a.landed == nil {
			a.landed = make(chan struct{})
		}
		landed := a.landed
		a.mu.Unlock()

		var settled <-chan time.Time
		if limit > 0 {
			settled = time.After(limit)
		}
		select {
		case <-landed:
		case <-settled:
		case <-ctx.Done():
			return false, waitError(ctx)
		}
	}
}

// board lets a request through, unless things have changed since await. Land must follow.
func (a *account) board(f *flight, path string, takeTurn func() bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if f.alone = !a.trusted(); f.alone {
		if crowded, _ := a.crowded(); crowded || a.suspect != nil && f.checks == nil || a.resting(path, f.HealthCheck) != nil || !takeTurn() {
			return false
		}
		a.alone = true
	}
	a.flying++
	f.era = a.era
	return true
}

// A verdict is what an answer says of the credentials.
type verdict uint8

const (
	silent verdict = iota // nothing: a 5xx or a 404 may come from in front of the sign-in
	accepted
	unauthorized // a 401, which may be about the credentials or about the object
	refused      // which can only be about the credentials
)

// land takes a flight's verdict, and returns the rejection if that is what it comes to.
func (a *account) land(f *flight, v verdict, cause error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.flying--
	a.alone = a.alone && !f.alone
	if a.landed != nil {
		close(a.landed)
		a.landed = nil
	}
	if v == silent {
		return nil
	}
	if v == accepted {
		a.accept(f, a.evidence(f.Operation))
		return nil
	}
	return a.strike(f, v, cause)
}

func (a *account) strike(f *flight, v verdict, cause error) error {
	e := a.evidence(f.Operation)
	a.era++
	a.struck = time.Now()
	path := f.request.URL.Path
	if err := a.resting(path, true); err != nil {
		err.(*Rejection).Attempted = true //nolint:errorlint // resting returns nothing else
		return err
	}
	if v == refused || !a.proven || f.checks != nil {
		return a.reject(path, cause)
	}
	a.strikes++
	e.strike(f)
	if max(a.strikes, e.strikes) >= checkStrikes {
		a.suspect = e
	}
	return nil
}

func (a *account) accept(f *flight, e *evidence) {
	if e.open || f.era != a.era {
		return
	}
	if !a.proven {
		clear(a.refused)
		a.proven, a.rejection = true, Rejection{}
	}
	a.strikes, e.strikes, e.worked = 0, 0, true
	if f.checks != nil {
		f.checks.strikes, a.suspect = 0, nil
	} else if f.request.Method == http.MethodGet {
		e.witness, e.classifier = f.request, f.Classifier
	}
}

func (a *account) reject(path string, cause error) error {
	a.proven, a.strikes, a.suspect, a.elsewhere, a.refused[path] = false, 0, nil, false, true
	for _, e := range a.operations {
		*e = evidence{operation: e.operation, open: e.open}
	}
	a.rejection = Rejection{RetryAt: time.Now().Add(restTime), cause: Rejected(cause)}
	met := a.rejection
	met.Attempted = true
	return &met
}

// try runs a fetch that presents the credentials, alone, unless they are resting.
func (a *account) try(ctx context.Context, fetch func() error) error {
	if err := a.takeTurn(ctx); err != nil {
		return err
	}
	defer func() { <-a.turn }()
	if err := a.refusal("", false); err != nil {
		return err
	}
	err := fetch()
	// A Rejection is that of another account, whose credentials the fetch needed.
	if _, other := errors.AsType[*Rejection](err); other || !errors.Is(err, ErrRejected) {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.reject("", err)
}

// forget gives the account up if that costs no more than a new proof.
func (a *account) forget() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.forgotten.Store(a.flying == 0 && len(a.turn) == 0 && time.Now().After(a.rejection.RetryAt) && time.Since(a.struck) > restTime)
	return a.forgotten.Load()
}
