package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// startFrozen starts a node whose heartbeats are too far apart to happen during a test. After
// expireLeases, it looks frozen to the other nodes.
func (f *fixture) startFrozen(settings string, in jobs.Input, outputs ...jobs.Output) *node {
	f.takeoverSeconds = 3600
	defer func() { f.takeoverSeconds = 2 }()
	return f.start(settings, in, outputs...)
}

func (n *node) expireLeases() { n.exec(`UPDATE sturdy_task SET lease = 1`) }

func outcomes(a jobs.Activity) (all []jobs.Outcome) {
	for _, attempt := range a.Recent {
		all = append(all, attempt.Outcome)
	}
	return all
}

func TestAttemptThatWasTakenOverChangesNothingAndUsedNoRetry(t *testing.T) {
	t.Parallel()
	for name, late := range map[string]error{"it succeeds": nil, "it fails": errDown} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			var attempts atomic.Int64
			frozen, replacement := make(gate), make(gate)
			in := jobs.NumberInput("in", onlyOnce, func(ctx context.Context, _ int64, emit jobs.Emit[int64]) (int64, error) {
				if attempts.Add(1) == 1 {
					err := emit(101)
					frozen.wait(ctx)
					return 102, errors.Join(err, emit(102), late)
				}
				replacement.wait(ctx)
				return 2, emitAll(emit, 1, 2)
			})
			settings := inputSettings(`"BatchRecords": 1, "Retry": false, "Concurrency": 1`)
			n := f.startFrozen(settings, in)
			expect.Eventually(f, "a batch is staged", func() bool { return n.count("sturdy_batch") == 1 })
			n.expireLeases()
			expect.Equal(t, "until another node comes", fmt.Sprint(n.in().State, " ", n.in().WaitingSince.UnixMilli()), "waiting 1")
			f.start(settings, in)
			expect.Eventually(f, "the job runs again", func() bool { return attempts.Load() == 2 })

			frozen.open()
			expect.Eventually(f, "the first node has tried to finish", func() bool { return f.logged("no longer holds its task") })
			s := n.in()
			expect.Equal(t, "state and checkpoint", fmt.Sprint(s.State, " ", s.Checkpoint), "running 0")
			replacement.open()
			s = n.waitFor(jobs.StateIdle, 2)
			expect.Equal(t, "attempts", fmt.Sprint(outcomes(s.Activity), s.Recent[1].Number), "[lost succeeded] 1")
			expect.Equal(t, "checkpoint", s.Checkpoint, "2")
			f.waitForNumbers(1, 2)
			expect.Equal(t, "reports", f.exhausted.len(), 0)
			expect.Eventually(f, "nothing is left of the lost attempt", func() bool {
				return n.count("sturdy_batch")+n.count("river_job WHERE state = 'running'") == 0
			})
		})
	}
}

func TestBatchOfALostNodeIsSentAgainWithTheSameID(t *testing.T) {
	f := newFixture(t)
	frozen := make(gate)
	defer frozen.open()
	stuck := newFlakyOutput(func(jobs.Batch) error { <-frozen; return nil })
	n := f.startFrozen(``, countingInput(), stuck.output())
	expect.Eventually(f, "it sends", func() bool { return stuck.seen.len() == 1 })
	stuck.stopFailing()
	n.expireLeases()
	f.start(``, countingInput(), stuck.output())
	expect.Equal(t, "attempts",
		fmt.Sprint(outcomes(n.waitForOutput(jobs.StateIdle, 4).Activity)), "[lost succeeded succeeded succeeded]")
	expect.Equal(t, "order", stuck.order(), "1123")
	expect.Equal(t, "id", stuck.seen.all()[1].ID, stuck.seen.all()[0].ID)
}

func TestAttemptEndsWhenItsTaskIsTakenFromIt(t *testing.T) {
	f := newFixture(t)
	var attempts atomic.Int64
	n := f.start(``, jobs.NewInput("in", onlyOnce, func(ctx context.Context, emit jobs.Emit[int64]) error {
		if attempts.Add(1) == 1 {
			<-ctx.Done()
		}
		return emit(attempts.Load())
	}))
	n.waitFor(jobs.StateRunning, 0)
	n.exec(`UPDATE sturdy_task SET token = 'other'`)
	f.waitForNumbers(2)
}

