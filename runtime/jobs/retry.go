package jobs

import (
	"cmp"
	"math"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/callerror"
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
	return callerror.Permanent(err)
}
