package jobs

import (
	"time"

	"github.com/sturdy/sturdy/runtime/internal/redact"
)

// An Attempt is one try at collecting, or at sending a batch, that has ended.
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
	// Succeeded means that its result was published, or its batch sent.
	Succeeded Outcome = "succeeded"
	// Parked means that it failed, and a retry was to follow.
	Parked Outcome = "parked"
	// GaveUp means that it failed, and was the last.
	GaveUp Outcome = "gave up"
	// Lost means that its node went silent, and the job was taken over.
	Lost Outcome = "lost"
)

const attemptsKept = 30

// record adds an attempt to the history of its flow.
func (t *tx) record(f *flow, k task, outcome Outcome, records int64, cause string) {
	var number int64
	if outcome == Succeeded {
		t.row(`UPDATE sturdy_flow SET attempts = attempts + 1, succeeded = $2 WHERE flow = $1 RETURNING attempts`, f.id, k.started).into(&number)
	} else {
		t.row(`UPDATE sturdy_flow SET attempts = attempts + 1, last_error = $2, last_error_at = $3 WHERE flow = $1 RETURNING attempts`, f.id, cause, t.now).into(&number)
	}
	t.exec(`INSERT INTO sturdy_history (flow, number, started, ended, outcome, attempt, records, node, error) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		f.id, number, k.started, t.now, outcome, k.failures+1, records, k.node, cause)
	t.exec(`DELETE FROM sturdy_history WHERE flow = $1 AND number <= $2`, f.id, number-attemptsKept)
}

func (t *tx) history(f *flow) (attempts []Attempt) {
	for r := range t.rows(`SELECT started, ended, outcome, attempt, records, node, error FROM sturdy_history WHERE flow = $1 ORDER BY number`, f.id) {
		var a Attempt
		var started, ended stamp
		r.into(&started, &ended, &a.Outcome, &a.Number, &a.Records, &a.Node, &a.Error)
		a.Started, a.Ended = started.time(), ended.time()
		attempts = append(attempts, a)
	}
	return attempts
}

// errorText returns a message that is short enough to keep, and fit to log and show.
func errorText(err error) string {
	const longest = 4000
	text := err.Error()
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return redact.Text(storable(text))
}
