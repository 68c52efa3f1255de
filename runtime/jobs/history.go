package jobs

import (
	"time"

	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// An Attempt is one finished try at collecting records or at sending a batch.
type Attempt struct {
	Started, Ended time.Time
	Outcome        Outcome
	// Number is 1 for a job's first attempt, and one more after each failure.
	Number int
	// Records is how many were published or sent.
	Records int64
	Node    string
	Error   string
}

// An Outcome is how an attempt ended.
type Outcome string

// The outcomes.
const (
	// Succeeded means that the result was published, or the batch was sent.
	Succeeded Outcome = "succeeded"
	// Parked means that the attempt failed, and a retry was scheduled.
	Parked Outcome = "parked"
	// GaveUp means that the attempt failed, and no retry follows.
	GaveUp Outcome = "gave up"
	// Lost means that the node stopped sending heartbeats, and the job was taken over.
	Lost Outcome = "lost"
)

// recordAttempt adds the task's latest attempt, which ends now, to the history of its flow.
func recordAttempt(t *store.Tx, task store.Task, outcome Outcome, records int64, cause string) {
	t.AddAttempt(task.Flow, outcome == Succeeded, store.Attempt{
		Started: task.Started, Ended: t.Now, Outcome: string(outcome), Number: task.Failures + 1,
		Records: records, Node: task.Node, Error: cause,
	})
}

// errorText returns an error's message, shortened and without credentials, to store, log and show.
func errorText(err error) string {
	const maxBytes = 4000
	text := err.Error()
	if len(text) > maxBytes {
		text = text[:maxBytes] + "…"
	}
	return redact.Text(store.ValidText(text))
}
