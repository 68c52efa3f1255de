package groups

import (
	"cmp"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A Split says how a long time range is cut into tasks. The zero Split never cuts.
type Split struct{ First, Max time.Duration }

// DefaultSplit starts short enough for a busy source, and can grow to catch up on years of sparse data.
var DefaultSplit = Split{First: time.Hour, Max: 24 * time.Hour}

const (
	// minLength is the length below which a failure no longer shortens a range.
	minLength = time.Minute
	// The length is halved after this many failures in a row.
	failuresToShrink = 3
	// The length doubles after this many successes, each quick and with few records.
	successesToGrow = 8
	quick           = 30 * time.Second
	fewRecords      = 50_000
	// A length that has never worked is tried again only after this many successes.
	successesToRetry = 256
)

// length returns the longest range that a group's next task may have.
func (s Split) length(span store.Span) time.Duration {
	if s.Max == 0 {
		return 1<<63 - 1
	}
	return min(cmp.Or(span.Length, s.First), s.Max)
}

// half returns the length to try after a range has failed.
func (s Split) half(r store.Range) time.Duration {
	return max((r.Duration() / 2).Truncate(time.Second), minLength)
}

// Succeeded learns from a range that was read.
func (s Split) Succeeded(span *store.Span, r store.Range, records int64, took time.Duration) {
	length := s.length(*span)
	if span.Proven = max(span.Proven, r.Duration()); r.Duration() < length {
		return
	}
	if span.Failures = 0; length >= s.Max || records > fewRecords || took > quick {
		return
	}
	if span.Proven > length {
		span.Streak = max(span.Streak, 0)
	}
	if span.Streak++; span.Streak >= successesToGrow {
		span.Length, span.Streak = min(2*length, s.Max), 0
	}
}

// Failed learns from a range that may have failed for its length, and returns the part of it to retry.
// That is its newer half. At a length that has worked before, other ranges are shortened only if the
// failure is final or keeps coming. Otherwise an occasional failure would cut a month into minutes.
func (s Split) Failed(span *store.Span, r store.Range, final bool) store.Range {
	half, untried := s.half(r), r.Duration() > span.Proven
	if s.Max == 0 || half >= r.Duration() {
		return r
	}
	if r.Duration() == s.length(*span) {
		span.Failures++
	}
	if (untried || final || span.Failures >= failuresToShrink) && half < s.length(*span) {
		if span.Length, span.Streak, span.Failures = half, 0, 0; untried {
			span.Streak = -successesToRetry
		}
	}
	return store.Range{From: r.To.Add(-half), To: r.To}
}
