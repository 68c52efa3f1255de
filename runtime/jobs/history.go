package jobs

import (
	"context"
	"slices"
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
	// Narrowed means that a read of several keys failed although the source works, and that the keys
	// are read again in smaller groups to find those at fault.
	Narrowed Outcome = "narrowed"
	// Lost means that the node stopped sending heartbeats, and the job was taken over.
	Lost Outcome = "lost"
)

// recordAttempt adds the task's latest attempt, which ends now, to the history of its flow.
func recordAttempt(t *store.Tx, task store.Task, outcome Outcome, records int64, cause string) {
	state := t.Flow(task.Flow)
	if state.LastEnded, state.RejectedUntil = t.Now, 0; outcome == Succeeded {
		state.LastSuccess, state.Crashes = task.Started, 0
	} else {
		state.LastError, state.LastErrorAt = cause, t.Now
	}
	t.AddAttempt(task.Flow, store.Attempt{
		Started: task.Started, Ended: t.Now, Outcome: string(outcome), Number: task.Failures + 1,
		Records: records, Node: task.Node, Error: cause,
	})
}

// InputAttempts returns an input's last 30 attempts, oldest first.
func (n *Node) InputAttempts(ctx context.Context, input string) ([]Attempt, error) {
	return n.attempts(ctx, "input", input)
}

// OutputAttempts returns an output's last 30 attempts, oldest first.
func (n *Node) OutputAttempts(ctx context.Context, output string) ([]Attempt, error) {
	return n.attempts(ctx, "output", output)
}

func (n *Node) attempts(ctx context.Context, role, name string) (recent []Attempt, err error) {
	err = withWorker(n, role, name, func(w worker) error {
		return n.store.View(ctx, func(t *store.Tx) { recent = w.base().history(t) })
	})
	return recent, err
}

func (f *flow) history(t *store.Tx) (recent []Attempt) {
	recent = slices.Grow(recent, int(min(t.Flow(f.id).Attempts, store.AttemptsKept)))
	for h := range t.History(f.id) {
		recent = append(recent, Attempt{h.Started.UTC(), h.Ended.UTC(), Outcome(h.Outcome), h.Number, h.Records, h.Node, h.Error})
	}
	return recent
}

// errorText returns an error's message, shortened and without credentials, to store, log and show.
func (n *Node) errorText(err error) string {
	const maxBytes = 4000
	text := err.Error()
	if hide := n.connector.HideSecrets; hide != nil {
		text = hide(text) // before the cut, which could leave a part of a secret
	}
	if len(text) > maxBytes {
		text = text[:maxBytes] + "…"
	}
	return redact.Text(store.ValidText(text))
}
