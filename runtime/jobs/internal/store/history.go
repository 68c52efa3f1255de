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

// AddAttempt appends to the history of a flow, and sets the flow's last success or last error.
func (t *Tx) AddAttempt(flow string, succeeded bool, a Attempt) {
	set, args := `last_error = $2, last_error_at = $3`, []any{flow, a.Error, a.Ended}
	if succeeded {
		set, args = `succeeded = $2`, []any{flow, a.Started}
	}
	var number int64
	t.queryRow([]any{&number}, `UPDATE sturdy_flow SET attempts = attempts + 1, `+set+` WHERE flow = $1 RETURNING attempts`, args...)
	t.exec(`INSERT INTO sturdy_history (`+attemptColumns+`, flow, number) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		append(a.fields(), flow, number)...)
	t.exec(`DELETE FROM sturdy_history WHERE flow = $1 AND number <= $2`, flow, number-attemptsKept)
}
