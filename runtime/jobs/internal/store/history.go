package store

import "iter"

// An Attempt is an entry in the history of a flow. It has the fields of jobs.Attempt.
type Attempt struct {
	Started, Ended       Time
	Number               int
	Records              int64
	Outcome, Node, Error string
}

// AttemptsKept is the length of a flow's history.
const AttemptsKept = 30

const attemptColumns = `started, ended, attempt, records, outcome, node, error`

func (a *Attempt) fields() []any {
	return []any{&a.Started, &a.Ended, &a.Number, &a.Records, &a.Outcome, &a.Node, &a.Error}
}

// History yields the last attempts of a flow, oldest first. The loop must not use the transaction.
func (t *Tx) History(flow string) iter.Seq[Attempt] {
	return query(t, (*Attempt).fields, `SELECT `+attemptColumns+` FROM sturdy_history WHERE flow = $1 ORDER BY number`, flow)
}

// AddAttempt appends to the history of a flow.
func (t *Tx) AddAttempt(flow string, a Attempt) {
	f := t.Flow(flow)
	f.Attempts++
	t.exec(`INSERT INTO sturdy_history (`+attemptColumns+`, flow, number) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`, append(a.fields(), flow, f.Attempts)...)
	if f.Attempts > AttemptsKept {
		t.exec(`DELETE FROM sturdy_history WHERE flow = $1 AND number <= $2`, flow, f.Attempts-AttemptsKept)
	}
}
