package faults

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

const (
	calls = 2000
	ms    = time.Millisecond
)

// A load is how the calls are made, and how long a success takes.
type load struct {
	method       string
	callers, cap int
	every        time.Duration // if set, calls start at this pace and not from callers
	latency      time.Duration
	spread       float64 // latency varies by this share, either way
}

var usual = load{method: http.MethodGet, callers: 64, cap: 32, latency: 100 * ms}

func varied(limit int, latency time.Duration, spread float64) load {
	return load{method: http.MethodGet, callers: 2 * limit, cap: limit, latency: latency, spread: spread}
}

// variation says how the load differs from the usual one.
func (l load) variation() string {
	if l.cap == usual.cap && l.latency == usual.latency && l.spread == 0 {
		return ""
	}
	text := fmt.Sprintf("; cap %d, %v", l.cap, l.latency)
	if l.spread > 0 {
		text += fmt.Sprintf(" ±%.0f%%", 100*l.spread)
	}
	return text
}

// A goal is what sturdy must achieve in a scenario, in addition to avoiding unnecessary losses.
type goal int

const (
	halfTheRefusals goal = iota + 1 // of the better peer, and at most 3% of the calls
	noMoreRefusals                  // than the better peer
	noDoubledWrite
)

type scenario struct {
	name string
	load
	behaviour         func() func(arrival) reaction
	goal              goal
	best              time.Duration // the least time possible, where time is judged
	unavoidableLosses int
	sendsRetryAfter   bool   // the source sends Retry-After
	settings          string // sturdy's, beside the cap
}

func stateless(react func(arrival) reaction) func() func(arrival) reaction {
	return func() func(arrival) reaction { return react }
}

// overloaded returns a source that refuses requests beyond its capacity. The capacity depends on the
// requests served and not on time, so that every client meets the same conditions.
func overloaded(name string, l load, status int, capacity func(served int) int) scenario {
	s := scenario{name: name, load: l, goal: halfTheRefusals, behaviour: stateless(func(v arrival) reaction {
		if v.busy >= capacity(v.served) {
			return reaction{status: status}
		}
		return reaction{}
	})}
	for served := range calls {
		s.best += l.latency / time.Duration(min(l.cap, capacity(served)))
	}
	return s
}

func fixedCapacity(letter string, l load, status, capacity int) scenario {
	name := fmt.Sprintf("%s. Capacity %d, then %d", letter, capacity, status)
	return overloaded(name, l, status, func(int) int { return capacity })
}

func dippingCapacity(l load, high, low int) scenario {
	return overloaded(fmt.Sprintf("I. Capacity %d, %d, %d", high, low, high), l, 503, func(served int) int {
		if served >= calls/3 && served < 2*calls/3 {
			return low
		}
		return high
	})
}

func withQuota(l load, quota int, window time.Duration, published bool) scenario {
	s := scenario{name: fmt.Sprintf("D. %d per %v, Retry-After only", quota, window), load: l, goal: noMoreRefusals,
		sendsRetryAfter: true}
	if published {
		s.name, s.goal = fmt.Sprintf("C. %d per %v, quota headers", quota, window), halfTheRefusals
	}
	windows := (calls - 1) / quota
	s.best = time.Duration(windows)*window + time.Duration((calls-windows*quota+l.cap-1)/l.cap)*l.latency
	s.behaviour = func() func(arrival) reaction {
		used := map[time.Duration]int{}
		return func(v arrival) reaction {
			t := reaction{header: http.Header{}}
			reset := strconv.Itoa(int(math.Ceil((window - v.at%window).Seconds())))
			if used[v.at/window]++; used[v.at/window] > quota {
				t.status = http.StatusTooManyRequests
				t.header.Set("Retry-After", reset)
			}
			if published {
				t.header.Set("RateLimit-Remaining", strconv.Itoa(max(0, quota-used[v.at/window])))
				t.header.Set("RateLimit-Reset", reset)
			}
			return t
		}
	}
	return s
}

func outage(name string, down reaction) scenario {
	l := usual
	l.every = 50 * ms
	return scenario{
		name: "E. 45 s outage, " + name, load: l, goal: noMoreRefusals,
		settings: `"CircuitBreakerWait":true`,
		behaviour: stateless(func(v arrival) reaction {
			if v.at >= 10*time.Second && v.at < 55*time.Second {
				return down
			}
			return reaction{}
		}),
	}
}

// flaky returns a source that fails a share of the attempts. A call is unavoidably lost if all the
// attempts that a client is allowed fail.
func flaky(name string, share float64, fault reaction, attempts int) scenario {
	s := scenario{name: name, load: usual, behaviour: stateless(func(v arrival) reaction {
		if v.random < share {
			return fault
		}
		return reaction{}
	})}
	for call := range calls {
		unlucky := 0
		for unlucky < attempts && randomFor(pathOf(call), unlucky, 0) < share {
			unlucky++
		}
		s.unavoidableLosses += unlucky / attempts
	}
	return s
}

func scenarios() []scenario {
	posts := flaky("J. POSTs, 10% of responses lost", 0.1, reaction{loseResponse: true}, 1)
	posts.method, posts.goal = http.MethodPost, noDoubledWrite
	return []scenario{
		fixedCapacity("A", usual, 429, 8),
		fixedCapacity("B", usual, 503, 8),
		withQuota(usual, 200, 10*time.Second, true),
		withQuota(usual, 200, 10*time.Second, false),
		outage("503", reaction{status: 503}),
		outage("connections refused", reaction{refuseConnection: true}),
		flaky("F. 10% cut bodies", 0.1, reaction{cutBody: true}, 4),
		flaky("G. 10% quick 500s", 0.1, reaction{status: 500}, 4),
		flaky("H. 30% quick 500s", 0.3, reaction{status: 500}, 4),
		dippingCapacity(usual, 16, 4),
		dippingCapacity(varied(16, 300*ms, 0.5), 12, 6),
		posts,

		fixedCapacity("A", varied(4, 100*ms, 0), 429, 1),
		fixedCapacity("A", varied(4, 250*ms, 0.5), 429, 3),
		fixedCapacity("A", usual, 429, 2),
		fixedCapacity("A", varied(32, 100*ms, 0.8), 429, 5),
		fixedCapacity("A", varied(32, 20*ms, 0.5), 429, 12),
		fixedCapacity("A", varied(32, time.Second, 0.5), 429, 20),
		fixedCapacity("A", varied(128, 100*ms, 0.5), 429, 10),
		fixedCapacity("B", varied(8, 30*ms, 0.5), 503, 6),
		fixedCapacity("B", varied(16, 2*time.Second, 0.2), 503, 3),
		fixedCapacity("B", usual, 503, 27),
		fixedCapacity("B", varied(64, 500*ms, 0.5), 503, 40),
		withQuota(varied(4, 50*ms, 0.5), 60, time.Minute, true),
		withQuota(varied(64, 300*ms, 0.8), 130, 5*time.Second, true),
		withQuota(varied(16, 20*ms, 0.5), 25, time.Second, true),
		withQuota(varied(4, 50*ms, 0.5), 60, time.Minute, false),
		withQuota(varied(64, 300*ms, 0.8), 130, 5*time.Second, false),
		withQuota(varied(16, 20*ms, 0.5), 25, time.Second, false),
	}
}
