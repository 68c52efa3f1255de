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

// startFrozen starts a node whose heartbeats are too far apart to fall within a test.
// Once expire has ended its lease, it is to the others as a frozen one.
func (r *rig) startFrozen(settings string, in jobs.Input, outputs ...jobs.Output) *node {
	r.takeover = 3600
	defer func() { r.takeover = 2 }()
	return r.start(settings, in, outputs...)
}

func (n *node) expire() { n.exec(`UPDATE sturdy_task SET lease = 1`) }

func outcomes(a jobs.Activity) (all []jobs.Outcome) {
	for _, attempt := range a.Recent {
		all = append(all, attempt.Outcome)
	}
	return all
}

func TestAttemptThatWasTakenOverChangesNothingAndUsedNoRetry(t *testing.T) {
	for name, late := range map[string]error{"it succeeds": nil, "it fails": errDown} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var attempts atomic.Int64
			frozen, replacement := make(gate), make(gate)
			in := jobs.NumberInput("in", never, func(ctx context.Context, _ int64, emit jobs.Emit[int64]) (int64, error) {
				if attempts.Add(1) == 1 {
					err := emit(101)
					frozen.pass(ctx)
					return 102, errors.Join(err, emit(102), late)
				}
				replacement.pass(ctx)
				return 2, emitAll(emit, 1, 2)
			})
			settings := input(`"BatchRecords": 1, "Retry": false, "Concurrency": 1`)
			n := r.startFrozen(settings, in)
			expect.Eventually(r, "a batch is staged", func() bool { return n.count("sturdy_batch") == 1 })
			n.expire()
			expect.Equal(t, "until another node comes", fmt.Sprint(n.in().State, " ", n.in().WaitingSince.UnixMilli()), "waiting 1")
			r.start(settings, in)
			expect.Eventually(r, "the job runs again", func() bool { return attempts.Load() == 2 })

			frozen.open()
			expect.Eventually(r, "the first node has tried to finish", func() bool { return r.logged("no longer holds its task") })
			s := n.in()
			expect.Equal(t, "state and checkpoint", fmt.Sprint(s.State, " ", s.Checkpoint), "running 0")
			replacement.open()
			s = n.waitFor(jobs.StateIdle, 2)
			expect.Equal(t, "attempts", fmt.Sprint(outcomes(s.Activity), s.Recent[1].Number), "[lost succeeded] 1")
			expect.Equal(t, "checkpoint", s.Checkpoint, "2")
			r.waitForNumbers(1, 2)
			expect.Equal(t, "reports", r.exhausted.len(), 0)
			expect.Eventually(r, "nothing is left of the lost attempt", func() bool {
				return n.count("sturdy_batch")+n.count("river_job WHERE state = 'running'") == 0
			})
		})
	}
}

func TestBatchOfALostNodeIsSentAgainWithTheSameID(t *testing.T) {
	r := newRig(t)
	frozen := make(gate)
	defer frozen.open()
	stuck := newShaky(func(jobs.Batch) error { <-frozen; return nil })
	n := r.startFrozen(``, counting(), stuck.output())
	expect.Eventually(r, "it sends", func() bool { return stuck.seen.len() == 1 })
	stuck.mend()
	n.expire()
	r.start(``, counting(), stuck.output())
	expect.Equal(t, "attempts", fmt.Sprint(outcomes(n.waitForOutput(jobs.StateIdle, 4).Activity)), "[lost succeeded succeeded succeeded]")
	expect.Equal(t, "order", stuck.order(), "1123")
	expect.Equal(t, "id", stuck.seen.all()[1].ID, stuck.seen.all()[0].ID)
}

func TestAttemptEndsWhenItsTaskIsTakenFromIt(t *testing.T) {
	r := newRig(t)
	var attempts atomic.Int64
	n := r.start(``, jobs.NewInput("in", never, func(ctx context.Context, emit jobs.Emit[int64]) error {
		if attempts.Add(1) == 1 {
			<-ctx.Done()
		}
		return emit(attempts.Load())
	}))
	n.waitFor(jobs.StateRunning, 0)
	n.exec(`UPDATE sturdy_task SET token = 'other'`)
	r.waitForNumbers(2)
}

