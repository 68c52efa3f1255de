package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/sturdy/sturdy/runtime/internal/record"
	"github.com/sturdy/sturdy/runtime/resilience"
)

var (
	errUnauthorized = errors.New("the source responded with 401 Unauthorized")
	errKeepsAsking  = errors.New("the source has asked for credentials again, with 401 Unauthorized or a login page")
)

// An operationHistory records how one operation has responded to an account's credentials. The
// account's mutex guards it.
type operationHistory struct {
	name         string
	probeRequest *http.Request         // the latest GET that succeeded
	classifier   resilience.Classifier // for the response to probeRequest
	failures     int                   // 401s since the last success
	succeeded    bool
	// At most one of these is set: the operation was seen to need credentials, or to need none.
	needsAuth, public bool
}

func (a *account) historyLocked(name string) *operationHistory {
	if a.operations[name] == nil {
		a.operations[name] = &operationHistory{name: name}
	}
	return a.operations[name]
}

// pickProbe returns the operation whose 401s need a probe, and a copy of the history with the
// best request to repeat. probeFor is nil if no probe is due or there is nothing to repeat. In
// the second case the number of 401s decides whether the credentials are rejected.
func (a *account) pickProbe() (probeFor *operationHistory, best operationHistory, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.probeFor == nil {
		return nil, best, nil
	}
	anySucceeded := false
	for _, op := range a.operations {
		anySucceeded = anySucceeded || op.succeeded
		if op.probeRequest != nil && (best.probeRequest == nil || op == a.probeFor || op.needsAuth && !best.needsAuth) {
			best = *op
		}
	}
	switch {
	case best.probeRequest != nil:
		return a.probeFor, best, nil
	case a.failures >= maxFailures || !anySucceeded:
		return nil, best, a.rejectLocked("", errKeepsAsking, false)
	}
	a.probeFor = nil
	return nil, best, nil
}

// probe sends one request to find out whether suspect credentials are still valid. Prepare calls
// it until that is decided. A public operation would succeed with any password, so a request
// that is not known to need credentials is first sent without them.
func (s *Signer) probe(ctx context.Context) error {
	probeFor, picked, err := s.account.pickProbe()
	if probeFor == nil {
		return err
	}
	call := resilience.Call{Operation: picked.name, HealthCheck: s.call.HealthCheck, Stream: true, Classifier: picked.classifier}
	req := picked.probeRequest.Clone(record.WithSignIn(ctx, s.client.Secrets(s)...))
	var result resilience.Result
	if picked.needsAuth {
		result, err = s.forCall(Call{Call: call, Confirms: true, probeFor: probeFor}).Do(req)
	} else {
		s.removeCredentials(req)
		result, err = s.client.source.transport().Do(req, call)
	}
	status := result.Class.Status
	if result.Response != nil {
		result.Response.Body.Close()
	}
	result.Release()
	if err != nil && (result.Attempts == 0 || ctx.Err() != nil || errors.Is(err, ErrRejected)) {
		return err
	}
	overloaded := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
	if s.call.HealthCheck && (err != nil || overloaded) {
		// A health check makes one short attempt, which is too little to give up a probe request.
		err = cmp.Or(err, errors.New(http.StatusText(status)))
		return fmt.Errorf("the credentials could not be checked after repeated 401 responses: %w", err)
	}

	s.account.mu.Lock()
	defer s.account.mu.Unlock()
	op, success := s.account.historyLocked(picked.name), err == nil && confirmsCredentials(status)
	switch {
	case success && picked.needsAuth: // the probe's own signer has confirmed the credentials
	case success:
		*op = operationHistory{name: op.name, public: true}
	case !picked.needsAuth && (status/100 == 4 && !overloaded || errors.Is(err, resilience.ErrRedirect)):
		op.needsAuth = true
	default:
		op.probeRequest = nil
	}
	return nil
}

func (s *Signer) removeCredentials(req *http.Request) {
	resilience.DropCredentials(req)
	for _, scheme := range s.schemes {
		for _, f := range scheme.fields() {
			if f.location == InQuery {
				req.URL.RawQuery = f.replaceIn(req.URL.RawQuery, "&")
			}
		}
	}
}
