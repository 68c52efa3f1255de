package console

import (
	"cmp"
	"math"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// A retryPreview lists the waits that retry settings give, or says why there are none.
type retryPreview struct {
	Steps   []string
	Summary string
	// Cap is the limit of the back-off.
	Cap string
}

func previewRetries(s jobs.RetrySettings) *retryPreview {
	if _, retried := s.Wait(1); !retried {
		return &retryPreview{Summary: "No retries: it is given up at the first error."}
	}
	retries := *s.MaxRetries
	last, _ := s.Wait(retries)
	limit := max(*s.BackoffSeconds, *cmp.Or(s.MaxBackoffSeconds, s.BackoffSeconds))
	w := retryPreview{Cap: millis(math.Round(limit * float64(second))).String()}
	var total millis
	// Waits never get shorter, so once a wait equals the last one, all the remaining waits do too.
	for retry, times := 1, 1; retry <= retries; retry += times {
		wait, _ := s.Wait(retry)
		step := millisOf(wait).String()
		if wait == last && retry < retries {
			times = retries - retry + 1
			step += " × " + withCommas(times)
		}
		w.Steps = append(w.Steps, step)
		total += millisOf(wait) * millis(times)
	}
	w.Summary = "Given up after " + plural(retries, "retry", "retries") + " and " + total.String() + " of waiting in all."
	return &w
}
