package admission

import (
	"time"

	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// quotaProbeDelay separates the requests that are sent to find out whether a quota has been
// renewed, either because its reset time has come or because the source named none.
const quotaProbeDelay = time.Second

// A QuotaReport is what the headers of one response say about the source's quota.
type QuotaReport struct {
	Present, HasReset bool
	Remaining         int
	Reset             time.Duration // until the quota is renewed
}

// A quota follows the number of requests that the source says are left. Each request in flight
// is assumed to use one more, since it may have arrived after the count was taken.
type quota struct {
	known     bool
	remaining int
	renewAt   clock.Instant
	// asOf is the seq of the last request sent when the count was taken. The response to a later
	// request has a newer count. Responses to earlier requests may arrive in any order.
	asOf    uint64
	probing bool // a request has been sent beyond the known quota
}

func (q *quota) readyAt(inFlight int) clock.Instant {
	if q.known && q.remaining <= inFlight {
		return q.renewAt
	}
	return 0
}

// exhaustedUntil is zero during a probe, whose response may bring a new quota at any time.
func (q *quota) exhaustedUntil() clock.Instant {
	if q.probing {
		return 0
	}
	return q.readyAt(0)
}

// sent lets requests beyond the known quota out one at a time, because a renewal may restore
// the whole quota or only a part of it.
func (q *quota) sent(inFlight int, now clock.Instant) {
	if q.known && q.remaining <= inFlight {
		q.renewAt, q.probing = now+quotaProbeDelay, true
	}
}

// update takes the report in the response to request seq.
func (q *quota) update(r QuotaReport, seq, lastSent uint64, maxPause time.Duration, now clock.Instant) {
	switch {
	case r.Present && (!q.known || seq > q.asOf || r.Remaining < q.remaining):
		wait := quotaProbeDelay
		if r.HasReset {
			wait = r.Reset
		}
		*q = quota{known: maxPause > 0, remaining: r.Remaining, renewAt: now + min(wait, maxPause), asOf: lastSent}
	case r.Present || !q.known: // an older count, or a source without a quota
	case seq > q.asOf && (q.probing || now >= q.renewAt): // the source no longer publishes one
		*q = quota{}
	default:
		q.remaining = max(q.remaining-1, 0)
	}
}
