package store

// An Attempt is an entry in the history of a flow. It has the fields of jobs.Attempt.
type Attempt struct {
	Started, Ended       Time
	Number               int
	Records              int64
	Outcome, Node, Error string
}

const (
	attemptColumns = `started, ended, attempt, records, outcome, node, error`
	attemptsKept   = 30
)

func (a *Attempt) fields() []any {
	return []any{&a.Started, &a.Ended, &a.Number, &a.Records, &a.Outcome, &a.Node, &a.Error}
}

// History returns the last 30 attempts of a flow, oldest first.
func (t *Tx) History(flow string) []Attempt {
	return queryAll(t, (*Attempt).fields, `SELECT `+attemptColumns+` FROM sturdy_history WHERE flow = $1 ORDER BY number`, flow)
}

// AddAttempt appends to the history of a flow, and counts the attempt in f, which the caller saves.
func (t *Tx) AddAttempt(f *Flow, a Attempt) {
	f.Attempts++
	t.exec(`INSERT INTO sturdy_history (`+attemptColumns+`, flow, number) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		append(a.fields(), f.ID, f.Attempts)...)
	t.exec(`DELETE FROM sturdy_history WHERE flow = $1 AND number <= $2`, f.ID, f.Attempts-attemptsKept)
}
