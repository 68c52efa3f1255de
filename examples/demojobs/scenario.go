package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/examples/logsim"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// scenarioTimeout limits the whole scenario. Each step waits for a condition and not for a fixed
// time, so that a slow machine shows every step too.
const scenarioTimeout = 2 * time.Minute

// status is the status of the connector's one input and two outputs.
type status struct {
	logs          jobs.InputStatus
	files, splunk jobs.OutputStatus
}

// reached reports whether all logs from before a time have been collected and written to files.
func (s status) reached(t time.Time) bool {
	checkpoint, err := time.Parse(time.RFC3339, s.logs.Checkpoint)
	return err == nil && !checkpoint.Before(t) && s.files.Pending.Batches == 0
}

// deliveredTo is like reached, but also requires that Splunk has the logs.
func (s status) deliveredTo(t time.Time) bool {
	return s.reached(t) && s.splunk.Pending.Batches+s.splunk.Failed.Batches == 0
}

func (d *demo) runScenario(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, scenarioTimeout, fmt.Errorf("the demo is stuck after %v", scenarioTimeout))
	defer cancel()
	for _, step := range []func(context.Context) error{d.readHistory, d.sourceOutage, d.splunkOutage, d.compare} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) readHistory(ctx context.Context) error {
	d.printEvent("source", "holds %v of history, which is read in jobs of 2s each", history)
	return d.await(ctx, func(s status) bool { return s.deliveredTo(d.service.Start.Add(history - time.Second)) })
}

func (d *demo) sourceOutage(ctx context.Context) error {
	d.sourceDown.Store(true)
	d.printEvent("source", "goes down: its gateway returns 502")
	if err := d.await(ctx, func(s status) bool { return s.logs.Attempt > 3 }); err != nil {
		return err
	}
	d.sourceDown.Store(false)
	d.printEvent("source", "is back")
	back := time.Now()
	return d.await(ctx, func(s status) bool { return s.deliveredTo(back.Add(-time.Second)) && s.logs.Attempt <= 1 })
}

func (d *demo) splunkOutage(ctx context.Context) error {
	d.splunkDown.Store(true)
	d.printEvent("splunk", "is busy: it returns 503")
	if err := d.await(ctx, func(s status) bool { return s.splunk.Failed.Batches > 0 && s.files.Pending.Batches == 0 }); err != nil {
		return err
	}
	d.splunkDown.Store(false)
	d.printEvent("splunk", "is back")
	// Wait until nothing is pending, so that no further batch can fail after the resend.
	if err := d.await(ctx, func(s status) bool { return s.splunk.Pending.Batches == 0 }); err != nil {
		return err
	}
	batches, err := d.node.ResendAll(ctx, "splunk")
	if err == nil {
		d.printEvent("operator", "sends again what was given up (batches: %d)", batches)
	}
	return err
}

func (d *demo) compare(ctx context.Context) error {
	end := time.Now().Add(-time.Second).Truncate(time.Second)
	if err := d.await(ctx, func(s status) bool { return s.deliveredTo(end) }); err != nil {
		return err
	}
	c, err := logsim.Compare(d.service, end, d.splunk.Events(), d.outputDir)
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

// await polls the connector's status until a condition holds, and then prints the status.
func (d *demo) await(ctx context.Context, holds func(status) bool) error {
	for {
		all, err := d.node.Status(ctx)
		if err != nil {
			return err
		}
		if s := (status{all.Inputs[0], all.Outputs[0], all.Outputs[1]}); holds(s) {
			d.printEvent("status", "logs %s, %.1fs behind | files %s, %d records pending | splunk %s, %d pending, %d given up",
				s.logs.State, s.logs.Lag.Seconds(), s.files.State, s.files.Pending.Records, s.splunk.State, s.splunk.Pending.Records,
				s.splunk.Failed.Records)
			return nil
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// repeatOutages takes Splunk and the source down in turn until ctx ends, so that the console has
// parked jobs and failed batches to show.
func (d *demo) repeatOutages(ctx context.Context) {
	sleep := func(d time.Duration) {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	outage := func(down *atomic.Bool, length time.Duration) {
		down.Store(true)
		sleep(length)
		down.Store(false)
		sleep(15 * time.Second)
	}
	for ctx.Err() == nil {
		outage(&d.splunkDown, 8*time.Second)
		outage(&d.sourceDown, 22*time.Second)
	}
}
