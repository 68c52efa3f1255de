package admission

// The limit that last failed is tried again after this many rounds of successes, within the
// bounds below. The number doubles each time that the limit fails again at once.
const (
	probeRounds       = 4
	minProbeThreshold = 8
	maxProbeThreshold = 128
)

// The limiter finds how many concurrent requests the source can take. On overload it halves
// the limit. Within a few rounds it climbs back to just below the limit that failed, stays
// there for a while, and climbs faster again once it is past it. A round is as many successes
// as the current limit.
type limiter struct {
	limit, minLimit, maxLimit int
	// generation changes each time that the limit is cut. The outcome of a request that was
	// sent in an earlier generation says nothing about the current limit.
	generation uint64

	lastFailedLimit int
	probeThreshold  int // the successes needed to step up to lastFailedLimit
	successesAtPeak int // at or above lastFailedLimit, since the last cut
	stepSuccesses   int // towards the next step up
}

func newLimiter(cfg Config) limiter {
	start := min(cfg.StartLimit, cfg.MaxConcurrent)
	return limiter{limit: start, minLimit: cfg.MinLimit, maxLimit: cfg.MaxConcurrent, lastFailedLimit: start}
}

func (l *limiter) canFall() bool { return l.limit > l.minLimit }

func (l *limiter) overloaded(generation uint64) {
	if generation != l.generation || !l.canFall() {
		return
	}
	threshold := max(minProbeThreshold, probeRounds*l.limit)
	if failedAtOnce := l.limit >= l.lastFailedLimit && l.successesAtPeak <= probeRounds*l.limit; failedAtOnce {
		threshold = max(threshold, min(2*l.probeThreshold, max(maxProbeThreshold, 4*threshold)))
	}
	l.generation++
	l.probeThreshold, l.successesAtPeak, l.stepSuccesses = threshold, 0, 0
	l.lastFailedLimit, l.limit = l.limit, max(l.minLimit, l.limit/2)
}

// succeeded does not step up to the limit that last failed while deferProbe is set.
func (l *limiter) succeeded(generation uint64, deferProbe bool) {
	if generation != l.generation {
		return
	}
	if l.limit >= l.lastFailedLimit {
		l.successesAtPeak = min(l.successesAtPeak+1, probeRounds*l.maxLimit+1)
	}
	if l.limit == l.maxLimit {
		return
	}
	if l.stepSuccesses++; l.stepSuccesses >= l.successesPerStep() && (!deferProbe || l.limit+1 != l.lastFailedLimit) {
		l.limit, l.stepSuccesses = l.limit+1, 0
	}
}

// successesPerStep is smaller the further the limit is from the one that last failed.
func (l *limiter) successesPerStep() int {
	gap := l.lastFailedLimit - l.limit
	if gap == 1 {
		return l.probeThreshold
	}
	stepsPerRound := max(gap-1, 1-gap)
	return max(2, l.limit/stepsPerRound)
}
