package resilience

import "slices"

// A streak finds runs of failed attempts in the order sent. In the order of
// arrival, quick errors would bunch up ahead of the slow successes between them.
//
// It keeps the attempts in flight, and a summary of the finished ones in each gap.
type streak struct {
	flying []flight
	tail   gap // after the last attempt in flight
}

type flight struct {
	seq    uint64
	before gap
}

// A gap has lead failures at its start and trail failures at its end. They are
// the same failures unless a success broke the gap.
type gap struct {
	lead, trail int
	broken      bool
}

func (g gap) then(next gap) gap {
	joined := gap{g.lead, next.trail, g.broken || next.broken}
	if !g.broken {
		joined.lead += next.lead
	}
	if !next.broken {
		joined.trail += g.trail
	}
	return joined
}

func (s *streak) sent(seq uint64) {
	s.flying = append(s.flying, flight{seq, s.tail})
	s.tail = gap{}
}

// resolve returns the length of the run of failures that the attempt is in, or
// that it joins up by being excluded.
func (s *streak) resolve(seq uint64, v verdict) (run int) {
	i := slices.IndexFunc(s.flying, func(f flight) bool { return f.seq == seq })
	before, after := s.flying[i].before, &s.tail
	if i+1 < len(s.flying) {
		after = &s.flying[i+1].before
	}
	own := gap{broken: v == success}
	if v == failure {
		own.lead, own.trail = 1, 1
	}
	if v != success {
		run = before.trail + own.lead + after.lead
	}
	*after = before.then(own).then(*after)
	s.flying = slices.Delete(s.flying, i, i+1)
	return run
}
