package console

import "github.com/sturdy/sturdy/runtime/jobs"

// waits are those that follow from retry settings, or the reason that there are none.
type waits struct {
	Steps   []string
	Summary string
}

func waitsOf(s jobs.RetrySettings) *waits {
	if _, retried := s.Wait(1); !retried {
		return &waits{Summary: "No retries: it is given up at the first error."}
	}
	retries := *s.MaxRetries
	last, _ := s.Wait(retries)
	var w waits
	var total millis
	// Waits never shrink, so all that follow one as long as the last are the same.
	for retry, times := 1, 1; retry <= retries; retry += times {
		wait, _ := s.Wait(retry)
		step := millisOf(wait).String()
		if wait == last && retry < retries {
			times = retries - retry + 1
			step += " × " + grouped(times)
		}
		w.Steps = append(w.Steps, step)
		total += millisOf(wait) * millis(times)
	}
	w.Summary = "Given up after " + count(retries, "retry", "retries") + " and " + total.String() + " of waiting in all."
	return &w
}
