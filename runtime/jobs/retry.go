package jobs

import (
	"cmp"
	"errors"
	"math"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/source"
)

// Wait returns how long a job is parked before the given retry, counted from 1, and
// false if there is no such retry. An error's RetryAt can make the wait longer. Call it
// on complete settings, such as [Saved.Current].
func (s RetrySettings) Wait(retry int) (time.Duration, bool) {
	if s.Retry == nil || s.MaxRetries == nil || s.BackoffSeconds == nil || !*s.Retry || retry < 1 || retry > *s.MaxRetries {
		return 0, false
	}
	limit := max(*s.BackoffSeconds, *cmp.Or(s.MaxBackoffSeconds, s.BackoffSeconds))
	return seconds(min(math.Ldexp(*s.BackoffSeconds, retry-1), limit)), true
}

// Permanent marks an error that a retry would not fix, so that the job is given up at once.
// It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// isPermanent reports whether a job gets no retry. That is so for an error marked as Permanent,
// rejected credentials, a write that the source has accepted, and a 4xx response that does not
// count as 408, 429 or 5xx.
func isPermanent(err error) bool {
	if _, marked := errors.AsType[permanentError](err); marked {
		return true
	}
	if errors.Is(err, source.ErrRejected) {
		// A call that was never sent, because another call had the credentials rejected, is retried.
		call := rejectedCall(err)
		return call == nil || !call.NotAttempted()
	}
	e, ok := errors.AsType[*source.Error](err)
	switch {
	case !ok:
		return false
	case errors.Is(err, source.ErrUnreadableResult):
		return true
	case errors.Is(err, source.ErrNotFinished):
		return e.Method != http.MethodGet
	}
	status := cmp.Or(e.CountsAs, e.StatusCode)
	return e.StatusCode/100 == 4 && status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

// rejectedCall returns the first call in err that failed for rejected credentials, or nil.
func rejectedCall(err error) *source.Error {
	calls := callErrors(err)
	if i := slices.IndexFunc(calls, func(e *source.Error) bool { return errors.Is(e, source.ErrRejected) }); i >= 0 {
		return calls[i]
	}
	return nil
}

// refusesClient reports whether the source has turned the client away, whatever it was asked for.
func refusesClient(err error) bool {
	return errors.Is(err, source.ErrRejected) || slices.ContainsFunc(callErrors(err), func(e *source.Error) bool {
		return cmp.Or(e.CountsAs, e.StatusCode) == http.StatusTooManyRequests || !e.RetryAt.IsZero() && !errors.Is(e, source.ErrCircuitOpen)
	})
}

// isUnavailable reports whether an error shows that asking for less would not have helped.
func isUnavailable(err error) bool {
	network, _ := errors.AsType[*net.OpError](err)
	return refusesClient(err) || errors.Is(err, source.ErrCircuitOpen) || network != nil && network.Op == "dial"
}

// requestedWait returns the time until the latest RetryAt in err, or 0.
func requestedWait(err error) (wait time.Duration) {
	for _, e := range callErrors(err) {
		wait = max(wait, time.Until(e.RetryAt))
	}
	return wait
}

// callErrors returns the errors of all the client calls that err wraps or joins.
func callErrors(err error) (all []*source.Error) {
	switch e := err.(type) { //nolint:errorlint // this function walks the tree of errors itself
	case *source.Error:
		if e != nil {
			all = append(all, e)
		}
	case interface{ Unwrap() error }:
		return callErrors(e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			all = append(all, callErrors(part)...)
		}
	}
	return all
}
