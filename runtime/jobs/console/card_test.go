package console

import (
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/resilience"
)

var noon = timeFormatter{time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), time.FixedZone("CET", 3600)}

func inputCard(in jobs.InputStatus) *card {
	c := briefInputCards([]jobs.InputStatus{in}, noon)[0]
	c.describeInput(in, noon)
	return c
}

func TestTimesAreRelativeAndAbsoluteWithTheirZone(t *testing.T) {
	for ahead, want := range map[time.Duration]string{
		0:                              "now, 1 Mar 2026 13:00:00 CET",
		-90 * time.Second:              "1 min 30 s ago, 1 Mar 2026 12:58:30 CET",
		4*time.Minute + 10*time.Second: "in 4 min, 1 Mar 2026 13:04:10 CET",
		time.Hour - time.Second:        "in 1 h, 1 Mar 2026 13:59:59 CET",
		-50 * time.Hour:                "2 days 2 h ago, 27 Feb 2026 11:00:00 CET",
	} {
		if m := noon.format(noon.now.Add(ahead)); m.Relative+", "+m.Absolute != want {
			t.Errorf("%v ahead: got %+v, want %s", ahead, m, want)
		}
	}
}

func TestTheOverallStatusIsNotAllIsWellWhileSomethingIsStuck(t *testing.T) {
	input := func(a jobs.Activity) *card {
		a.Name = "logs"
		return inputCard(jobs.InputStatus{Activity: a})
	}
	source := func(s resilience.Snapshot) *card { return sourceCard(jobs.SourceStatus{Name: "km", Snapshot: s}, noon) }
	past := noon.now.Add(-time.Hour)
	for _, c := range []struct {
		card *card
		want string
	}{
		{input(jobs.Activity{State: jobs.StateIdle, NextRun: past}), "Needs attention: input logs is overdue"},
		{input(jobs.Activity{State: jobs.StateWaiting, Waiting: 1, WaitingSince: past}), "Needs attention: input logs is overdue"},
		{input(jobs.Activity{State: jobs.StateParked, Parked: 1, NextRun: past}), "Needs attention: input logs is overdue"},
		{input(jobs.Activity{State: jobs.StateFailed}), "Needs attention: input logs gave up"},
		{input(jobs.Activity{State: jobs.StateRunning, Running: 1, Attempt: 2}), "Delayed: input logs is retrying"},
		{input(jobs.Activity{State: jobs.StateRunning, Running: 1, Attempt: 1, NextRun: past}), "All is well."},
		{input(jobs.Activity{State: jobs.StateIdle, NextRun: past, LastEnded: noon.now}), "All is well."},
		{source(resilience.Snapshot{PausedUntil: noon.now.Add(time.Minute)}), "Delayed: source km is paused"},
		{source(resilience.Snapshot{Breaker: resilience.BreakerHalfOpen}), "Delayed: source km is on trial"},
	} {
		v := overallStatusOf([]*card{c.card})
		words := []string{v.Headline}
		for _, problem := range v.Problems {
			words = append(words, problem.Text)
		}
		if got := strings.Join(words, " "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAnInputThatWaitsItsTurnIsOverdueOnlyIfNoInputWorks(t *testing.T) {
	waiting := func(d time.Duration) jobs.Activity {
		return jobs.Activity{State: jobs.StateWaiting, Waiting: 1, WaitingSince: noon.now.Add(-d)}
	}
	running, justEnded := jobs.Activity{Running: 1}, jobs.Activity{LastEnded: noon.now.Add(-time.Second)}
	for i, c := range []struct {
		input, other jobs.Activity
		want         string
	}{
		{waiting(5 * time.Minute), running, "Waiting"},
		{waiting(5 * time.Minute), justEnded, "Waiting"},
		{waiting(5 * time.Minute), jobs.Activity{LastEnded: noon.now.Add(-2 * time.Minute)}, "Overdue"},
		{waiting(time.Hour), running, "Behind"},
		{jobs.Activity{State: jobs.StateParked, Parked: 1, NextRun: noon.now.Add(-5 * time.Minute)}, running, "Parked"},
	} {
		if got := briefInputCards([]jobs.InputStatus{{Activity: c.input}, {Activity: c.other}}, noon)[0].State; got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestAKeyedInputSaysHowManyKeysFailUnlessAllAreHeldUp(t *testing.T) {
	type counts = map[jobs.KeyState]int
	three := counts{jobs.KeyParked: 3, jobs.KeyIdle: 49_990, jobs.KeyCollecting: 7, jobs.KeyRemoved: 12}
	for _, c := range []struct {
		activity jobs.Activity
		keys     counts
		want     string
	}{
		{jobs.Activity{State: jobs.StateParked}, three, "Keys parked: 3 of 50,000 keys are parked."},
		{jobs.Activity{State: jobs.StateRunning}, three, "Keys parked: 3 of 50,000 keys are parked."},
		{jobs.Activity{State: jobs.StateFailed}, counts{jobs.KeyFailed: 1, jobs.KeyParked: 2}, "Keys given up: 1 of 3 keys is given up, and 2 are parked."},
		{jobs.Activity{State: jobs.StateParked}, counts{jobs.KeyIdle: 5}, "Parked: An attempt failed."},
		{jobs.Activity{State: jobs.StateFailed}, three, "Gave up: A run failed"},
		{jobs.Activity{State: jobs.StateParked, RejectedUntil: noon.now.Add(time.Minute)}, three, "Parked: An attempt failed."},
		{jobs.Activity{State: jobs.StateParked, NextRun: noon.now.Add(-time.Hour)}, three, "Overdue: "},
	} {
		if k := inputCard(jobs.InputStatus{Activity: c.activity, Keys: c.keys}); !strings.HasPrefix(k.State+": "+k.Meaning, c.want) {
			t.Errorf("got %s: %s, want %s", k.State, k.Meaning, c.want)
		}
	}
}

func TestAPlainInputShowsLateRecordsOnlyIfItHadSome(t *testing.T) {
	none, some := inputCard(jobs.InputStatus{}).SecondReads, inputCard(jobs.InputStatus{Late: 1200, Changed: 1}).SecondReads
	if none != "" || some != "1,200 late records and 1 changed record" {
		t.Errorf("without: %q, with: %q", none, some)
	}
}

func TestAnErrorThatQuotesThePositionDoesNotShowIt(t *testing.T) {
	const quoting = "cannot resume at cursor-41"
	k := inputCard(jobs.InputStatus{
		Activity:       jobs.Activity{LastError: quoting, Recent: []jobs.Attempt{{Started: noon.now, Error: quoting}}},
		CheckpointKind: "position", Checkpoint: "cursor-41",
	})
	if shown := k.LastError.Text + k.History.List[0].Error; string(shown) != strings.Repeat("cannot resume at [hidden]", 2) {
		t.Errorf("shown: %s", shown)
	}
}

func TestATimeCheckpointIsShownWithItsLag(t *testing.T) {
	k := inputCard(jobs.InputStatus{Activity: jobs.Activity{Lag: 3 * time.Hour}, CheckpointKind: "time", Checkpoint: "2026-03-01T09:00:00Z"})
	if checkpoint, lag := k.Facts[2], k.Facts[3]; checkpoint.At.Absolute != "1 Mar 2026 10:00:00 CET" || lag.Text != "3 h" {
		t.Errorf("checkpoint %+v, lag %+v", checkpoint.At, lag)
	}
}
