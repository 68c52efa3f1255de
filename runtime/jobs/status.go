package jobs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/space"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// Status is the state of a connector at one instant. Inputs and Outputs cover the whole cluster, in
// the order of their declaration. Sources cover only this node.
type Status struct {
	// Now is the time by the store's clock, like all the times of inputs and outputs.
	Now time.Time
	// Node names this process.
	Node string
	// StoreError is set while this node's work is blocked by a failing store. For example, a
	// store on a full disk can still be read, but not written.
	StoreError string
	// InputsPaused says why no input of the cluster may run: the store has no room. It is empty if they may.
	InputsPaused string
	Inputs       []InputStatus
	Outputs      []OutputStatus
	Sources      []SourceStatus
}

// A State sums up an input or an output. If several states apply, the first listed below wins.
type State string

// The states.
const (
	// StateFailed means that retries ran out. An input stays failed until a later run has made up
	// for the failure. An output stays failed for as long as it keeps a batch that was given up.
	StateFailed State = "failed"
	// StateParked means that a job has failed, and waits for its retry.
	StateParked State = "parked"
	// StateRunning means that a node is running a job.
	StateRunning State = "running"
	// StateWaiting means that a job is due, and no node has taken it or its node is lost.
	StateWaiting State = "waiting"
	// StateIdle means that there is nothing to do.
	StateIdle State = "idle"
)

// Activity is the part of the status that inputs and outputs have in common.
type Activity struct {
	Name  string
	State State
	// Running, Parked and Waiting count jobs. A split input can have several.
	Running, Parked, Waiting int
	// WaitingSince is when the oldest waiting job became due, or zero.
	WaitingSince time.Time
	// Attempt is the number of the attempt that is running or comes next. With several jobs it is
	// the highest, and with none it is 0. MaxAttempts is the limit by the current settings.
	Attempt, MaxAttempts int
	// NextRun is the earliest retry if a job is parked. Otherwise it is an input's next scheduled
	// run, or zero. An input with a checkpoint starts that run only once the previous run has ended.
	NextRun time.Time
	// Lag is the age of a time checkpoint, or for other inputs the age of the last successful run,
	// if there was one. For an output it is how long its oldest pending batch has waited.
	Lag time.Duration
	// LastSuccess is when the last attempt that succeeded began.
	LastSuccess time.Time
	// LastError is kept after a later success.
	LastError   string
	LastErrorAt time.Time
	// Delay is set while a running attempt is held up, on any node.
	Delay *Delay
	// RejectedUntil is set if the last attempt failed for rejected credentials. They are not sent
	// again before this time, unless they change or the connector restarts.
	RejectedUntil time.Time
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
	// FailedSince is when the oldest of the failed batches was given up, or zero.
	FailedSince time.Time
	// BacklogGrowingSince is set while Pending keeps growing although sends succeed.
	BacklogGrowingSince time.Time
}

// An Amount is a number of batches and of the records in them.
type Amount struct{ Batches, Records int64 }

// SourceStatus is the state of one source, as this node sees it.
type SourceStatus struct {
	Name string
	resilience.Snapshot
	RecentFailures []resilience.Failure
}

// Status returns the present state of the connector. If the store cannot be read, it returns an
// error, and a Status that still has the sources.
func (n *Node) Status(ctx context.Context) (Status, error) {
	s := Status{Node: n.name}
	if failure := n.storeFailure.Load(); failure != nil && time.Now().Before(failure.expires) {
		s.StoreError = failure.text
	}
	for _, name := range slices.Sorted(maps.Keys(n.connector.Sources)) {
		source := n.connector.Sources[name]
		s.Sources = append(s.Sources, SourceStatus{name, source.Snapshot(), source.RecentFailures()})
	}
	err := n.store.View(ctx, func(t *store.Tx) {
		s.Now = t.Now.UTC()
		s.InputsPaused = space.PauseReason(t)
		for _, in := range n.inputs {
			s.Inputs = append(s.Inputs, in.status(t))
		}
		for _, out := range n.outputs {
			s.Outputs = append(s.Outputs, out.status(t))
		}
	})
	if err != nil {
		s.Inputs, s.Outputs = nil, nil
	}
	return s, err
}

func (f *flow) activity(t *store.Tx, state *store.Flow) Activity {
	a := Activity{
		Name: f.name, State: StateIdle, MaxAttempts: 1,
		LastSuccess: state.LastSuccess.UTCOrZero(), LastError: state.LastError, LastErrorAt: state.LastErrorAt.UTCOrZero(),
	}
	for _, h := range t.History(f.id) {
		a.Recent = append(a.Recent, Attempt{h.Started.UTC(), h.Ended.UTC(), Outcome(h.Outcome), h.Number, h.Records, h.Node, h.Error})
	}
	if retry := f.retrySettings(t).Current; *retry.Retry {
		a.MaxAttempts += *retry.MaxRetries
	}
	var running []string
	for _, task := range t.Tasks(f.id, store.Unfinished...) {
		a.Attempt = max(a.Attempt, task.Failures+1)
		switch {
		case task.State == store.Parked:
			a.Parked, a.NextRun = a.Parked+1, earlier(a.NextRun, task.Due)
		case task.State == store.Waiting:
			a.Waiting, a.WaitingSince = a.Waiting+1, earlier(a.WaitingSince, task.Due)
		case task.LeaseExpiry < t.Now: // its node is lost
			a.Waiting, a.WaitingSince = a.Waiting+1, earlier(a.WaitingSince, task.LeaseExpiry)
		default:
			a.Running, running = a.Running+1, append(running, task.Token)
		}
	}
	a.Delay, a.RejectedUntil = f.delay(t, running), f.rejectedUntil(t, state)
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

// earlier returns the earlier of two times, or b if a is zero.
func earlier(a time.Time, b store.Time) time.Time {
	if a.IsZero() || b.UTC().Before(a) {
		return b.UTC()
	}
	return a
}

func (c *collector) status(t *store.Tx) InputStatus {
	state := t.Flow(c.id)
	s := InputStatus{Activity: c.activity(t, state), Schedule: c.settings.Schedule, CheckpointKind: c.kind, Checkpoint: state.Checkpoint}
	s.NextRun = cmp.Or(s.NextRun, state.NextRun.UTCOrZero())
	if state.GaveUpAt != 0 {
		s.State = StateFailed
	}
	if checkpoint, err := c.parseCheckpoint(s.Checkpoint); c.kind == byTime && err == nil {
		s.Lag = max(t.Now.Sub(checkpoint), 0)
	} else if state.LastSuccess != 0 {
		s.Lag = t.Now.Sub(state.LastSuccess)
	}
	return s
}

func (s *sender) status(t *store.Tx) OutputStatus {
	pending, failed, oldest := t.Backlog(s.id)
	status := OutputStatus{Activity: s.activity(t, t.Flow(s.id)), Pending: Amount(pending), Failed: Amount(failed)}
	if pending.Batches > 0 {
		status.Lag = t.Now.Sub(oldest)
		status.BacklogGrowingSince = space.GrowingSince(t, s.id)
	}
	if failed.Batches > 0 {
		status.State = StateFailed
		for _, oldest := range t.FailedDeliveries(s.id, 0, 1) {
			status.FailedSince = oldest.FailedAt.UTC()
		}
	}
	return status
}
