package jobs

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/source"
)

// Wait returns how long a job is parked before the given retry, counted from 1, and
// false if there is no such retry. An error's RetryAt can make the wait longer. It is
// for settings as they are in force, such as [Saved.Current].
func (s RetrySettings) Wait(retry int) (time.Duration, bool) {
	if s.Retry == nil || s.MaxRetries == nil || s.BackoffSeconds == nil || !*s.Retry || retry < 1 || retry > *s.MaxRetries {
		return 0, false
	}
	most := *s.BackoffSeconds
	if s.MaxBackoffSeconds != nil {
		most = max(most, *s.MaxBackoffSeconds)
	}
	return seconds(min(math.Ldexp(*s.BackoffSeconds, retry-1), most)), true
}

// Permanent marks an error that another attempt would not mend, so that none is made.
// It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// isPermanent also holds for a rejected sign-in, a write that the source has accepted, and
// a 4xx that counts as neither a timeout, throttling nor a passing failure.
func isPermanent(err error) bool {
	if _, marked := errors.AsType[permanentError](err); marked {
		return true
	}
	// A call that was held back after another's rejection has not had its try.
	if errors.Is(err, source.ErrRejected) {
		rest, resting := errors.AsType[*signin.Rejection](err)
		return !resting || rest.Attempted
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

// askedWait returns the time until the latest RetryAt in err, which may join the
// errors of several calls.
func askedWait(err error) (wait time.Duration) {
	switch e := err.(type) { //nolint:errorlint // this is the walk through the tree
	case *source.Error:
		if e != nil && !e.RetryAt.IsZero() {
			return max(time.Until(e.RetryAt), 0)
		}
	case interface{ Unwrap() error }:
		return askedWait(e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			wait = max(wait, askedWait(part))
		}
	}
	return wait
}
