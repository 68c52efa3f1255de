package console

import (
	"fmt"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// flowCard builds the parts that input and output cards share. It hides position in their errors.
func flowCard(kind string, a jobs.Activity, times timeFormatter, position string) *card {
	c := &card{Of: subjectOf(kind, a.Name), Name: a.Name, History: historyOf(a.Recent, times, position)}
	c.Delay, c.RejectedUntil = delayOf(a.Delay, times, position), times.format(a.RejectedUntil)
	c.Version = fmt.Sprint(a.State, " ", a.LastSuccess.UnixMilli(), " ", a.LastErrorAt.UnixMilli())
	switch {
	case isOverdue(a, times.now):
		c.cardState = cardState{failed, "Overdue",
			"Its time has passed and no node has taken it up. Check that the connector is running.", "is overdue"}
	case a.State == jobs.StateParked:
		c.cardState = cardState{warning, "Parked", "An attempt failed. It waits, and will try again by itself.", "is parked"}
	case a.State == jobs.StateFailed:
		c.cardState = cardState{Severity: failed, State: "Gave up"}
	case a.Delay != nil && a.Delay.Failing:
		c.cardState = cardState{warning, "Failing", "A request failed. It is retried before the attempt counts as failed.", "is failing"}
	case a.Delay != nil:
		c.cardState = cardState{warning, "Slow", "The attempt is held up, but has not failed yet.", "is slow"}
	case a.State != jobs.StateIdle && a.Attempt > 1:
		c.cardState = cardState{warning, "Retrying", "An attempt failed, and it is trying again now.", "is retrying"}
	case a.State == jobs.StateRunning:
		c.cardState = cardState{Severity: busy, State: "Running"}
	case a.State == jobs.StateWaiting:
		c.cardState = cardState{Severity: busy, State: "Waiting", Meaning: "It is due, and waits for a node to take it up."}
	default:
		c.cardState = cardState{Severity: healthy, State: "Idle"}
	}
	if a.LastError != "" {
		c.LastError = &failure{times.format(a.LastErrorAt), withoutPosition(a.LastError, position), c.Severity < warning}
	}
	return c
}

func delayOf(d *jobs.Delay, times timeFormatter, position string) *delay {
	if d == nil {
		return nil
	}
	cause := withoutPosition(d.Cause, position)
	switch {
	case !d.RetryAt.IsZero():
		return &delay{cause, "next try", times.format(d.RetryAt)}
	case !d.TimeoutAt.IsZero():
		return &delay{cause, "next try after it times out", times.format(d.TimeoutAt)}
	}
	return &delay{Cause: cause, Next: "trying again now"}
}

// isOverdue reports whether work has been due for over a minute with nothing running, which suggests
// that no node is up. It allows for a long run that has just ended and delayed the next.
func isOverdue(a jobs.Activity, now time.Time) bool {
	late := now.Add(-time.Minute)
	justEnded := len(a.Recent) > 0 && a.Recent[len(a.Recent)-1].Ended.After(late)
	due := a.NextRun
	if a.Waiting > 0 {
		due = a.WaitingSince
	}
	return a.Running == 0 && !due.IsZero() && due.Before(late) && !justEnded
}

func attemptFact(a jobs.Activity) fact {
	f := fact{Label: "Attempt", Text: "None under way"}
	if a.Attempt > 0 {
		// A parked job still gets its attempt if the limit was lowered in the meantime.
		f.Text = withCommas(a.Attempt) + " of " + withCommas(max(a.MaxAttempts, a.Attempt))
	}
	if a.Running+a.Parked+a.Waiting > 1 {
		f.Note = fmt.Sprintf("Jobs: %d running, %d parked, %d waiting", a.Running, a.Parked, a.Waiting)
	}
	return f
}

func inputCard(in jobs.InputStatus, times timeFormatter) *card {
	var position string
	checkpoint, lag := fact{Label: "Checkpoint", Text: "Keeps none"}, fact{Label: "Lag", Text: "Not known yet"}
	switch in.CheckpointKind {
	case "time":
		reached, _ := time.Parse(time.RFC3339, in.Checkpoint) // an error gives the zero time
		checkpoint = timeFact(checkpoint.Label, times.format(reached), "Cannot be read")
	case "number":
		checkpoint.Text = in.Checkpoint
	case "position":
		// A position may hold a source's link or cursor, so it is not shown.
		if checkpoint.Text = "None yet"; in.Checkpoint != "" {
			checkpoint.Text, checkpoint.Note = "A paging position", "Not shown"
		}
		position = in.Checkpoint
	}
	if checkpoint.At != nil || !in.LastSuccess.IsZero() {
		lag.Text = approximate(in.Lag.Round(time.Second))
	}

	c := flowCard(inputKind, in.Activity, times, position)
	if c.Severity == failed && c.phrase == "" {
		c.Meaning, c.phrase = "A run failed and was given up. The next run tries again.", "gave up"
		if in.Attempt > 0 {
			c.Meaning = "An earlier run was given up. The attempt shown below belongs to another run, which is not over yet."
		}
	}
	next := timeFact("Next run", times.format(in.NextRun), "None planned")
	switch {
	case in.Parked > 0:
		next.Label, c.Button = "Next retry", &button{Do: doRun, Label: "Run now"}
	case in.Running+in.Waiting == 0:
		c.Button = &button{Do: doRun, Label: "Run now"}
	case in.NextRun.Before(times.now):
		next = fact{Label: next.Label, Text: "After this one"}
	}
	c.Facts = []fact{next, attemptFact(in.Activity), checkpoint, lag,
		timeFact("Last success", times.format(in.LastSuccess), "None yet"), {Label: "Schedule", Text: scheduleOf(in.Schedule)}}
	return c
}

func scheduleOf(schedule string) string {
	if every, err := time.ParseDuration(schedule); err == nil {
		return "Every " + millisOf(every).String()
	}
	return schedule
}

func outputCard(out jobs.OutputStatus, times timeFormatter) *card {
	c := flowCard(outputKind, out.Activity, times, "")
	if c.Severity == failed && c.phrase == "" {
		c.Meaning = "Batches that it could not send are kept. They wait for you to send them again."
		c.phrase = "gave up " + batches(out.Failed.Batches)
	}
	c.markGrowingBacklog(out)
	c.Version += fmt.Sprint(" ", out.Failed.Batches)
	c.HasBatches = out.Failed.Batches > 0
	if out.Parked > 0 {
		c.Button = &button{Do: doSend, Label: "Send now"}
	}
	lag := fact{Label: "Lag", Text: "None"}
	if out.Failed.Batches > 0 {
		lag.Text, lag.Note = approximate(max(out.Lag, times.now.Sub(out.FailedSince)).Round(time.Second)), "Or more, as batches were given up"
	} else if out.Pending.Batches > 0 {
		lag.Text = approximate(out.Lag.Round(time.Second))
	}
	next := timeFact("Next retry", times.format(out.NextRun), "None due")
	if c.Delay != nil {
		next = timeFact(next.Label, c.Delay.At, "Under way")
	}
	c.Facts = []fact{
		amountFact("Given up", out.Failed), amountFact("Waiting to be sent", out.Pending),
		next, attemptFact(out.Activity),
		lag, timeFact("Last success", times.format(out.LastSuccess), "None yet"),
	}
	return c
}

func amountFact(label string, a jobs.Amount) fact {
	if a.Batches == 0 {
		return fact{Label: label, Text: "Nothing"}
	}
	return fact{Label: label, Text: batches(a.Batches), Note: records(a.Records)}
}
