package sharing

import (
	"cmp"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// wholeRate is the number of parts that a rate is cut into. It divides evenly by 1 to 16.
const wholeRate = 720720

// shares is the row of one source. Its JSON is part of the store's format.
type shares struct {
	// Version and Written change with every write.
	Version int64
	Written store.Time
	// Claims are in the order in which they get slots when there are too few for all.
	Claims []claim `json:",omitzero"`
	// RateFreeAt is when the parts of the rate that have been given back may be used again.
	RateFreeAt store.Time `json:",omitzero"`
	// PausedUntil and RequestedUntil are a [cluster.Pause].
	PausedUntil, RequestedUntil store.Time `json:",omitzero"`
}

// A claim is what one node holds of a source's limits, and what it asks for.
type claim struct {
	ID string
	// The node starts no request after SendsUntil, and has none in flight at Expires.
	SendsUntil, Expires store.Time
	// Limits are the node's own settings.
	cluster.Limits
	// Wanted counts the requests that are in flight or ready. It includes Streams, whose slots the
	// node cannot give back.
	Wanted, Streams int `json:",omitzero"`
	share
}

// A share is a part of a source's limits.
type share struct {
	Slots, RateParts int `json:",omitzero"`
}

// lowest returns the stricter of each limit. The zero Limits limit nothing.
func lowest(a, b cluster.Limits) cluster.Limits {
	return cluster.Limits{
		MaxConcurrent: min(cmp.Or(a.MaxConcurrent, b.MaxConcurrent), cmp.Or(b.MaxConcurrent, a.MaxConcurrent)),
		Interval:      max(a.Interval, b.Interval),
	}
}

// limits returns the limits of the cluster. Nodes disagree while a changed setting is rolled out.
func (s *shares) limits() (l cluster.Limits) {
	for _, c := range s.Claims {
		l = lowest(l, c.Limits)
	}
	return l
}

// intervalOf returns the time between the requests of a node that has some parts of a rate.
func intervalOf(whole time.Duration, parts int) time.Duration {
	const longest = 100 * 365 * 24 * time.Hour
	if parts == 0 {
		return 0
	}
	return time.Duration(min(float64(whole)*(wholeRate/float64(parts)), float64(longest)))
}

func (s *shares) index(id string) int {
	return slices.IndexFunc(s.Claims, func(c claim) bool { return c.ID == id })
}

// advance drops the claims that have expired. It reports whether the store's clock has been set back,
// in which case it moves all times back too, so that no lease or pause lasts longer for it.
func (s *shares) advance(now store.Time) (setBack bool) {
	if back := s.Written - now; back > 0 {
		times := []*store.Time{&s.RateFreeAt, &s.PausedUntil, &s.RequestedUntil}
		for i := range s.Claims {
			times = append(times, &s.Claims[i].SendsUntil, &s.Claims[i].Expires)
		}
		for _, t := range times {
			*t = max(*t-back, 0)
		}
		setBack = true
	}
	interval := s.limits().Interval
	s.Claims = slices.DeleteFunc(s.Claims, func(c claim) bool {
		if c.Expires <= now && c.RateParts > 0 {
			s.RateFreeAt = max(s.RateFreeAt, c.SendsUntil.Add(intervalOf(interval, c.RateParts)))
		}
		return c.Expires <= now
	})
	return setBack
}

// isEmpty reports whether the row says nothing any more.
func (s *shares) isEmpty(now store.Time) bool {
	return len(s.Claims) == 0 && max(s.RateFreeAt, s.PausedUntil) <= now
}

// free returns what the claims other than the one at index i leave over.
func (s *shares) free(i int) share {
	free := share{s.limits().MaxConcurrent, wholeRate}
	for j, c := range s.Claims {
		if j != i {
			free = share{max(free.Slots-c.Slots, 0), max(free.RateParts-c.RateParts, 0)}
		}
	}
	return free
}

// entitlements returns what each claim should hold. Streams keep their slots. The other slots are
// dealt out evenly, first as far as they are wanted, and then so that none is left without an
// owner. The rate is divided evenly among the nodes that then want to send and can.
func (s *shares) entitlements() []share {
	limits, all := s.limits(), make([]share, len(s.Claims))
	left := limits.MaxConcurrent
	deal := func(upTo func(claim) int) {
		for left > 0 {
			var short []int
			for i, c := range s.Claims {
				if all[i].Slots < upTo(c) {
					short = append(short, i)
				}
			}
			if short == nil {
				return
			}
			each := max(left/len(short), 1)
			for _, i := range short {
				n := min(each, left, upTo(s.Claims[i])-all[i].Slots)
				all[i].Slots, left = all[i].Slots+n, left-n
			}
		}
	}
	deal(func(c claim) int { return c.Streams })
	deal(func(c claim) int { return c.Wanted })
	deal(func(claim) int { return limits.MaxConcurrent })

	var senders []int
	for i, c := range s.Claims {
		if limits.Interval > 0 && (len(s.Claims) == 1 || min(c.Wanted, all[i].Slots) > c.Streams) {
			senders = append(senders, i)
		}
	}
	for _, i := range senders {
		all[i].RateParts = wholeRate / len(senders)
	}
	return all
}

// starves reports whether a node wants to send, and is entitled to no slot for that.
func (s *shares) starves() bool {
	for i, entitled := range s.entitlements() {
		if c := s.Claims[i]; c.Wanted > c.Streams && entitled.Slots <= c.Streams {
			return true
		}
	}
	return false
}
