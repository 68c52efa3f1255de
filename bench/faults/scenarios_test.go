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

// A goal is what sturdy must reach in a scenario, beside losing no call that it need not.
type goal int

const (
	halfTheRefusals goal = iota + 1 // of the better peer, and at most 3% of the calls
	noMoreRefusals                  // than the better peer
	noDoubledWrite
)

type scenario struct {
	name string
	load
	behaviour  func() func(visit) treatment
	goal       goal
	best       time.Duration // the least time possible, where time is judged
	mayLose    int
	namesWaits bool   // the source sends Retry-After
	settings   string // sturdy's, beside the cap
}

func stateless(treat func(visit) treatment) func() func(visit) treatment {
	return func() func(visit) treatment { return treat }
}

// overloaded refuses what exceeds its capacity, which is a function of the
// requests served so far, so that every client meets the same source.
func overloaded(name string, l load, status int, capacity func(served int) int) scenario {
	s := scenario{name: name, load: l, goal: halfTheRefusals, behaviour: stateless(func(v visit) treatment {
		if v.busy >= capacity(v.served) {
			return treatment{status: status}
		}
		return treatment{}
	})}
	for served := range calls {
		s.best += l.latency / time.Duration(min(l.cap, capacity(served)))
	}
	return s
}

func hidden(letter string, l load, status, capacity int) scenario {
	name := fmt.Sprintf("%s. Capacity %d, then %d", letter, capacity, status)
	return overloaded(name, l, status, func(int) int { return capacity })
}

func dipping(l load, high, low int) scenario {
	return overloaded(fmt.Sprintf("I. Capacity %d, %d, %d", high, low, high), l, 503, func(served int) int {
		if served >= calls/3 && served < 2*calls/3 {
			return low
		}
		return high
	})
}

func rationed(l load, quota int, window time.Duration, published bool) scenario {
	s := scenario{name: fmt.Sprintf("D. %d per %v, Retry-After only", quota, window), load: l, goal: noMoreRefusals, namesWaits: true}
	if published {
		s.name, s.goal = fmt.Sprintf("C. %d per %v, quota headers", quota, window), halfTheRefusals
	}
	windows := (calls - 1) / quota
	s.best = time.Duration(windows)*window + time.Duration((calls-windows*quota+l.cap-1)/l.cap)*l.latency
	s.behaviour = func() func(visit) treatment {
		used := map[time.Duration]int{}
		return func(v visit) treatment {
			t := treatment{header: http.Header{}}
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

func outage(name string, down treatment) scenario {
	l := usual
	l.every = 50 * ms
	return scenario{
		name: "E. 45 s outage, " + name, load: l, goal: noMoreRefusals,
		settings: `"CircuitBreakerWait":true`,
		behaviour: stateless(func(v visit) treatment {
			if v.at >= 10*time.Second && v.at < 55*time.Second {
				return down
			}
			return treatment{}
		}),
	}
}

// flaky faults a share of the attempts. A call may be lost if its first
// attempts, as many as a client is allowed, are all unlucky.
func flaky(name string, share float64, fault treatment, attempts int) scenario {
	s := scenario{name: name, load: usual, behaviour: stateless(func(v visit) treatment {
		if v.luck < share {
			return fault
		}
		return treatment{}
	})}
	for call := range calls {
		unlucky := 0
		for unlucky < attempts && luckOf(pathOf(call), unlucky, 0) < share {
			unlucky++
		}
		s.mayLose += unlucky / attempts
	}
	return s
}

func scenarios() []scenario {
	posts := flaky("J. POSTs, 10% of answers lost", 0.1, treatment{mute: true}, 1)
	posts.method, posts.goal = http.MethodPost, noDoubledWrite
	return []scenario{
		hidden("A", usual, 429, 8),
		hidden("B", usual, 503, 8),
		rationed(usual, 200, 10*time.Second, true),
		rationed(usual, 200, 10*time.Second, false),
		outage("503", treatment{status: 503}),
		outage("connections refused", treatment{unheard: true}),
		flaky("F. 10% cut bodies", 0.1, treatment{cut: true}, 4),
		flaky("G. 10% quick 500s", 0.1, treatment{status: 500}, 4),
		flaky("H. 30% quick 500s", 0.3, treatment{status: 500}, 4),
		dipping(usual, 16, 4),
		dipping(varied(16, 300*ms, 0.5), 12, 6),
		posts,

		hidden("A", varied(4, 100*ms, 0), 429, 1),
		hidden("A", varied(4, 250*ms, 0.5), 429, 3),
		hidden("A", usual, 429, 2),
		hidden("A", varied(32, 100*ms, 0.8), 429, 5),
		hidden("A", varied(32, 20*ms, 0.5), 429, 12),
		hidden("A", varied(32, time.Second, 0.5), 429, 20),
		hidden("A", varied(128, 100*ms, 0.5), 429, 10),
		hidden("B", varied(8, 30*ms, 0.5), 503, 6),
		hidden("B", varied(16, 2*time.Second, 0.2), 503, 3),
		hidden("B", usual, 503, 27),
		hidden("B", varied(64, 500*ms, 0.5), 503, 40),
		rationed(varied(4, 50*ms, 0.5), 60, time.Minute, true),
		rationed(varied(64, 300*ms, 0.8), 130, 5*time.Second, true),
		rationed(varied(16, 20*ms, 0.5), 25, time.Second, true),
		rationed(varied(4, 50*ms, 0.5), 60, time.Minute, false),
		rationed(varied(64, 300*ms, 0.8), 130, 5*time.Second, false),
		rationed(varied(16, 20*ms, 0.5), 25, time.Second, false),
	}
}
