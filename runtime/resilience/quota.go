package resilience

import "time"

// scoutWait is the room left for one request to bring news of a quota, when it
// should have been renewed or the source did not say when it would be.
const scoutWait = time.Second

// A quota follows the allowance that a source publishes in its headers. Each
// request in flight is taken to use one more, since it may have arrived after the
// one whose answer gave the count.
type quota struct {
	known     bool
	remaining int
	renewal   moment
	// asOf is the last request sent when the count was taken. The answer to a
	// later one is newer; answers to the others come in any order.
	asOf     uint64
	scouting bool
}

func (q *quota) ready(inFlight int) moment {
	if q.known && q.remaining <= inFlight {
		return q.renewal
	}
	return 0
}

func (q *quota) spentUntil() moment {
	if q.scouting {
		return 0
	}
	return q.ready(0)
}

// sent lets requests beyond the known allowance out one at a time: a renewal may
// bring back the whole quota or only a part.
func (q *quota) sent(inFlight int, now moment) {
	if q.known && q.remaining <= inFlight {
		q.renewal, q.scouting = now+scoutWait, true
	}
}

func (q *quota) answered(r quotaReport, seq, lastSent uint64, maxPause time.Duration, now moment) {
	switch {
	case r.present && (!q.known || seq > q.asOf || r.remaining < q.remaining):
		wait := scoutWait
		if r.timed {
			wait = r.reset
		}
		*q = quota{known: maxPause > 0, remaining: r.remaining, renewal: now + min(wait, maxPause), asOf: lastSent}
	case r.present || !q.known:
	case seq > q.asOf && (q.scouting || now >= q.renewal):
		*q = quota{}
	default:
		q.remaining = max(q.remaining-1, 0)
	}
}
