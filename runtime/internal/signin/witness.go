package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// A run of 401s is either a run of forbidden objects, which must stop nobody else,
// or a password that was changed, which must stop everybody. No answer says which.
// So a witness is called: a GET that has succeeded is sent once more.

var errUnauthorized = errors.New("the source answered 401 Unauthorized")

// evidence is how one operation has treated an account. The account's mutex guards it.
type evidence struct {
	operation string
	witness   *http.Request
	// classifier is that of the witness's call.
	classifier resilience.Classifier
	strikes    int // 401s since its last success
	worked     bool
	// At most one is set: the operation was seen to need credentials, or to need none.
	closed, open bool
}

func (a *account) evidence(operation string) *evidence {
	e := a.operations[operation]
	if e == nil {
		e = &evidence{operation: operation}
		a.operations[operation] = e
	}
	return e
}

func (e *evidence) strike(f *flight) {
	e.strikes++
	e.closed, e.open = true, false
	if e.witness != nil && !f.granted && *e.witness.URL == *f.request.URL {
		e.witness = nil // access to this one object may have been withdrawn
	}
}

// summon returns the best witness and a copy of its evidence, or nil if the doubt
// needs no check or has to be settled without one.
func (a *account) summon() (suspect *evidence, best evidence, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if suspect = a.suspect; suspect == nil {
		return nil, best, nil
	}
	worked := false
	for _, e := range a.operations {
		worked = worked || e.worked
		if e.witness != nil && (best.witness == nil || e == suspect || e.closed && !best.closed) {
			best = *e
		}
	}
	switch {
	case best.witness != nil:
		return suspect, best, nil
	case a.strikes >= maxStrikes || !worked:
		return nil, best, secondHand(a.reject("", errUnauthorized))
	}
	a.suspect = nil
	return nil, best, nil
}

func (a *account) amend(operation string, change func(*evidence)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(a.evidence(operation))
}

// check takes one step towards settling a doubt.
func (s *Signer) check(ctx context.Context) error {
	suspect, e, err := s.account.summon()
	if suspect == nil {
		return err
	}
	call := Call{Call: resilience.Call{Operation: e.operation, HealthCheck: s.call.HealthCheck, Stream: true, Classifier: e.classifier}, Confirms: true, checks: suspect}
	req := e.witness.Clone(ctx)
	var result resilience.Result
	if e.closed {
		result, err = s.sibling(call).Do(req)
	} else {
		// The success of an operation that is open to all has proved nothing.
		s.strip(req)
		result, err = s.client.source.Main().Do(req, call.Call)
	}
	status := result.Class.Status
	if result.Response != nil {
		result.Response.Body.Close()
	}
	result.Release()
	if err != nil && (result.Attempts == 0 || ctx.Err() != nil || errors.Is(err, ErrRejected)) {
		return err
	}
	if s.call.HealthCheck && (err != nil || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError) {
		// One short attempt is too little to dismiss a witness on.
		return fmt.Errorf("the credentials are in doubt and could not be checked: %w", cmp.Or(err, errors.New(http.StatusText(status))))
	}
	s.account.amend(e.operation, func(now *evidence) {
		success := err == nil && proves(status)
		switch {
		case e.closed && success:
		case success:
			*now = evidence{operation: e.operation, open: true}
		case !e.closed && (status/100 == 4 && status != http.StatusTooManyRequests || errors.Is(err, resilience.ErrRedirect)):
			now.closed = true
		default:
			now.witness = nil
		}
	})
	return nil
}

// strip takes all credentials off a request.
func (s *Signer) strip(req *http.Request) {
	resilience.DropCredentials(req)
	for i := range s.parts {
		for f := range s.parts[i].fields {
			if f.place == Query {
				req.URL.RawQuery = strings.Join(f.others(req.URL.RawQuery, "&"), "&")
			}
		}
	}
}

func proves(status int) bool { return status/100 == 2 || status == http.StatusNotModified }
