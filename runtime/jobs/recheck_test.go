package jobs_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// changingInput emits the words of its next text in each read, or fails if the text is an error.
func changingInput(reads *atomic.Int64, texts ...any) jobs.Input {
	return jobs.TimeInput("in", onlyOnce, func(_ context.Context, _, _ time.Time, emit jobs.Emit[string]) (err error) {
		text := texts[reads.Add(1)-1]
		if err, failed := text.(error); failed {
			return err
		}
		for word := range strings.FieldsSeq(fmt.Sprint(text)) {
			err = emit(word)
		}
		return err
	})
}

func recheckSettings(more string) string {
	return inputSettings(`"StartTime": %q, "RecheckSeconds": 0.3, "BackoffSeconds": 0.01 %s`, rfc3339(time.Now().Unix()-600), more)
}

// waitForRechecks waits until every range has been rechecked and sent, and returns the words that were sent.
func (n *node) waitForRechecks(attempts int) string {
	n.f.Helper()
	expect.Eventually(n.f, "all is rechecked", func() bool {
		return len(n.in().Recent) >= attempts && n.count("sturdy_recheck")+n.count("sturdy_task") == 0
	})
	expect.Equal(n.f, "fingerprints left", n.count("sturdy_fingerprints"), 0)
	var words []string
	for _, b := range n.f.sent.all() {
		records, _ := jobs.Records[string](b)
		words = append(words, records...)
	}
	return strings.Join(words, " ")
}

func TestRecheckDeliversOnlyWhatIsNewOrChanged(t *testing.T) {
	t.Parallel()
	identify := func(in jobs.Input) jobs.Input {
		return jobs.IdentifyBy(in, func(word string) (id, version string) { return word[:1], word[1:2] })
	}
	for name, c := range map[string]struct {
		adapt                func(jobs.Input) jobs.Input
		first, second, extra string
		late, changed        int64
	}{
		"nothing":           {nil, "a b", "b a", "", 0, 0},
		"late":              {nil, "a c", "a b c d", " b d", 2, 0},
		"empty at first":    {nil, "", "a", "a", 1, 0},
		"one more the same": {nil, "a a b", "a a a", " a", 1, 0},
		"identified":        {identify, "a1x b1x", "a1y b2y c1y", " b2y c1y", 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			var reads atomic.Int64
			in := changingInput(&reads, c.first, c.second)
			if c.adapt != nil {
				in = c.adapt(in)
			}
			n := f.start(recheckSettings(`, "BatchRecords": 2`), in)
			expect.Equal(t, "sent", n.waitForRechecks(2), c.first+c.extra)
			s := n.in()
			expect.Equal(t, "late and changed", fmt.Sprint(s.Late, s.Changed), fmt.Sprint(c.late, c.changed))
			expect.Equal(t, "waited", s.Recent[1].Started.Sub(s.Recent[0].Ended) >= 300*time.Millisecond, true)
			expect.Equal(t, "reads", reads.Load(), 2)
		})
	}
}

func TestRecheckIsDueAfterAnHourAndSurvivesARestartUnlessTurnedOff(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{``: "a b", `"RecheckSeconds": 0`: "a"} {
		t.Run(settings, func(t *testing.T) {
			f := newFixture(t)
			var reads atomic.Int64
			in := changingInput(&reads, "a", "a b")
			n := f.start(inputSettings(`"StartTime": %q`, rfc3339(time.Now().Unix()-600)), in)
			ended := n.waitFor(jobs.StateIdle, 1).Recent[0].Ended
			expect.Equal(t, "due in an hour", n.count(fmt.Sprint("sturdy_recheck WHERE due = ", ended.Add(time.Hour).UnixMilli())), 1)
			n.stop()
			n = f.open(inputSettings("%s", settings), in)
			jobs.ShiftClock(n.Node, time.Hour)
			expect.Equal(t, "sent", n.start().waitForRechecks(1), want)
		})
	}
}

func TestRecheckThatIsGivenUpComesAgainUnlessTheSourceRefusesIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		err  error
		want string
	}{"down": {errDown, "a b"}, "refused": {jobs.Permanent(errDown), "a"}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			n := f.start(recheckSettings(`, "Retry": false`), changingInput(new(atomic.Int64), "a", c.err, "a b"))
			expect.Equal(t, "sent", n.waitForRechecks(2), c.want)
			expect.Eventually(f, "it is reported", func() bool { return f.exhausted.len() == 1 })
		})
	}
}

func TestRechecksOutliveTheDivisionAndMergingOfGroups(t *testing.T) {
	f := newFixture(t)
	tags := tagNames(30)
	h := newHistorian(tags...)
	settings, start := keyedSettings(`, "GroupSize": 30`)
	n := f.start(settings, h.input())
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 30})
	h.failKeys(errDown, tags[7])
	for range 2 { // the first run divides the group, and the second merges the parts
		n.nextRound()
		n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 29, jobs.KeyParked: 1})
	}
	expect.Equal(t, "groups", n.count("sturdy_group"), 2)
	h.failKeys(nil)
	n.runNow()
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 30})
	n.stop()

	before := h.reads.len()
	n = f.open(settings, h.input())
	jobs.ShiftClock(n.Node, time.Hour)
	n.start().waitForRechecks(1)
	n.wantEachKeyContiguous(start)
	expect.Equal(t, "each key's three ranges were read again", len(slices.Concat(h.reads.all()[before:]...)), 3*30)
}

func TestIdentifyByMustFitItsInput(t *testing.T) {
	f := newFixture(t)
	for _, in := range []jobs.Input{
		jobs.IdentifyBy(spanInput(succeed), func(string) (id, version string) { return "", "" }),
		jobs.IdentifyBy[span](spanInput(succeed), nil),
		jobs.IdentifyBy(countingInput(), func(int64) (id, version string) { return "", "" }),
	} {
		_, err := f.tryOpen(``, in)
		expect.ErrorSays(t, err, "input in: IdentifyBy needs")
	}
}
