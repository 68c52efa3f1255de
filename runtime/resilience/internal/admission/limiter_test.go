package admission

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A simulatedSource refuses each request that arrives while it has its capacity in flight.
// Callers always have work, so the limiter alone decides the load.
type simulatedSource struct {
	limiter  limiter
	random   *rand.Rand
	inFlight []uint64 // the generation of each accepted request
}

// run returns the share of requests that were refused, and the mean number in flight.
func (s *simulatedSource) run(capacity, responses int) (refusedShare, meanLoad float64) {
	refused, load := 0, 0
	for range responses {
		for len(s.inFlight) < min(s.limiter.limit, capacity) {
			s.inFlight = append(s.inFlight, s.limiter.generation)
		}
		load += len(s.inFlight)
		if len(s.inFlight) < s.limiter.limit {
			refused++
			s.limiter.overloaded(s.limiter.generation)
			continue
		}
		i := s.random.IntN(len(s.inFlight))
		s.limiter.succeeded(s.inFlight[i], false)
		s.inFlight = slices.Delete(s.inFlight, i, i+1)
	}
	return float64(refused) / float64(responses), float64(load) / float64(responses)
}

func TestLimitUsesMostOfASourcesCapacityAndIsSeldomRefused(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		most := 2 + random.IntN(100)
		s := simulatedSource{limiter: newLimiter(Config{MaxConcurrent: most, StartLimit: 32, MinLimit: 1}), random: random}
		// The capacity changes under a limiter that has settled, and ends above the cap.
		for _, capacity := range []int{1 + random.IntN(most), 1 + random.IntN(most), 2 * most} {
			s.run(capacity, 3000)
			refused, load := s.run(capacity, 10_000)
			if usable := float64(min(capacity, most)); refused > 0.01 || load < 0.85*usable || load > usable {
				t.Fatalf("seed %d, cap %d, capacity %d: %.2f%% refused, and %.1f in flight", seed, most, capacity, 100*refused, load)
			}
		}
		if s.limiter.limit != most {
			t.Fatalf("seed %d: the limit came back to %d, and the cap is %d", seed, s.limiter.limit, most)
		}
	}
}

func TestRefusalsOfRequestsSentTogetherHalveTheLimitOnce(t *testing.T) {
	l := newLimiter(Config{MaxConcurrent: 20, StartLimit: 32, MinLimit: 3})
	for _, want := range []int{10, 5, 3, 3} {
		sentIn := l.generation
		for range 20 {
			l.overloaded(sentIn)
		}
		if l.limit != want {
			t.Errorf("the limit is %d, want %d", l.limit, want)
		}
	}
}

func TestLimitRisesSlowlyNearTheOneThatFailed(t *testing.T) {
	l := newLimiter(Config{MaxConcurrent: 16, StartLimit: 32, MinLimit: 1})
	successesTo := func(limit int) (n int) {
		for ; l.limit < limit; n++ {
			l.succeeded(l.generation, false)
		}
		return n
	}
	var lastSteps []int
	for range 3 {
		l.overloaded(l.generation)
		approach, lastStep := successesTo(15), successesTo(16)
		if lastStep <= approach {
			t.Errorf("from 8 to 15 took %d successes, and to 16 only %d", approach, lastStep)
		}
		lastSteps = append(lastSteps, lastStep)
	}
	if lastSteps[1] <= lastSteps[0] || lastSteps[2] <= lastSteps[1] {
		t.Errorf("a limit that keeps failing was tried after %v successes", lastSteps)
	}
}