func TestCheckpointIsComparedBeforeItIsSwapped(t *testing.T) {
	r := newRig(t)
	changed := make(gate)
	n := r.start(input(`"BackoffSeconds": 0.01`), jobs.NumberInput("in", never, func(ctx context.Context, last int64, emit jobs.Emit[int64]) (int64, error) {
		changed.pass(ctx)
		return last + 1, emit(last + 1)
	}))
	n.waitFor(jobs.StateRunning, 0)
	n.exec(`UPDATE sturdy_flow SET checkpoint = '50' WHERE kind = 'number'`)
	changed.open()
	r.waitForNumbers(51)
}

func TestResultIsNotPublishedIfTheStoreHasLostAPartOfIt(t *testing.T) {
	r := newRig(t)
	lost := make(gate)
	n := r.start(input(`"BatchRecords": 1, "BackoffSeconds": 0.01`), jobs.NewInput("in", never, func(ctx context.Context, emit jobs.Emit[int64]) error {
		err := emit(1)
		lost.pass(ctx)
		return errors.Join(err, emit(2))
	}))
	expect.Eventually(r, "a batch is staged", func() bool { return n.count("sturdy_batch") == 1 })
	n.exec(`DELETE FROM sturdy_batch`)
	lost.open()
	r.waitForNumbers(1, 2)
	expect.ErrorSays(t, errors.New(n.in().LastError), "only 1 of the 2 batches")
}

func TestParkedJobOfALostNodeKeepsItsTimeAndCount(t *testing.T) {
	for name, fault := range map[string]string{
		"the node stopped":             `SELECT 1`,
		"it died before telling River": `UPDATE river_job SET state = 'running'`,
		"River has lost the job":       `DELETE FROM river_job`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.takeover = 2
			settings := input(`"BackoffSeconds": 3`)
			n := r.start(settings, failing(errDown))
			due := n.waitFor(jobs.StateParked, 1).NextRun
			n.stop()
			n.exec(fault)
			s := r.start(settings, failing(nil)).waitFor(jobs.StateIdle, 2)
			expect.Equal(t, "attempts", fmt.Sprint(outcomes(s.Activity), s.Recent[1].Number), "[parked succeeded] 2")
			expect.Equal(t, "early", s.Recent[1].Started.Before(due), false)
		})
	}
}

func TestStoppingLetsAJobFinishOrHandsItBack(t *testing.T) {
	r := newRig(t)
	var attempts atomic.Int64
	in := jobs.NewInput("in", never, func(ctx context.Context, emit jobs.Emit[int64]) error {
		attempt := attempts.Add(1)
		err := emit(attempt)
		if attempt == 1 {
			<-ctx.Done()
		}
		time.Sleep(500 * time.Millisecond)
		return err
	})
	for i, want := range []string{"waiting []", "idle [succeeded]"} {
		n := r.start(input(`"Retry": false`), in)
		expect.Eventually(r, "the job runs", func() bool { return attempts.Load() > int64(i) })
		n.stop()
		s := n.in()
		expect.Equal(t, "after the stop", fmt.Sprint(s.State, " ", outcomes(s.Activity)), want)
		expect.ErrorSays(t, n.Run(t.Context()), "already run")
	}
	r.start(``, in)
	r.waitForNumbers(2)
}

func TestJobWaitsForAStoreThatFails(t *testing.T) {
	r := newRig(t)
	broken := make(gate)
	n := r.start(input(`"BatchRecords": 1, "Retry": false`), jobs.NewInput("in", never, func(ctx context.Context, emit jobs.Emit[int64]) error {
		broken.pass(ctx)
		return emitAll(emit, 1, 2)
	}))
	n.waitFor(jobs.StateRunning, 0)
	n.exec(`ALTER TABLE sturdy_batch RENAME TO gone`)
	broken.open()
	expect.Eventually(r, "it says so", func() bool { return r.logged("level=ERROR", "the store failed; trying again", "sturdy_batch") })
	expect.ErrorSays(t, errors.New(n.status().StoreError), "sturdy_batch")
	n.exec(`ALTER TABLE gone RENAME TO sturdy_batch`)
	expect.Eventually(r, "the status is clear again", func() bool { return n.status().StoreError == "" })
	r.waitForNumbers(1, 2)
	expect.Equal(t, "attempts", fmt.Sprint(outcomes(n.in().Activity)), "[succeeded]")
}
