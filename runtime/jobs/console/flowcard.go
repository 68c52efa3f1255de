package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// briefCard returns the brief card of an input or an output. It hides position in the card's errors.
func briefCard(kind string, a jobs.Activity, state cardState, times timeFormatter, position string) *card {
	return &card{Of: subjectOf(kind, a.Name), Name: a.Name, cardState: state, Delay: delayOf(a.Delay, times, position)}
}

// describeFlow adds the parts that input and output cards share to a brief card.
func (c *card) describeFlow(a jobs.Activity, times timeFormatter, position string) {
	c.History, c.RejectedUntil = historyOf(a.Recent, times, position), times.format(a.RejectedUntil)
	c.Version = fmt.Sprint(a.State, " ", a.LastSuccess.UnixMilli(), " ", a.LastErrorAt.UnixMilli())
	if a.LastError != "" {
		c.LastError = &failure{times.format(a.LastErrorAt), withoutPosition(a.LastError, position), c.Severity < warning}
	}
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

// positionOf returns the input's paging position, if it has one.
func positionOf(in jobs.InputStatus) string {
	if in.CheckpointKind != "position" {
		return ""
	}
	return in.Checkpoint
}

// briefInputCards returns a brief card for each input, in the same order.
func briefInputCards(inputs []jobs.InputStatus, times timeFormatter) []*card {
	cards, othersWork := make([]*card, len(inputs)), anyInputWorks(inputs, times.now)
	for i, in := range inputs {
		cards[i] = briefCard(inputKind, in.Activity, inputState(in, times.now, othersWork), times, positionOf(in))
	}
	return cards
}

// describeInput completes an input's brief card.
func (c *card) describeInput(in jobs.InputStatus, times timeFormatter) {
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
	}
	if checkpoint.At != nil || !in.LastSuccess.IsZero() {
		lag.Text = approximate(in.Lag.Round(time.Second))
	}

	c.describeFlow(in.Activity, times, positionOf(in))
	next := timeFact("Next run", times.format(in.NextRun), "None planned")
	switch {
	case in.Parked > 0:
		next.Label, c.Button = "Next retry", &button{Do: doRun, Label: "Run now"}
	case in.Running+in.Waiting == 0:
		c.Button = &button{Do: doRun, Label: "Run now"}
	case in.NextRun.Before(times.now):
		next = fact{Label: next.Label, Text: "After this one"}
	}
	if in.Keys != nil {
		states, total := countKeys(in)
		all := stateFilter{Label: "All keys", count: total, Link: pageLocation{page: keysPage, input: in.Name}.link()}
		c.Keys = append([]stateFilter{all}, slices.DeleteFunc(states, func(f stateFilter) bool { return f.count == 0 })...)
		checkpoint.Label, lag.Label = "Earliest checkpoint", "Longest lag"
	}
	c.Facts = []fact{next, attemptFact(in.Activity), checkpoint, lag,
		timeFact("Last success", times.format(in.LastSuccess), "None yet"), {Label: "Schedule", Text: scheduleOf(in.Schedule)}}
	if in.Keys != nil || in.Late+in.Changed > 0 {
		c.SecondReads = plural(in.Late, "late record", "late records") + " and " + plural(in.Changed, "changed record", "changed records")
	}
}

func scheduleOf(schedule string) string {
	if every, err := time.ParseDuration(schedule); err == nil {
		return "Every " + millisOf(every).String()
	}
	return schedule
}

func outputCard(out jobs.OutputStatus, times timeFormatter) *card {
	c := briefCard(outputKind, out.Activity, flowState(out.Activity, times.now, false), times, "")
	c.describeFlow(out.Activity, times, "")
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
