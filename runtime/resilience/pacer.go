package resilience

import (
	"math"
	"time"
)

// The pacer knows when the next request may be sent. The gate's mutex guards it.
type pacer struct {
	interval time.Duration // between two requests, under RequestsPerSecond
	nextTurn moment

	maxPause    time.Duration
	pausedUntil moment
	askedUntil  moment // the pause as asked, before the ceiling

	quota quota

	// After strain the pacer is wary: it leaves room between requests for a refusal
	// to come back, so that finding the limit costs one refusal and not a burst.
	// The first success of a request sent that way ends it.
	waryFrom   uint64 // the first such request, or 0
	spacing    time.Duration
	maxSpacing time.Duration
	nextWary   moment

	// A source that pauses us without publishing its quota tends to do so after the
	// same number of requests each time, so the pacer turns wary at that number.
	accepted, acceptedBefore int
	resuming                 bool
}

func newPacer(s Settings) pacer {
	p := pacer{maxPause: millis(s.MaxPauseMs), maxSpacing: millis(s.BackoffBaseMs)}
	if rate := *s.RequestsPerSecond; rate > 0 {
		p.interval = time.Duration(min(math.Ceil(float64(time.Second)/rate), float64(never)))
	}
	return p
}

// earliest is a moment before which no data request will be sent, whatever the
// answers in flight say.
func (p *pacer) earliest() moment {
	return max(p.nextTurn, p.pausedUntil, p.quota.spentUntil())
}

// ready is when the next data request may be sent, as things stand.
func (p *pacer) ready(inFlight int) moment {
	return max(p.nextTurn, p.pausedUntil, p.nextWary, p.quota.ready(inFlight))
}

// takeTurn records any request, health checks included.
func (p *pacer) takeTurn(now moment) {
	if p.interval > 0 {
		p.nextTurn = now + p.interval
	}
}

// sent records a data request, sent while inFlight others were unanswered.
func (p *pacer) sent(seq uint64, inFlight int, now moment) {
	p.quota.sent(inFlight, now)
	if p.resuming {
		p.acceptedBefore, p.accepted, p.resuming = p.accepted, 0, false
	}
	if p.acceptedBefore > 0 && p.accepted == p.acceptedBefore {
		p.waryFrom = seq
	}
	p.accepted++
	if p.waryFrom != 0 {
		p.nextWary = now + p.spacing
	}
}

// pause reports whether it made the pause longer.
func (p *pacer) pause(asked time.Duration, now moment) bool {
	p.askedUntil = max(p.askedUntil, now+asked)
	until := now + min(asked, p.maxPause)
	if until <= max(p.pausedUntil, now) {
		return false
	}
	p.pausedUntil = until
	return true
}

// refused takes back a request that was answered with a pause.
func (p *pacer) refused() {
	p.accepted, p.resuming = max(p.accepted-1, 0), true
}

// beWary applies from the next request on, given how long a refusal took to come back.
func (p *pacer) beWary(nextSeq uint64, took time.Duration) {
	p.waryFrom, p.spacing = nextSeq, min(2*took, p.maxSpacing)
}

func (p *pacer) succeeded(seq uint64) {
	if seq >= p.waryFrom {
		p.waryFrom, p.nextWary = 0, 0
	}
}
