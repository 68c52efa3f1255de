package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

const (
	megabyte = 1_000_000
	// Ten bulky records are a megabyte.
	bulkyRecordBytes = megabyte / 10
)

func emitBulky(emit jobs.Emit[string], records int) error {
	for range records {
		if err := emit(strings.Repeat("x", bulkyRecordBytes)); err != nil {
			return err
		}
	}
	return nil
}

// bulkyInput collects that many records in each run, and counts its runs in its checkpoint.
func bulkyInput(records int) jobs.Input {
	return jobs.NumberInput("in", onlyOnce, func(_ context.Context, last int64, emit jobs.Emit[string]) (int64, error) {
		return last + 1, emitBulky(emit, records)
	})
}

// gatedSink is the sink, but sends one batch for each value from the gate, or all once it is open.
func (f *fixture) gatedSink(g gate) jobs.Output {
	return jobs.Output{Name: "sink", Send: func(ctx context.Context, b jobs.Batch) error {
		g.wait(ctx)
		return f.sink().Send(ctx, b)
	}}
}

func (f *fixture) waitForRecords(want int) {
	f.Helper()
	var got int
	expect.Eventually(f, "the records arrive", func() bool {
		got = 0
		for _, b := range f.sent.all() {
			got += b.Len()
		}
		return got >= want
	})
	expect.Equal(f, "records", got, want)
}

func (f *fixture) timesLogged(text string) int {
	return strings.Count(strings.Join(f.logs.all(), ""), text)
}

// useSQLite gives the fixture a file even where the other tests run on PostgreSQL.
func (f *fixture) useSQLite() (path string) {
	path = filepath.Join(f.TempDir(), "jobs.db")
	f.store = jobs.Store(path)
	return path
}

// fakeDisk puts the node on a disk of 1,000 MB, of which it keeps 50 MB free.
func (n *node) fakeDisk(freeMB int64) *atomic.Int64 {
	free := new(atomic.Int64)
	free.Store(freeMB)
	jobs.FakeDisk(n.Node, func() (int64, int64, error) { return free.Load() * megabyte, 1000 * megabyte, nil })
	return free
}

func (n *node) waitForPause(reason string) {
	n.f.Helper()
	expect.Eventually(n.f, fmt.Sprintf("InputsPaused is %q", reason), func() bool { return n.status().InputsPaused == reason })
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

const (
	diskReason  = "the store's disk is nearly full"
	limitReason = "the store has reached MaxStoreMB"
)

func TestAttemptThatReachesMaxStoreMBWaitsForTheBacklogAndUsesNoRetry(t *testing.T) {
	f, output := newFixture(t), make(gate)
	settings := `"MaxStoreMB": 5, ` + inputSettings(`"Retry": false`)
	n := f.start(settings, bulkyInput(30), f.gatedSink(output))
	n.waitFor(jobs.StateIdle, 1)
	published := n.count(`sturdy_batch`)

	n.runNow()
	n.waitForPause(limitReason)
	expect.Equal(t, "another node's view", f.open(settings, bulkyInput(30)).status().InputsPaused, limitReason)
	expect.Eventually(t, "the staged batches are deleted", func() bool { return n.count(`sturdy_batch`) == published })
	in := n.waitFor(jobs.StateWaiting, 1)
	expect.Equal(t, "attempt and checkpoint", fmt.Sprint(in.Attempt, " ", in.Checkpoint), "1 1")

	output.open()
	f.waitForRecords(60)
	expect.Equal(t, "outcomes", fmt.Sprint(outcomes(n.in().Activity)), "[succeeded succeeded]")
	expect.Equal(t, "pauses logged", f.timesLogged("inputs are paused"), 1)
	expect.Equal(t, "resumptions logged", f.timesLogged("inputs resume"), 1)
}

func TestAttemptThatCanNeverFitFailsWithAdvice(t *testing.T) {
	for name, in := range map[string]jobs.Input{
		"many records": bulkyInput(50),
		"one record": jobs.NewInput("in", onlyOnce, func(_ context.Context, emit jobs.Emit[string]) error {
			return emit(strings.Repeat("x", 4*megabyte))
		}),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			n := f.start(`"MaxStoreMB": 3, `+inputSettings(`"Retry": false`), in)
			expect.ErrorSays(t, errors.New(n.waitFor(jobs.StateFailed, 1).LastError), "do not fit in the store even without a backlog", "MaxStoreMB")
			n.waitForPause("")
			expect.Equal(t, "sent", f.sent.len(), 0)
		})
	}
}

