package main

import (
	"context"
	"fmt"
	"time"

	"github.com/sturdy/sturdy/examples/logsim"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// patience bounds the story. Its steps wait for what they show and not for the clock, so
// that a slow machine shows all of it too.
const patience = 2 * time.Minute

// A view is the connector's status, by the names of its parts.
type view struct {
	logs          jobs.InputStatus
	files, splunk jobs.OutputStatus
}

// reached reports whether all that was logged before a time has been collected and filed.
func (v view) reached(t time.Time) bool {
	checkpoint, err := time.Parse(time.RFC3339, v.logs.Checkpoint)
	return err == nil && !checkpoint.Before(t) && v.files.Pending.Batches == 0
}

// deliveredTo reports whether Splunk has it too.
func (v view) deliveredTo(t time.Time) bool {
	return v.reached(t) && v.splunk.Pending.Batches+v.splunk.Failed.Batches == 0
}

func (d *demo) play(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the demo is stuck after %v", patience))
	defer cancel()
	for _, scene := range []func(context.Context) error{d.readHistory, d.sourceOutage, d.splunkOutage, d.compare} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) readHistory(ctx context.Context) error {
	d.say("source", "holds %v of history, which is read in jobs of 2s each", history)
	return d.await(ctx, func(v view) bool { return v.deliveredTo(d.service.Start.Add(history - time.Second)) })
}

func (d *demo) sourceOutage(ctx context.Context) error {
	d.sourceDown.Store(true)
	d.say("source", "goes down: its gateway answers 502")
	if err := d.await(ctx, func(v view) bool { return v.logs.Attempt > 3 }); err != nil {
		return err
	}
	d.sourceDown.Store(false)
	d.say("source", "is back")
	back := time.Now()
	return d.await(ctx, func(v view) bool { return v.deliveredTo(back.Add(-time.Second)) && v.logs.Attempt <= 1 })
}

func (d *demo) splunkOutage(ctx context.Context) error {
	d.splunkDown.Store(true)
	d.say("splunk", "is busy: it answers 503")
	if err := d.await(ctx, func(v view) bool { return v.splunk.Failed.Batches > 0 && v.files.Pending.Batches == 0 }); err != nil {
		return err
	}
	d.splunkDown.Store(false)
	d.say("splunk", "is back")
	// Once the line has emptied, no attempt is left that could still give a batch up.
	if err := d.await(ctx, func(v view) bool { return v.splunk.Pending.Batches == 0 }); err != nil {
		return err
	}
	batches, err := d.connector.ResendAll(ctx, "splunk")
	if err == nil {
		d.say("operator", "sends again what was given up (batches: %d)", batches)
	}
	return err
}

func (d *demo) compare(ctx context.Context) error {
	end := time.Now().Add(-time.Second).Truncate(time.Second)
	if err := d.await(ctx, func(v view) bool { return v.deliveredTo(end) }); err != nil {
		return err
	}
	c, err := logsim.Compare(d.service, end, d.splunk.Events(), d.folder)
	if err != nil {
		return err
	}
	d.print(fmt.Sprintf("\nThe source holds %d logs up to %s: %d lost, %d from unfinished attempts, %d sent twice.\n",
		c.Records, end.UTC().Format(time.TimeOnly), c.Lost, c.Partial, c.Duplicates))
	if err = c.Err(); err == nil {
		d.print("Every log reached both outputs.\n")
	}
	return err
}

// await tells the connector's status once something holds for it.
func (d *demo) await(ctx context.Context, holds func(view) bool) error {
	for {
		s, err := d.connector.Status(ctx)
		if err != nil {
			return err
		}
		if v := (view{s.Inputs[0], s.Outputs[0], s.Outputs[1]}); holds(v) {
			d.say("status", "logs %s, %.1fs behind | files %s, %d records pending | splunk %s, %d pending, %d given up",
				v.logs.State, v.logs.Lag.Seconds(), v.files.State, v.files.Pending.Records, v.splunk.State, v.splunk.Pending.Records, v.splunk.Failed.Records)
			return nil
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
