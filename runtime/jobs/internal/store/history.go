package store

// An Attempt is an entry in the history of a flow. It has the fields of jobs.Attempt.
type Attempt struct {
	Flow                 string
	Started, Ended       Time
	Number               int
	Records              int64
	Outcome, Node, Error string
}

// AttemptsKept is the length of a flow's history.
const AttemptsKept = 30

const (
	attemptColumns = `flow, started, ended, attempt, records, outcome, node, error`
	selectAttempts = `SELECT ` + attemptColumns + ` FROM sturdy_history `
)

func (a *Attempt) fields() []any {
	return []any{&a.Flow, &a.Started, &a.Ended, &a.Number, &a.Records, &a.Outcome, &a.Node, &a.Error}
}

// History returns the last attempts of a flow, oldest first.
func (t *Tx) History(flow string) []Attempt {
	return queryAll(t, (*Attempt).fields, selectAttempts+`WHERE flow = $1 ORDER BY number`, flow)
}

// AddAttempt appends to the history of a flow.
func (t *Tx) AddAttempt(a Attempt) {
	f := t.Flow(a.Flow)
	f.Attempts++
	t.exec(`INSERT INTO sturdy_history (`+attemptColumns+`, number) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`, append(a.fields(), f.Attempts)...)
	if f.Attempts > AttemptsKept {
		t.exec(`DELETE FROM sturdy_history WHERE flow = $1 AND number <= $2`, a.Flow, f.Attempts-AttemptsKept)
	}
}
