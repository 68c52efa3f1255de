package store

// A Flow is the stored state of an input or an output.
type Flow struct {
	ID string
	// LastSuccess is when the last successful attempt began.
	LastSuccess, LastErrorAt Time
	LastError                string

	// The remaining fields are for inputs. Kind is the kind of checkpoint.
	Kind, Checkpoint, Schedule string
	// Start is the first checkpoint. Origin is what Start was when the input was first registered.
	Start, Origin string
	NextRun       Time
	// The time range of the current run ends at Target, and has tasks up to Planned.
	Planned, Target Time
	// GaveUpAt is when a task was given up. It is 0 again once a later run has made up for that.
	GaveUpAt Time
}

const flowColumns = `succeeded, last_error_at, last_error, kind, checkpoint, schedule, start, origin,
	next_run, planned, target, exhausted`

func (f *Flow) fields() []any {
	return []any{&f.ID, &f.LastSuccess, &f.LastErrorAt, &f.LastError, &f.Kind, &f.Checkpoint, &f.Schedule,
		&f.Start, &f.Origin, &f.NextRun, &f.Planned, &f.Target, &f.GaveUpAt}
}

// Flow returns the state of a flow. For a flow that was never saved, only the ID is set.
func (t *Tx) Flow(id string) *Flow {
	f := &Flow{ID: id}
	t.queryRow(f.fields(), `SELECT flow, `+flowColumns+` FROM sturdy_flow WHERE flow = $1`, id)
	return f
}

// SaveFlow inserts or replaces the state of a flow.
func (t *Tx) SaveFlow(f *Flow) {
	const values = `$2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13`
	if t.exec(`UPDATE sturdy_flow SET (`+flowColumns+`) = (`+values+`) WHERE flow = $1`, f.fields()...) == 0 {
		t.exec(`INSERT INTO sturdy_flow (flow, `+flowColumns+`) VALUES ($1, `+values+`)`, f.fields()...)
	}
}

// DueInputs returns the IDs of the inputs whose next run is due. It leaves out an input that has
// an unfinished task, unless the input is of the kind whose runs may overlap.
func (t *Tx) DueInputs(overlappingKind string) []string {
	return queryAll(t, oneColumn[string], `SELECT flow FROM sturdy_flow f WHERE next_run BETWEEN 1 AND $1
		AND (kind = $2 OR NOT EXISTS (SELECT 1 FROM sturdy_task WHERE flow = f.flow AND `+isUnfinished+`))`,
		t.Now, overlappingKind)
}

// A FlowCount is a number of rows that belong to one flow.
type FlowCount struct {
	Flow  string
	Count int
}

func (c *FlowCount) fields() []any { return []any{&c.Flow, &c.Count} }
