package resilience

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
)

// An outcome is how one exchange ended: with a response, with an error, or with the headers
// of a success and the error that cut its body short.
type outcome struct {
	response *http.Response
	buffer   *buffer
	err      error
	retryAt  time.Time
	quota    admission.QuotaReport
	class    Class
	kind     admission.Outcome

	transient     bool // another attempt may succeed
	mayHaveActed  bool // the source did not provably refuse the request
	effectUnknown bool // nothing says whether the source carried the request out
	stopped       bool // by the caller's context or by Close
	streaming     bool // the body is still to be read
	truncated     bool // the body of an error did not arrive whole
	paused        bool // the response asked for a pause
}

func (o *outcome) status() int {
	if o.response == nil {
		return 0
	}
	return o.response.StatusCode
}

func (o *outcome) report() admission.Report {
	r := admission.Report{Outcome: o.kind, Quota: o.quota, Paused: o.paused, Streaming: o.streaming}
	if o.err != nil {
		r.Failure = o.err.Error()
	} else if o.kind != admission.Served {
		r.Failure = statusText(o.status())
	}
	return r
}

// reclassified says what a response counted as, if that is not its own status. It leaves
// out the Class's Reason, which may quote the response.
func (o *outcome) reclassified() error {
	if o.class.Status == o.status() {
		return nil
	}
	return errors.New("the response counts as " + statusText(o.class.Status))
}

func isSuccess(status int) bool { return status/100 == 2 }

// setClass allows a write to be retried only if the source is known to have refused it.
func (o *outcome) setClass(class Class) {
	o.class = class
	o.kind, o.transient = outcomeOfStatus(class.Status)
	o.mayHaveActed, o.effectUnknown = o.kind != admission.Throttled, class.Status >= 500
	switch {
	case class.Inferred:
		o.mayHaveActed, o.effectUnknown = true, true
	case o.effectUnknown && o.status()/100 == 4: // a rule retries this 4xx, which is still a refusal
		o.mayHaveActed, o.effectUnknown = false, false
	}
}

// outcomeOfStatus is the rule for which statuses are retried.
func outcomeOfStatus(status int) (kind admission.Outcome, transient bool) {
	switch status {
	case http.StatusTooManyRequests:
		return admission.Throttled, true
	case http.StatusRequestTimeout:
		return admission.Ignored, true
	case http.StatusServiceUnavailable:
		return admission.Unavailable, true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported, http.StatusNetworkAuthenticationRequired:
		return admission.Failed, false
	}
	if status >= 500 {
		return admission.Failed, true
	}
	return admission.Served, false
}

// setError is the rule for which errors are retried.
func (o *outcome) setError(err error) {
	o.err = err
	o.mayHaveActed = !hasType[unsentError](err)
	o.effectUnknown = o.mayHaveActed
	netErr, _ := errors.AsType[net.Error](err)
	switch {
	case o.stopped || hasType[localError](err):
		o.kind = admission.Ignored
	case errors.Is(err, cluster.ErrLeaseExpired):
		o.kind, o.transient = admission.Ignored, true
	case errors.Is(err, ErrTooLarge):
		o.kind, o.effectUnknown = admission.Ignored, false
	case isUntrustedCertificate(err):
		o.kind, o.err, o.mayHaveActed, o.effectUnknown = admission.Failed, explainTrust(err), false, false
	case serverRefusedCertificate(err):
		o.kind, o.mayHaveActed, o.effectUnknown = admission.Failed, false, false
		o.err = fmt.Errorf("%w: %w", ErrCertificateRefused, err)
	case serverRefusedProtocol(err):
		o.kind = admission.Failed
	case netErr != nil && netErr.Timeout():
		o.kind, o.transient = admission.TimedOut, true
	default:
		o.kind, o.transient = admission.Failed, true
	}
}
