package jobs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// Status is the state of a connector at one instant. Inputs and outputs are in the
// order of their declaration and are the cluster's. Sources are this node's.
type Status struct {
	// Now is the time by the store's clock, as all times of inputs and outputs are.
	Now time.Time
	// Node says which process this is.
	Node string
	// StoreError is set while this node's work is held up by a store that fails, as one
	// with a full disk does although it can be read.
	StoreError string
	Inputs     []InputStatus
	Outputs    []OutputStatus
	Sources    []SourceStatus
}

// A State sums up an input or an output. Where several hold, it is the first in this list.
type State string

// The states.
const (
	// StateFailed means that retries ran out. An input stays so until a later run has
	// made that good, and an output for as long as it keeps a batch that was given up.
	StateFailed State = "failed"
	// StateParked means that a job has failed, and waits for its retry.
	StateParked State = "parked"
	// StateRunning means that a node is at work on it.
	StateRunning State = "running"
	// StateWaiting means that a job is due, and no node has taken it or its node is lost.
	StateWaiting State = "waiting"
	// StateIdle means that there is nothing to do.
	StateIdle State = "idle"
)

// Activity is what inputs and outputs report alike.
type Activity struct {
	Name  string
	State State
	// Running, Parked and Waiting count jobs. A split input can have several.
	Running, Parked, Waiting int
	// WaitingSince is when the oldest of those that wait came due, or zero.
	WaitingSince time.Time
	// Attempt is the number of the one that is running or comes next, the highest among
	// several jobs, and 0 with none. MaxAttempts is what the settings in force allow.
	Attempt, MaxAttempts int
	// NextRun is the earliest retry if a job is parked. Otherwise it is an input's next
	// scheduled run, which waits for a checkpointed one that is still going, or zero.
	NextRun time.Time
	// Lag is the age of a time checkpoint, and for other inputs that of the last run
	// that succeeded, or zero before the first. For an output it is how long its oldest
	// pending batch has waited.
	Lag time.Duration
	// LastSuccess is when the last attempt that succeeded began.
	LastSuccess time.Time
	// LastError stays after a later success.
	LastError   string
	LastErrorAt time.Time
	// Recent holds the last 30 attempts, oldest first.
	Recent []Attempt
}

// InputStatus is the state of one input.
type InputStatus struct {
	Activity
	Schedule string
	// CheckpointKind is "time", "number", "position" or "none".
	CheckpointKind string
	// Checkpoint is a time in RFC 3339, a number, a paging position, or empty. A
	// position may hold a cursor or a link that the source made.
	Checkpoint string
}

// OutputStatus is the state of one output.
type OutputStatus struct {
	Activity
	// Pending is what waits to be sent, and Failed what was given up.
	Pending, Failed Amount
}

// An Amount is a number of batches and of the records in them.
type Amount struct{ Batches, Records int64 }

// SourceStatus is the state of one source, as this node sees it.
type SourceStatus struct {
	Name string
	resilience.Snapshot
	RecentFailures []resilience.Failure
}

// Status returns the present state of the connector. If the store cannot be read, the
// error comes with the state of the sources.
func (n *Node) Status(ctx context.Context) (Status, error) {
	s := Status{Node: n.name, StoreError: n.recentFailure()}
	for _, name := range slices.Sorted(maps.Keys(n.connector.Sources)) {
		source := n.connector.Sources[name]
		s.Sources = append(s.Sources, SourceStatus{name, source.Snapshot(), source.RecentFailures()})
	}
	err := n.store.view(ctx, func(t *tx) error {
		s.Now = t.now.time()
		for _, in := range n.inputs {
			s.Inputs = append(s.Inputs, in.status(t))
		}
		for _, out := range n.outputs {
			s.Outputs = append(s.Outputs, out.status(t))
		}
		return nil
	})
	if err != nil {
		s.Inputs, s.Outputs = nil, nil
	}
	return s, err
}

func (f *flow) activity(t *tx) Activity {
	a := Activity{Name: f.name, State: StateIdle, MaxAttempts: 1, Recent: t.history(f)}
	var succeeded, failed stamp
	t.row(`SELECT succeeded, last_error, last_error_at FROM sturdy_flow WHERE flow = $1`, f.id).into(&succeeded, &a.LastError, &failed)
	a.LastSuccess, a.LastErrorAt = succeeded.orZero(), failed.orZero()
	if retry := f.savedRetry(t).Current; *retry.Retry {
		a.MaxAttempts += *retry.MaxRetries
	}
	for _, k := range t.tasks(`flow = $1 AND `+unfinished, f.id) {
		a.Attempt = max(a.Attempt, k.failures+1)
		switch {
		case k.state == "parked":
			a.Parked, a.NextRun = a.Parked+1, earlier(a.NextRun, k.due)
		case k.state == "waiting":
			a.Waiting, a.WaitingSince = a.Waiting+1, earlier(a.WaitingSince, k.due)
		case k.lease < t.now:
			a.Waiting, a.WaitingSince = a.Waiting+1, earlier(a.WaitingSince, k.lease)
		default:
			a.Running++
		}
	}
	switch {
	case a.Parked > 0:
		a.State = StateParked
	case a.Running > 0:
		a.State = StateRunning
	case a.Waiting > 0:
		a.State = StateWaiting
	}
	return a
}

// earlier takes the zero time for none.
func earlier(a time.Time, b stamp) time.Time {
	if a.IsZero() || b.time().Before(a) {
		return b.time()
	}
	return a
}

func (c *collector) status(t *tx) InputStatus {
	s := InputStatus{Activity: c.activity(t), Schedule: c.settings.Schedule, CheckpointKind: string(c.kind)}
	var next, exhausted stamp
	t.row(`SELECT checkpoint, next_run, exhausted FROM sturdy_flow WHERE flow = $1`, c.id).into(&s.Checkpoint, &next, &exhausted)
	s.NextRun = cmp.Or(s.NextRun, next.orZero())
	if exhausted != 0 {
		s.State = StateFailed
	}
	if reached, err := c.parseCheckpoint(s.Checkpoint); c.kind == byTime && err == nil {
		s.Lag = max(t.now.sub(reached), 0)
	} else if !s.LastSuccess.IsZero() {
		s.Lag = t.now.time().Sub(s.LastSuccess)
	}
	return s
}

func (s *sender) status(t *tx) OutputStatus {
	status := OutputStatus{Activity: s.activity(t)}
	const sum = `SELECT count(*), coalesce(sum(records), 0), coalesce(min(published), 0) FROM sturdy_delivery WHERE flow = $1 AND `
	var oldest stamp
	t.row(sum+`failed > 0`, s.id).into(&status.Failed.Batches, &status.Failed.Records, &oldest)
	t.row(sum+`failed = 0`, s.id).into(&status.Pending.Batches, &status.Pending.Records, &oldest)
	if status.Pending.Batches > 0 {
		status.Lag = t.now.sub(oldest)
	}
	if status.Failed.Batches > 0 {
		status.State = StateFailed
	}
	return status
}
