package sharing

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/internal/cluster"
)

func TestLimitsHoldAndEveryNodeProgressesWhateverFails(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { run(t, seed, func(f *fixture) { failAtRandom(f, seed) }) })
	}
}

func failAtRandom(f *fixture, seed uint64) {
	const nodes = 3
	random := rand.New(rand.NewPCG(seed, 1))
	limit, rate := []int{1, 2, 4, 9}[seed%4], []float64{0, 0.5, 8}[seed%3]
	settings := fmt.Sprintf(`"MaxConcurrentRequests": %d, "RequestsPerSecond": %v`, limit, rate)
	f.latency, f.storeDelay, f.storeFaults = 300*time.Millisecond, 20*time.Millisecond, 0.1
	var members [nodes]*member
	var stops [nodes]func()
	start := func(i int) { members[i] = f.join(settings); stops[i] = members[i].load(1 + random.IntN(6)) }
	for i := range members {
		start(i)
	}
	for range 25 {
		switch i := random.IntN(nodes); random.IntN(7) {
		case 0:
			members[i].kill()
			start(i)
		case 1:
			stops[i]()
			members[i].Stop()
			start(i)
		case 2:
			members[i].cutOff.Store(true)
		case 3, 4:
			members[i].cutOff.Store(false)
		case 5:
			stops[i]()
			stops[i] = members[i].load(random.IntN(6))
		case 6: // the longest outlasts a lease
			f.set(func() {
				f.latency = []time.Duration{70 * time.Millisecond, time.Second, 25 * time.Second}[random.IntN(3)]
			})
		}
		time.Sleep(time.Duration(random.Int64N(int64(8 * time.Second))))
	}

	f.set(func() { f.latency, f.storeFaults = 300*time.Millisecond, 0 })
	for _, m := range members {
		m.cutOff.Store(false)
		m.load(limit)
	}
	time.Sleep(30 * time.Second)
	for _, m := range members {
		m.served.Store(0)
	}
	time.Sleep(30 * time.Second)
	for i, m := range members {
		between(f, fmt.Sprint("calls of node ", i), m.served.Load(), 2, 1000)
	}
	f.set(func() {
		between(f, "peak in flight", f.peak, 1, limit)
		for i := 0; rate > 0 && i < len(f.arrivals); i++ {
			for j := i; j < len(f.arrivals); j++ {
				if period := f.arrivals[j].Sub(f.arrivals[i]); float64(j-i+1) > rate*period.Seconds()+float64(min(nodes, limit))+1e-6 {
					f.Errorf("%d requests in %v at a rate of %v", j-i+1, period, rate)
					return
				}
			}
		}
	})
}

func TestEntitlementsAddUpToTheCapAndFollowDemand(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var s shares
		limits := cluster.Limits{MaxConcurrent: 1 + random.IntN(20), Interval: time.Second}
		for range 1 + random.IntN(6) {
			s.Claims = append(s.Claims, claim{Limits: limits, Wanted: random.IntN(limits.MaxConcurrent + 1)})
		}
		var total share
		all := s.entitlements()
		for i, mine := range all {
			total = share{total.Slots + mine.Slots, total.RateParts + mine.RateParts}
			for j, other := range all {
				if mine.Slots < s.Claims[i].Wanted && (other.Slots > s.Claims[j].Wanted || other.Slots > mine.Slots+1) {
					t.Fatalf("claim %d is short while claim %d has too much: %+v get %v", i, j, s.Claims, all)
				}
			}
		}
		expect.Equal(t, "slots", total.Slots, limits.MaxConcurrent)
		between(t, "parts of the rate", total.RateParts, 0, wholeRate)
	}
}
