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
	// run, or zero. An input with a number or a position starts it only once the previous run has ended.
	NextRun time.Time
	// Lag is the age of a time checkpoint, or for other inputs the age of the last successful run,
	// if there was one. For an output it is how long its oldest pending batch has waited.
	Lag time.Duration
	// LastSuccess is when the last attempt that succeeded began, and LastEnded when any last ended.
	LastSuccess, LastEnded time.Time
	// LastError is kept after a later success.
	LastError   string
	LastErrorAt time.Time
	// Delay is set while a running attempt is held up, on any node.
	Delay *Delay
	// RejectedUntil is set if the last attempt failed for rejected credentials. They are not sent
	// again before this time, unless they change or the connector restarts.
	RejectedUntil time.Time
	// Recent holds the last 30 attempts, oldest first. [Node.Summary] leaves it empty.
	Recent []Attempt
}

// InputStatus is the state of one input.
type InputStatus struct {
	Activity
	Schedule string
	// CheckpointKind is "time", "number", "position" or "none".
	CheckpointKind string
	// Checkpoint is a time in RFC 3339, a number, a paging position, or empty. A
	// position may hold a cursor or a link that the source made. With keys it is the
	// earliest of their checkpoints.
	Checkpoint string
	// Keys counts the keys in each state. It is nil unless the input is a [KeyedTimeInput].
	Keys map[KeyState]int
	// Late and Changed count the records that were delivered only when their range was read again.
	// Without [IdentifyBy], a changed record counts as late.
	Late, Changed int64
	// Overdue is how long ago the earliest run was due whose records are not all collected, or 0. Unlike
	// Lag, it does not depend on the schedule. It leaves out failing keys, unless they are the majority.
	Overdue time.Duration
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
func (n *Node) Status(ctx context.Context) (Status, error) { return n.status(ctx, true) }

// Summary is [Node.Status] without the recent attempts, which is quicker with thousands of inputs.
func (n *Node) Summary(ctx context.Context) (Status, error) { return n.status(ctx, false) }

func (n *Node) status(ctx context.Context, withHistory bool) (Status, error) {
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
		t.LoadFlows()
		t.LoadSettings()
		tasks, totals := t.UnfinishedTasks(), t.GroupTotals()
		s.InputsPaused = space.PauseReason(t)
		for _, in := range n.inputs {
			s.Inputs = append(s.Inputs, in.status(t, in.activity(t, tasks[in.id], withHistory), totals[in.id]))
		}
		for _, out := range n.outputs {
			s.Outputs = append(s.Outputs, out.status(t, out.activity(t, tasks[out.id], withHistory)))
		}
	})
	if err != nil {
		s.Inputs, s.Outputs = nil, nil
	}
	return s, err
}

func (f *flow) activity(t *store.Tx, tasks []store.Task, withHistory bool) Activity {
	state := t.Flow(f.id)
	a := Activity{
		Name: f.name, State: StateIdle, MaxAttempts: 1, LastSuccess: state.LastSuccess.UTCOrZero(), LastEnded: state.LastEnded.UTCOrZero(),
		LastError: state.LastError, LastErrorAt: state.LastErrorAt.UTCOrZero(),
	}
	if withHistory {
		a.Recent = f.history(t)
	}
	if retry := f.retrySettings(t).Current; *retry.Retry {
		a.MaxAttempts += *retry.MaxRetries
	}
	if state.RejectedUntil > t.Now {
		a.RejectedUntil = state.RejectedUntil.UTC()
	}
	for _, task := range tasks {
		a.Attempt = max(a.Attempt, task.Failures+1)
		switch {
		case task.State == store.Parked, task.State == store.Queued && state.Hold > t.Now:
			a.Parked, a.NextRun = a.Parked+1, earlier(a.NextRun, max(task.Due, state.Hold))
		case task.State != store.Running:
			a.Waiting, a.WaitingSince = a.Waiting+1, earlier(a.WaitingSince, task.Due)
		case task.LeaseExpiry < t.Now: // its node is lost
			a.Waiting, a.WaitingSince = a.Waiting+1, earlier(a.WaitingSince, task.LeaseExpiry)
		default:
			a.Running, a.Delay = a.Running+1, worseDelay(a.Delay, task)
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

// earlier returns the earlier of two times, or b if a is zero.
func earlier(a time.Time, b store.Time) time.Time {
	if a.IsZero() || b.UTC().Before(a) {
		return b.UTC()
	}
	return a
}

func (c *collector) status(t *store.Tx, a Activity, totals []store.GroupTotal) InputStatus {
	state := t.Flow(c.id)
	s := InputStatus{
		Activity: a, Schedule: c.settings.Schedule, CheckpointKind: c.kind, Checkpoint: state.Checkpoint, Late: state.Late, Changed: state.Changed,
	}
	s.NextRun = cmp.Or(s.NextRun, max(state.NextRun, state.Hold).UTCOrZero())
	if c.kind == byKeyedTime {
		s.CheckpointKind, s.Checkpoint, s.Keys = byTime, state.Start, map[KeyState]int{}
	}
	gaveUp := state.GaveUpAt != 0
	var checkpoint, healthyCheckpoint time.Time
	for _, total := range totals {
		if s.Keys != nil {
			s.Keys[keyState(total.Removed, total.Health, total.HasWork)] += total.Keys
		}
		if !total.Removed {
			checkpoint, gaveUp = earlier(checkpoint, total.Checkpoint), gaveUp || total.Health == store.GaveUp
		}
		if !total.Removed && total.Health == store.Healthy {
			healthyCheckpoint = earlier(healthyCheckpoint, total.Checkpoint)
		}
	}
	if gaveUp {
		s.State = StateFailed
	}
	covered := cmp.Or(s.LastSuccess, c.node.opened) // by the last run whose records are all collected
	if !checkpoint.IsZero() {
		s.Checkpoint, s.Lag = formatCheckpoint(store.TimeOf(checkpoint)), max(t.Now.UTC().Sub(checkpoint), 0)
		if s.Keys[KeyIdle]+s.Keys[KeyCollecting] > s.Keys[KeyParked]+s.Keys[KeyFailed] {
			checkpoint = healthyCheckpoint
		}
		covered = checkpoint.Add(seconds(*c.settings.SettleSeconds) + time.Second) // a range ends on a whole second
	} else if state.LastSuccess != 0 {
		s.Lag = t.Now.Sub(state.LastSuccess)
	}
	s.Overdue = max(t.Now.UTC().Sub(c.schedule.Next(covered, covered)), 0)
	return s
}

func (s *sender) status(t *store.Tx, a Activity) OutputStatus {
	pending, failed, oldest := t.Backlog(s.id)
	status := OutputStatus{Activity: a, Pending: Amount(pending), Failed: Amount(failed)}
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