func TestAttemptsThatFitOnlySinglyTakeTurns(t *testing.T) {
	f := newFixture(t)
	// The first two attempts both stage 2 MB before either goes on to 4 MB, and end together.
	var halfway, ended, running, overlaps atomic.Int64
	meet := func(arrived *atomic.Int64) {
		arrived.Add(1)
		for arrived.Load() < 2 && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
	}
	n := f.start(`"MaxStoreMB": 5, `+inputSettings(`"Retry": false, "BatchRecords": 5`),
		jobs.NewInput("in", onlyOnce, func(_ context.Context, emit jobs.Emit[string]) error {
			if running.Add(1) > 1 {
				overlaps.Add(1)
			}
			defer running.Add(-1)
			defer meet(&ended)
			err := emitBulky(emit, 20)
			meet(&halfway)
			return errors.Join(err, emitBulky(emit, 20))
		}))
	n.waitFor(jobs.StateRunning, 0)
	n.runNow()
	f.waitForRecords(80)
	expect.Equal(t, "attempts that began beside another", overlaps.Load(), 1)
	expect.Equal(t, "outcomes", fmt.Sprint(outcomes(n.in().Activity)), "[succeeded succeeded]")
}

func TestInputsResumeOnlyWithAMargin(t *testing.T) {
	f := newFixture(t)
	f.useSQLite()
	n := f.open(``, countingInput())
	free := n.fakeDisk(0)
	for _, step := range []struct {
		freeMB int64
		want   string
	}{{51, ""}, {49, diskReason}, {51, diskReason}, {74, diskReason}, {76, ""}, {51, ""}} {
		free.Store(step.freeMB)
		expect.NoError(t, jobs.CheckSpace(t.Context(), n.Node))
		expect.Equal(t, fmt.Sprintf("with %d MB free", step.freeMB), n.status().InputsPaused, step.want)
	}
	expect.Equal(t, "pauses logged", f.timesLogged("inputs are paused"), 1)
}

func TestOutputsDrainWhileInputsArePaused(t *testing.T) {
	f, output := newFixture(t), make(gate)
	path := f.useSQLite()
	n := f.open(``, countingInput(), f.gatedSink(output))
	free := n.fakeDisk(500)
	n.start().waitFor(jobs.StateIdle, 1)
	expect.Eventually(t, "the reserve is written", func() bool { return sizeOf(path+"-reserve") == 16*megabyte })

	free.Store(0)
	n.waitForPause(diskReason)
	expect.Equal(t, "the log has taken room to drain", sizeOf(path+"-wal") >= 5*megabyte, true)
	n.runNow()
	output.open()
	f.waitForNumbers(1, 2, 3)
	expect.Eventually(t, "the input's job has been put off", func() bool {
		return n.count(`sturdy_task WHERE flow = 'input_in' AND state = 'queued'`) == 1
	})
	expect.Equal(t, "checkpoint", n.in().Checkpoint, "3")

	free.Store(500)
	f.waitForNumbers(1, 2, 3, 4, 5, 6)
}

func TestSQLiteFileShrinksAfterDraining(t *testing.T) {
	for _, autoVacuum := range []string{"INCREMENTAL", "NONE"} {
		t.Run("auto_vacuum="+autoVacuum, func(t *testing.T) {
			f, output := newFixture(t), make(gate)
			path := f.useSQLite()
			n := f.start(``, bulkyInput(80), f.gatedSink(output))
			n.waitFor(jobs.StateIdle, 1)
			n.exec(`PRAGMA auto_vacuum = ` + autoVacuum + `; VACUUM`)
			size := func() int64 { return sizeOf(path) + sizeOf(path+"-wal") }
			expect.Equal(t, "grown", size() > 8*megabyte, true)

			output.open()
			f.waitForRecords(80)
			expect.Eventually(t, "the file and its log shrink", func() bool { return size() < megabyte })
			expect.Equal(t, "incremental", n.count(`pragma_auto_vacuum WHERE auto_vacuum = 2`), 1)
			expect.Equal(t, "intact", n.count(`pragma_integrity_check WHERE integrity_check = 'ok'`), 1)
		})
	}
}

func TestStatusShowsABacklogThatGrowsAlthoughSendsSucceed(t *testing.T) {
	f, output := newFixture(t), make(gate)
	f.takeoverSeconds = 600 // so that the node takes no sample of its own
	n := f.start(inputSettings(`"BatchRecords": 1`), countingInput(), f.gatedSink(output))
	var growing []bool
	for run := 1; run <= 6; run++ {
		if run > 1 {
			n.runNow()
		}
		output <- struct{}{}
		expect.Eventually(t, "one of three batches is sent", func() bool { return n.out().Pending.Batches == int64(2*run) })
		expect.NoError(t, jobs.SampleBacklogs(t.Context(), n.Node))
		growing = append(growing, !n.out().BacklogGrowingSince.IsZero())
	}
	expect.Equal(t, "the first run after which it is growing", slices.Index(growing, true)+1, 6)
	expect.Equal(t, "another node's view", f.open(``, countingInput()).out().BacklogGrowingSince, n.out().BacklogGrowingSince)
	expect.Equal(t, "warnings", f.timesLogged("the backlog keeps growing"), 1)

	output.open()
	expect.Eventually(t, "the warning ends", func() bool { return n.out().BacklogGrowingSince.IsZero() })
}
