package store

// A Flow is the stored state of an input or an output.
type Flow struct {
	ID string
	// Attempts numbers the entries of the history.
	Attempts int64
	// LastSuccess is when the last successful attempt began, and LastEnded when any last ended.
	LastSuccess, LastEnded, LastErrorAt Time
	LastError                           string
	// RejectedUntil is set if the last attempt failed for rejected credentials.
	RejectedUntil Time

	// The remaining fields are for inputs. Kind is the kind of checkpoint. An input with a time
	// checkpoint keeps it in its groups instead.
	Kind, Checkpoint, Schedule string
	// Start is the first checkpoint. Origin is what Start was when the input was first registered.
	Start, Origin string
	// Wake is when to look for work between runs. No task starts before Hold.
	NextRun, Wake, Hold Time
	// Target is the time up to which the latest run reads.
	Target Time
	// GaveUpAt is when a task without a group was given up. It is 0 again after such a task succeeds.
	GaveUpAt Time
	// Crashes counts the tasks that were given up for crashing, since the last success.
	Crashes int
	// Runs lists when the latest runs started, and KeyDigest identifies the latest list of keys.
	Runs, KeyDigest string
	// Late and Changed count the records that rechecks have delivered.
	Late, Changed int64
}

var flows = newTable("sturdy_flow", `flow, attempts, succeeded, ended, last_error_at, last_error, rejected_until, kind, checkpoint,
	schedule, start, origin, next_run, wake, hold, target, exhausted, crashes, runs, key_digest, late, changed`)

func (f *Flow) fields() []any {
	return []any{&f.ID, &f.Attempts, &f.LastSuccess, &f.LastEnded, &f.LastErrorAt, &f.LastError, &f.RejectedUntil, &f.Kind, &f.Checkpoint,
		&f.Schedule, &f.Start, &f.Origin, &f.NextRun, &f.Wake, &f.Hold, &f.Target, &f.GaveUpAt, &f.Crashes, &f.Runs, &f.KeyDigest,
		&f.Late, &f.Changed}
}

// A loadedFlow is a flow that a transaction has read. stored is zero if the flow has no row.
type loadedFlow struct{ stored, current Flow }

// Flow returns the state of a flow, as the same pointer throughout the transaction. An update saves
// what was changed through it. For a flow that was never saved, only the ID is set.
func (t *Tx) Flow(id string) *Flow {
	loaded := t.flows[id]
	if loaded == nil {
		loaded = &loadedFlow{}
		t.queryRow(loaded.stored.fields(), flows.selectWhere+`flow = $1`, id)
		loaded.current, t.flows[id] = loaded.stored, loaded
		loaded.current.ID = id
	}
	return &loaded.current
}

// LoadFlows reads all flows in one query, for [Tx.Flow] to return. Call it before Flow.
func (t *Tx) LoadFlows() {
	for f := range query(t, (*Flow).fields, flows.selectWhere+`TRUE`) {
		t.flows[f.ID] = &loadedFlow{f, f}
	}
}

func (t *Tx) saveFlows() {
	for _, f := range t.flows {
		if f.stored.ID == "" {
			t.exec(flows.insert, f.current.fields()...)
		} else if f.current != f.stored {
			t.exec(flows.update, f.current.fields()...)
		}
	}
}

// WakeInputs sets the Wake of every input to now. The transaction must not have changed a [Flow].
func (t *Tx) WakeInputs() { t.exec(`UPDATE sturdy_flow SET wake = $1 WHERE kind <> ''`, t.Now) }

// DueInputs returns the IDs of the inputs that are to be woken, or whose next run is due. An input of
// one of the serial kinds is not due for a run while it has an unfinished task.
func (t *Tx) DueInputs(serialKinds ...string) []string {
	serial, args := inList(serialKinds, t.Now)
	return queryAll(t, oneColumn[string], `SELECT flow FROM sturdy_flow f WHERE wake BETWEEN 1 AND $1 OR next_run BETWEEN 1 AND $1
		AND NOT (kind `+serial+` AND EXISTS (SELECT 1 FROM sturdy_task WHERE flow = f.flow AND `+isUnfinished+`))`, args...)
}

// A FlowCount is a number of rows that belong to one flow.
type FlowCount struct {
	Flow  string
	Count int
}

func (c *FlowCount) fields() []any { return []any{&c.Flow, &c.Count} }
