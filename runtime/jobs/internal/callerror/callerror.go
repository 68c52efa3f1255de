// Package callerror says what the errors of client calls, within the error of a job, mean for its retry.
package callerror

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/source"
)

// Permanent marks an error that a retry would not fix.
func Permanent(err error) error { return permanentError{err} }

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// IsPermanent reports whether a job gets no retry. That is so for an error marked as Permanent,
// rejected credentials, a write that the source has accepted, and a 4xx response that does not
// count as 408, 429 or 5xx.
func IsPermanent(err error) bool {
	if _, marked := errors.AsType[permanentError](err); marked {
		return true
	}
	if errors.Is(err, source.ErrRejected) {
		// A call that was never sent, because another call had the credentials rejected, is retried.
		call := RejectedCall(err)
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

// RejectedCall returns the first call in err that failed for rejected credentials, or nil.
func RejectedCall(err error) *source.Error {
	calls := Calls(err)
	if i := slices.IndexFunc(calls, func(e *source.Error) bool { return errors.Is(e, source.ErrRejected) }); i >= 0 {
		return calls[i]
	}
	return nil
}

// RefusesClient reports whether the source has turned the client away, whatever it was asked for.
func RefusesClient(err error) bool {
	return errors.Is(err, source.ErrRejected) || slices.ContainsFunc(Calls(err), func(e *source.Error) bool {
		return cmp.Or(e.CountsAs, e.StatusCode) == http.StatusTooManyRequests || !e.RetryAt.IsZero() && !errors.Is(e, source.ErrCircuitOpen)
	})
}

// IsUnavailable reports whether an error shows that asking for less would not have helped.
func IsUnavailable(err error) bool {
	network, _ := errors.AsType[*net.OpError](err)
	return RefusesClient(err) || errors.Is(err, source.ErrCircuitOpen) || network != nil && network.Op == "dial"
}

// RequestedWait returns the time until the latest RetryAt in err, or 0.
func RequestedWait(err error) (wait time.Duration) {
	for _, e := range Calls(err) {
		wait = max(wait, time.Until(e.RetryAt))
	}
	return wait
}

// Calls returns the errors of all the client calls that err wraps or joins.
func Calls(err error) (all []*source.Error) {
	switch e := err.(type) { //nolint:errorlint // this function walks the tree of errors itself
	case *source.Error:
		if e != nil {
			all = append(all, e)
		}
	case interface{ Unwrap() error }:
		return Calls(e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			all = append(all, Calls(part)...)
		}
	}
	return all
}
