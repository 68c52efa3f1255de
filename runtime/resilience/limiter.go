package resilience

const (
	// The successes needed before the limit that last failed is tried again: a few
	// rounds at first, and twice as many each time it fails at once.
	patienceRounds = 4
	leastPatience  = 8
	mostPatience   = 128
)

// The limiter finds how many requests at once the source can take. It halves on
// strain, regains most of the way to the limit that failed within a few rounds,
// lingers just below it, and speeds up once past it. A round is as many
// successes as the limit.
type limiter struct {
	limit, floor, ceiling int
	// era changes with each strain that is heeded. Outcomes of requests that were
	// sent in an earlier era say nothing about the present limit.
	era uint64

	wall     int // the limit that last failed
	patience int // successes needed to step onto the wall
	held     int // successes since then
	credit   int // successes towards the next step
}

func newLimiter(s Settings) limiter {
	ceiling := *s.MaxConcurrentRequests
	if !*s.AdaptiveConcurrency {
		return limiter{limit: ceiling, floor: ceiling, ceiling: ceiling}
	}
	start := min(*s.AdaptiveStartLimit, ceiling)
	return limiter{limit: start, floor: *s.AdaptiveMinLimit, ceiling: ceiling, wall: start}
}

func (l *limiter) canFall() bool { return l.limit > l.floor }

func (l *limiter) strained(era uint64) {
	if era != l.era || !l.canFall() {
		return
	}
	first := max(leastPatience, patienceRounds*l.limit)
	if l.limit >= l.wall && l.held <= patienceRounds*l.limit {
		l.patience = max(first, min(2*l.patience, max(mostPatience, 4*first)))
	} else {
		l.patience = first
	}
	l.era++
	l.wall, l.limit, l.held, l.credit = l.limit, max(l.floor, l.limit/2), 0, 0
}

// succeeded puts off the step onto the wall, which may well cost a refusal, while
// some call is on its last attempt.
func (l *limiter) succeeded(era uint64, lastAttempts bool) {
	if era != l.era {
		return
	}
	if l.limit >= l.wall {
		l.held = min(l.held+1, patienceRounds*l.ceiling+1)
	}
	if l.limit == l.ceiling {
		return
	}
	if l.credit++; l.credit >= l.price() && (!lastAttempts || l.limit+1 != l.wall) {
		l.limit, l.credit = l.limit+1, 0
	}
}

// price is the number of successes that raises the limit by one.
func (l *limiter) price() int {
	var stepsPerRound int
	switch gap := l.wall - l.limit; {
	case gap == 1:
		return l.patience
	case gap > 1:
		stepsPerRound = gap - 1
	default:
		stepsPerRound = 1 - gap
	}
	return max(2, l.limit/stepsPerRound)
}