func TestCheckpointIsComparedBeforeItIsSwapped(t *testing.T) {
	f := newFixture(t)
	changed := make(gate)
	n := f.start(inputSettings(`"BackoffSeconds": 0.01`), jobs.NumberInput("in", onlyOnce,
		func(ctx context.Context, last int64, emit jobs.Emit[int64]) (int64, error) {
			changed.wait(ctx)
			return last + 1, emit(last + 1)
		}))
	n.waitFor(jobs.StateRunning, 0)
	n.exec(`UPDATE sturdy_flow SET checkpoint = '50' WHERE kind = 'number'`)
	changed.open()
	f.waitForNumbers(51)
}

func TestResultIsNotPublishedIfTheStoreHasLostAPartOfIt(t *testing.T) {
	f := newFixture(t)
	lost := make(gate)
	n := f.start(inputSettings(`"BatchRecords": 1, "BackoffSeconds": 0.01`), jobs.NewInput("in", onlyOnce,
		func(ctx context.Context, emit jobs.Emit[int64]) error {
			err := emit(1)
			lost.wait(ctx)
			return errors.Join(err, emit(2))
		}))
	expect.Eventually(f, "a batch is staged", func() bool { return n.count("sturdy_batch") == 1 })
	n.exec(`DELETE FROM sturdy_batch`)
	lost.open()
	f.waitForNumbers(1, 2)
	expect.ErrorSays(t, errors.New(n.in().LastError), "only 1 of the 2 batches")
}

func TestParkedJobOfALostNodeKeepsItsTimeAndCount(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]string{
		"the node stopped":             `SELECT 1`,
		"it died before telling River": `UPDATE river_job SET state = 'running'`,
		"River has lost the job":       `DELETE FROM river_job`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.takeoverSeconds = 2
			settings := inputSettings(`"BackoffSeconds": 3`)
			n := f.start(settings, failingInput(errDown))
			due := n.waitFor(jobs.StateParked, 1).NextRun
			n.stop()
			n.exec(damage)
			s := f.start(settings, failingInput(nil)).waitFor(jobs.StateIdle, 2)
			expect.Equal(t, "attempts", fmt.Sprint(outcomes(s.Activity), s.Recent[1].Number), "[parked succeeded] 2")
			expect.Equal(t, "early", s.Recent[1].Started.Before(due), false)
		})
	}
}

func TestStoppingLetsAJobFinishOrRequeuesIt(t *testing.T) {
	f := newFixture(t)
	var current atomic.Pointer[jobs.Node]
	var attempts atomic.Int64
	in := jobs.NewInput("in", onlyOnce, func(ctx context.Context, emit jobs.Emit[int64]) error {
		attempt := attempts.Add(1)
		err := emit(attempt)
		if attempt == 1 {
			<-ctx.Done()
		}
		// The second attempt ends only once its node is stopping.
		for attempt == 2 && !jobs.IsStopping(current.Load()) {
			time.Sleep(time.Millisecond)
		}
		return err
	})
	for i, want := range []string{"waiting []", "idle [succeeded]"} {
		n := f.open(inputSettings(`"Retry": false`), in)
		current.Store(n.Node)
		n.start()
		expect.Eventually(f, "the job runs", func() bool { return attempts.Load() > int64(i) })
		stopBegan := time.Now()
		if n.stop(); i == 0 {
			expect.Equal(t, "the job had 5 seconds before it was cancelled", time.Since(stopBegan) >= 5*time.Second, true)
		}
		s := n.in()
		expect.Equal(t, "after the stop", fmt.Sprint(s.State, " ", outcomes(s.Activity)), want)
		expect.ErrorSays(t, n.Run(t.Context()), "already run")
	}
	f.start(``, in)
	f.waitForNumbers(2)
}

func TestJobWaitsForAStoreThatFails(t *testing.T) {
	f := newFixture(t)
	broken := make(gate)
	n := f.start(inputSettings(`"BatchRecords": 1, "Retry": false`), jobs.NewInput("in", onlyOnce,
		func(ctx context.Context, emit jobs.Emit[int64]) error {
			broken.wait(ctx)
			return emitAll(emit, 1, 2)
		}))
	n.waitFor(jobs.StateRunning, 0)
	n.exec(`ALTER TABLE sturdy_batch RENAME TO gone`)
	broken.open()
	expect.Eventually(f, "it says so", func() bool {
		return f.logged("level=ERROR", "the store failed; trying again", "sturdy_batch")
	})
	expect.ErrorSays(t, errors.New(n.status().StoreError), "sturdy_batch")
	n.exec(`ALTER TABLE gone RENAME TO sturdy_batch`)
	expect.Eventually(f, "the status is clear again", func() bool { return n.status().StoreError == "" })
	f.waitForNumbers(1, 2)
	expect.Equal(t, "attempts", fmt.Sprint(outcomes(n.in().Activity)), "[succeeded]")
}
