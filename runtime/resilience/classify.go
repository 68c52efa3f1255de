package resilience

import (
	"net/http"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
)

// A Classifier says what the responses of one call mean, for a source whose statuses
// do not tell the whole story. Its methods are called on the caller's goroutine.
type Classifier interface {
	// Preview returns how many bytes of a stream must have arrived before Classify is
	// called, unless the stream ends sooner.
	Preview(*http.Response) int
	// Classify takes a response with its body, or with the start of it if whole is
	// false. It must not keep the body. The zero Class means that the status decides.
	Classify(response *http.Response, body []byte, whole bool) Class
}

// A Class is what a response counts as.
type Class struct {
	// Status is the status whose rules apply to retries, the limit, the breaker and the
	// credentials. For example, a 403 with Retry-After counts as 429.
	Status int
	// Inferred says that Status is only the likely meaning of the response, so the
	// source may have carried out the request all the same.
	Inferred bool
	// Wait is how long the body asks the caller to wait, or zero.
	Wait time.Duration
	// Reason says why the response does not count as its own status. The Transport only
	// passes it on.
	Reason error
}

// classByHeaders recognises throttling that comes with a status other than 429 or 503.
func classByHeaders(response *http.Response, quota admission.QuotaReport) Class {
	status := response.StatusCode
	// Retrying a rejected password could lock the account, however long the wait.
	if status < http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusProxyAuthRequired {
		return Class{Status: status}
	}
	_, namesWait := parseRetryAfter(response.Header)
	switch {
	case status >= http.StatusInternalServerError:
		// Vendors throttle with unregistered codes such as 509 and 529. A 500 stays a failure.
		if namesWait && http.StatusText(status) == "" {
			status = http.StatusServiceUnavailable
		}
	case namesWait && status != http.StatusRequestTimeout, quota.Present && quota.Remaining == 0 && mayMeanQuotaExceeded(status):
		status = http.StatusTooManyRequests
	}
	return Class{Status: status}
}

// mayMeanQuotaExceeded is false for a status such as 404, which has its own cause even if
// the request happened to be the last of its quota.
func mayMeanQuotaExceeded(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusPaymentRequired || status == http.StatusForbidden ||
		status == http.StatusTeapot || http.StatusText(status) == ""
}
