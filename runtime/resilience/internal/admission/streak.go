package admission

import "slices"

// A streak finds the longest run of failed attempts in the order in which they were sent. In
// the order of their responses, quick errors would bunch up ahead of the slow successes that
// were sent between them.
//
// It keeps the attempts in flight, and a summary of the finished attempts between each two.
type streak struct {
	inFlight []pendingAttempt
	tail     span // after the last attempt in flight
	longest  int
}

type pendingAttempt struct {
	seq    uint64
	before span
}

// A span summarizes consecutive finished attempts by the failures at its start and at its end.
// Without a success in the span, those are the same failures.
type span struct {
	leading, trailing int
	hasSuccess        bool
}

func (s span) followedBy(next span) span {
	joined := span{s.leading, next.trailing, s.hasSuccess || next.hasSuccess}
	if !s.hasSuccess {
		joined.leading += next.leading
	}
	if !next.hasSuccess {
		joined.trailing += s.trailing
	}
	return joined
}

func (s *streak) sent(seq uint64) {
	s.inFlight = append(s.inFlight, pendingAttempt{seq, s.tail})
	s.tail = span{}
}

// finished joins the spans on both sides of an attempt. An excluded attempt does not count,
// but it does not break a run of failures either.
func (s *streak) finished(seq uint64, r result) {
	i := slices.IndexFunc(s.inFlight, func(a pendingAttempt) bool { return a.seq == seq })
	if i < 0 {
		return // it was sent before the breaker last changed its state
	}
	before, after := s.inFlight[i].before, &s.tail
	if i+1 < len(s.inFlight) {
		after = &s.inFlight[i+1].before
	}
	own := span{hasSuccess: r == success}
	if r == failure {
		own.leading, own.trailing = 1, 1
	}
	if r != success {
		s.longest = max(s.longest, before.trailing+own.leading+after.leading)
	}
	*after = before.followedBy(own).followedBy(*after)
	s.inFlight = slices.Delete(s.inFlight, i, i+1)
}
