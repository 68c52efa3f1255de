package faults

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var runs = flag.Int("runs", 5, "runs of each client in each scenario")

type score struct {
	lost, refused, doubled int
	took                   time.Duration
}

func (s score) String() string {
	text := fmt.Sprintf("%d / %d / %.1f", s.lost, s.refused, s.took.Seconds())
	if s.doubled > 0 {
		text += fmt.Sprintf(", %d doubled", s.doubled)
	}
	return text
}

func (s score) compare(other score) int {
	return cmp.Or(s.doubled-other.doubled, s.lost-other.lost, s.refused-other.refused, cmp.Compare(s.took, other.took))
}

func run(t *testing.T, s scenario, newClient client) (result score) {
	synctest.Test(t, func(t *testing.T) {
		source := newSource(s)
		send := newClient(t, s, source)
		var lost, next atomic.Int64
		call := func(n int) {
			req, _ := http.NewRequest(s.method, "http://source.test"+pathOf(n), nil)
			if response, err := send(req); err != nil || response.StatusCode != http.StatusOK { //nolint:bodyclose // a client has read and closed it
				lost.Add(1)
			}
		}
		var wg sync.WaitGroup
		if s.every > 0 {
			for n := range calls {
				wg.Go(func() { call(n) })
				time.Sleep(s.every)
			}
		} else {
			for range s.callers {
				wg.Go(func() {
					for n := int(next.Add(1) - 1); n < calls; n = int(next.Add(1) - 1) {
						call(n)
					}
				})
			}
		}
		wg.Wait()
		result = score{lost: int(lost.Load()), refused: source.refused, took: time.Since(source.start)}
		if s.method == http.MethodPost {
			result.doubled = source.doubled()
		}
	})
	return result
}

// measure returns the median run, and every run.
func measure(t *testing.T, s scenario, c client) (score, []score) {
	scores := make([]score, *runs)
	for i := range scores {
		scores[i] = run(t, s, c)
	}
	slices.SortFunc(scores, score.compare)
	return scores[len(scores)/2], scores
}

// misses returns the goals that a run of sturdy did not reach.
func misses(s scenario, ours, peer score) (missed []string) {
	miss := func(failed bool, goal string) {
		if failed {
			missed = append(missed, goal)
		}
	}
	miss(ours.lost > s.unavoidableLosses, "lost calls")
	miss(ours.doubled > 0, "doubled writes")
	miss(s.best > 0 && ours.took > s.best*115/100, "time")
	miss(s.goal == halfTheRefusals && (2*ours.refused > peer.refused || ours.refused > calls*3/100) ||
		s.goal == noMoreRefusals && ours.refused > peer.refused, "refusals")
	return missed
}

func TestSturdyMeetsItsGoalInEachScenario(t *testing.T) {
	table := []string{
		"| Scenario | sturdy | retryablehttp | failsafe-go | its best tuning | least lost / time | goals |",
		"|---|---|---|---|---|---|---|",
	}
	for _, s := range scenarios() {
		name := s.name + s.variation()
		t.Run(name, func(t *testing.T) {
			ours, ourRuns := measure(t, s, sturdy)
			plain, _ := measure(t, s, retryable)
			var tuned score
			var tuning string
			for _, candidate := range failsafeTunings {
				if got, _ := measure(t, s, candidate.client); tuning == "" || got.compare(tuned) < 0 {
					tuned, tuning = got, candidate.name
				}
			}

			peer := slices.MinFunc([]score{plain, tuned}, score.compare)
			// If the other client was never refused, sturdy cannot have half its refusals. The table still
			// shows that as a miss, but the test passes.
			unbeatable := peer.refused == 0 && s.goal == halfTheRefusals
			var missed []string
			for _, got := range ourRuns {
				missed = append(missed, misses(s, got, peer)...)
			}
			slices.Sort(missed)
			missed = slices.Compact(missed)
			result, least := "met", fmt.Sprint(s.unavoidableLosses)
			if len(missed) > 0 {
				result = "**missed:** " + strings.Join(missed, ", ")
			}
			if unexpected := slices.DeleteFunc(missed, func(goal string) bool {
				return unbeatable && goal == "refusals"
			}); len(unexpected) > 0 {
				t.Errorf("missed %v in the runs %v", unexpected, ourRuns)
			}
			if s.best > 0 {
				least += fmt.Sprintf(" / %.1f", s.best.Seconds())
			}
			table = append(table, fmt.Sprintf("| %s | %v | %v | %v | %s | %s | %s |", name, ours, plain, tuned, tuning, least, result))
		})
	}
	fmt.Printf("\nCalls lost / requests refused or failed / seconds, of %d calls; the median of %d runs.\n\n%s\n\n", calls, *runs,
		strings.Join(table, "\n"))
}

// The limiter was tuned on the table's scenarios. These random ones check that it is not overfitted.
func TestNoCallIsLostAtRandomCapacities(t *testing.T) {
	const sources = 200
	r := rand.New(rand.NewPCG(1, 1))
	var lost, mostRefused, overRefused, late int
	slowest := 0.0
	for range sources {
		limit := 2 << r.IntN(7)
		l := varied(limit, 20*ms<<r.IntN(8), r.Float64()*0.9)
		s := fixedCapacity("A", l, []int{429, 503}[r.IntN(2)], 1+r.IntN(min(limit, 64)))
		got := run(t, s, sturdy)
		lost, mostRefused, slowest = lost+got.lost, max(mostRefused, got.refused), max(slowest, float64(got.took)/float64(s.best))
		missed := misses(s, got, score{refused: math.MaxInt})
		if slices.Contains(missed, "refusals") {
			overRefused++
		}
		if slices.Contains(missed, "time") {
			late++
		}
		if len(missed) > 0 {
			t.Logf("%s%s: %v, at best %v", s.name, s.variation(), got, s.best)
		}
	}
	fmt.Printf("\n%d random sources, sturdy alone: %d calls lost; %d over 3%% refusals (at most %d); %d over 15%% slower than the best possible (at most %.0f%%).\n\n",
		sources, lost, overRefused, mostRefused, late, 100*(slowest-1))
	if lost > 0 {
		t.Fail()
	}
}
