package console

import (
	"fmt"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// flowCard has what inputs and outputs show alike. position is kept out of its errors.
func flowCard(kind string, a jobs.Activity, c clock, position string) *card {
	k := &card{Of: subjectOf(kind, a.Name), Name: a.Name, History: historyOf(a.Recent, c, position)}
	switch {
	case isOverdue(a, c.now):
		k.condition = condition{failed, "Overdue", "Its time has passed and no node has taken it up. Check that the connector is running.", "is overdue"}
	case a.State == jobs.StateParked:
		k.condition = condition{troubled, "Parked", "An attempt failed. It waits, and will try again by itself.", "is parked"}
	case a.State == jobs.StateFailed:
		k.condition = condition{Level: failed, State: "Gave up"}
	case a.State != jobs.StateIdle && a.Attempt > 1:
		k.condition = condition{troubled, "Retrying", "An attempt failed, and it is trying again now.", "is retrying"}
	case a.State == jobs.StateRunning:
		k.condition = condition{Level: busy, State: "Running"}
	case a.State == jobs.StateWaiting:
		k.condition = condition{Level: busy, State: "Waiting", Meaning: "It is due, and waits for a node to take it up."}
	default:
		k.condition = condition{Level: fine, State: "Idle"}
	}
	if a.LastError != "" {
		k.LastError = &failure{c.at(a.LastErrorAt), withoutPosition(a.LastError, position), k.Level < troubled}
	}
	return k
}

// isOverdue tells a connector that has stopped from one that has nothing to do. A run
// that has only just ended may have kept the next one waiting.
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
		// A job that was parked gets its attempt, even if fewer are allowed by then.
		f.Text = grouped(a.Attempt) + " of " + grouped(max(a.MaxAttempts, a.Attempt))
	}
	if a.Running+a.Parked+a.Waiting > 1 {
		f.Note = fmt.Sprintf("Jobs: %d running, %d parked, %d waiting", a.Running, a.Parked, a.Waiting)
	}
	return f
}

func inputCard(in jobs.InputStatus, c clock) *card {
	var position string
	checkpoint, lag := fact{Label: "Checkpoint", Text: "Keeps none"}, fact{Label: "Lag", Text: "Not known yet"}
	switch in.CheckpointKind {
	case "time":
		reached, _ := time.Parse(time.RFC3339, in.Checkpoint) // the zero time is worded below
		checkpoint = when(checkpoint.Label, c.at(reached), "Cannot be read")
	case "number":
		checkpoint.Text = in.Checkpoint
	case "position":
		// It may hold a source's link or cursor.
		if checkpoint.Text = "None yet"; in.Checkpoint != "" {
			checkpoint.Text, checkpoint.Note = "A paging position", "Not shown"
		}
		position = in.Checkpoint
	}
	if checkpoint.At != nil || !in.LastSuccess.IsZero() {
		lag.Text = rough(in.Lag.Round(time.Second))
	}

	k := flowCard(inputKind, in.Activity, c, position)
	if k.Level == failed && k.clause == "" {
		k.Meaning, k.clause = "A run failed and has no retries left. The next run tries again.", "gave up"
	}
	next := when("Next run", c.at(in.NextRun), "None planned")
	switch {
	case in.Parked > 0:
		next.Label, k.Button = "Next retry", &button{Do: doRun, Label: "Run now"}
	case in.Running+in.Waiting == 0:
		k.Button = &button{Do: doRun, Label: "Run now"}
	case in.NextRun.Before(c.now):
		next = fact{Label: next.Label, Text: "After this one"}
	}
	k.Facts = []fact{next, attemptFact(in.Activity), checkpoint, lag, when("Last success", c.at(in.LastSuccess), "None yet"), {Label: "Schedule", Text: scheduleOf(in.Schedule)}}
	return k
}

func scheduleOf(schedule string) string {
	if every, err := time.ParseDuration(schedule); err == nil {
		return "Every " + millisOf(every).String()
	}
	return schedule
}

func outputCard(out jobs.OutputStatus, c clock) *card {
	k := flowCard(outputKind, out.Activity, c, "")
	if k.Level == failed && k.clause == "" {
		k.Meaning = "Batches that it could not send are kept. They wait for you to send them again."
		k.clause = "gave up " + batches(out.Failed.Batches)
	}
	k.HasBatches = out.Failed.Batches > 0
	if out.Parked > 0 {
		k.Button = &button{Do: doSend, Label: "Send now"}
	}
	lag := fact{Label: "Lag", Text: "None"}
	if out.Pending.Batches > 0 {
		lag.Text = rough(out.Lag.Round(time.Second))
	}
	k.Facts = []fact{
		amountFact("Given up", out.Failed), amountFact("Waiting to be sent", out.Pending),
		when("Next retry", c.at(out.NextRun), "None due"), attemptFact(out.Activity),
		lag, when("Last success", c.at(out.LastSuccess), "None yet"),
	}
	return k
}

func amountFact(label string, a jobs.Amount) fact {
	if a.Batches == 0 {
		return fact{Label: label, Text: "Nothing"}
	}
	return fact{Label: label, Text: batches(a.Batches), Note: records(a.Records)}
}
