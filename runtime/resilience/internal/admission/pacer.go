package admission

import (
	"math"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// The pacer knows when the next request may be sent. The Controller's mutex guards it.
type pacer struct {
	interval     time.Duration // between two requests, under RequestsPerSecond
	nextRateSlot clock.Instant

	maxPause       time.Duration
	pausedUntil    clock.Instant
	requestedUntil clock.Instant // the end of the pause that the source asked for, without maxPause

	quota quota

	// After overload, requests are spaced so that a refusal can come back before the next one
	// is sent. Finding the limit then costs one refusal and not a burst of them. The first
	// success of a spaced request ends the spacing.
	spacedFrom          uint64 // the seq of the first spaced request, or 0
	spacing, maxSpacing time.Duration
	nextSpaced          clock.Instant

	// A source with an unpublished quota tends to ask for a pause after the same number of
	// requests each time. So spacing also starts when that number is reached again.
	accepted, acceptedBeforePause int
	resuming                      bool // the next request is the first after such a pause
}

func newPacer(cfg Config) pacer {
	p := pacer{maxPause: cfg.MaxPause, maxSpacing: cfg.MaxSpacing}
	if cfg.RequestsPerSecond > 0 {
		p.interval = time.Duration(min(math.Ceil(float64(time.Second)/cfg.RequestsPerSecond), float64(clock.Never)))
	}
	return p
}

// earliestSend returns an instant before which no data request will be sent, whatever the
// responses that are still in flight turn out to say.
func (p *pacer) earliestSend() clock.Instant {
	return max(p.nextRateSlot, p.pausedUntil, p.quota.exhaustedUntil())
}

// readyAt returns when the next data request may be sent, if nothing changes.
func (p *pacer) readyAt(inFlight int) clock.Instant {
	return max(p.nextRateSlot, p.pausedUntil, p.nextSpaced, p.quota.readyAt(inFlight))
}

// useRateSlot records any request, health checks included.
func (p *pacer) useRateSlot(now clock.Instant) { p.nextRateSlot = now + p.interval }

// returnRateSlot undoes useRateSlot, unless another request has been admitted since.
func (p *pacer) returnRateSlot(usedAt clock.Instant) {
	if p.nextRateSlot == usedAt+p.interval {
		p.nextRateSlot = usedAt
	}
}

// sent records a data request, and takes the number of others that were in flight.
func (p *pacer) sent(seq uint64, inFlight int, now clock.Instant) {
	p.quota.sent(inFlight, now)
	if p.resuming {
		p.acceptedBeforePause, p.accepted, p.resuming = p.accepted, 0, false
	}
	if p.acceptedBeforePause > 0 && p.accepted == p.acceptedBeforePause {
		p.spacedFrom = seq
	}
	p.accepted++
	if p.spacedFrom != 0 {
		p.nextSpaced = now + p.spacing
	}
}

// extendPause reports whether the pause became longer.
func (p *pacer) extendPause(wait time.Duration, now clock.Instant) bool {
	p.requestedUntil = max(p.requestedUntil, now+wait)
	until := now + min(wait, p.maxPause)
	if until <= max(p.pausedUntil, now) {
		return false
	}
	p.pausedUntil = until
	return true
}

// refused records that the source responded to a request by asking for a pause.
func (p *pacer) refused() { p.accepted, p.resuming = max(p.accepted-1, 0), true }

// startSpacing takes the seq of the next request, and how long the refusal took to come back.
func (p *pacer) startSpacing(nextSeq uint64, roundTrip time.Duration) {
	p.spacedFrom, p.spacing = nextSeq, min(2*roundTrip, p.maxSpacing)
}

func (p *pacer) succeeded(seq uint64) {
	if seq >= p.spacedFrom {
		p.spacedFrom, p.nextSpaced = 0, 0
	}
}
