package store

import (
	"context"
	"crypto/rand"
	"strings"
	"time"
)

// A Task is a unit of work: an input's run or a part of it, or the sending of batches that wait for
// an output.
type Task struct {
	ID, Flow string
	State    State
	Kind     Kind
	// Group and Range say what to read, if the input has a time checkpoint.
	Group string
	Range
	// Batch is what an output's task is sending. It is empty between two batches.
	Batch    string
	Failures int
	// Losses counts the attempts in a row whose node was lost, and Blame measures how far they point at
	// the task. Stake is what the loss of the running attempt would add to Blame.
	Losses, Blame, Stake int
	// Due is when the task may run. A Failed task is kept at least until then.
	Due Time
	// Source names the source whose return makes a Parked task due.
	Source string
	// Job is the ID of the only River job that may run the task, or 0.
	Job int64
	// Token identifies the attempt that is running, and is empty if there is none.
	Token string
	// Node, Delay and Started belong to the latest attempt, which counts as alive until LeaseExpiry.
	Node, Delay          string
	Started, LeaseExpiry Time
}

// A State is the state of a task.
type State string

// The states. A task that succeeds is deleted.
const (
	Queued  State = "queued"  // due, and without a River job until its input has a free slot
	Waiting State = "waiting" // due, and not yet claimed by a node
	Running State = "running"
	Parked  State = "parked" // waiting for a retry
	Failed  State = "failed" // given up, and kept until the input's next run
	Done    State = "done"   // only from format 1: collected, beyond a gap
)

// Unfinished lists the states of a task that is still to be run.
var Unfinished = []State{Queued, Waiting, Running, Parked}

const isUnfinished = `state IN ('queued', 'waiting', 'running', 'parked')`

// A Kind says what a task is for. The kinds are stored as numbers, and the more urgent come first.
type Kind int

// The kinds.
const (
	Whole    Kind = iota // an output's task, or a whole run of an input without groups
	ListKeys             // asks a keyed input for its keys
	ReadNew              // reads a group's newest range
	RetryNew             // the same, for a group whose last such read failed
	Recheck              // reads a range for the second time
	Backfill             // reads an older range
)

// SuspectLosses is the number of Losses from which a task is suspected of killing its process. The
// index sturdy_task_suspect and the query in [Tx.HasSuspect] have the same number.
const SuspectLosses = 2

var tasks = newTable("sturdy_task", `id, flow, state, kind, grp, range_from, range_to, batch, failures, losses, blame, stake,
	due, source, job, token, node, delay, started, lease`)

func (k *Task) fields() []any {
	return []any{&k.ID, &k.Flow, &k.State, &k.Kind, &k.Group, &k.From, &k.To, &k.Batch, &k.Failures, &k.Losses, &k.Blame, &k.Stake,
		&k.Due, &k.Source, &k.Job, &k.Token, &k.Node, &k.Delay, &k.Started, &k.LeaseExpiry}
}

// NewID returns 80 random bits as text.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

func (t *Tx) task(condition string, args ...any) (task Task, found bool) {
	found = t.queryRow(task.fields(), tasks.selectWhere+condition, args...)
	return task, found
}

// Task returns the task with an ID.
func (t *Tx) Task(id string) (Task, bool) { return t.task(`id = $1`, id) }

// TaskOfJob returns the task that a River job is to run.
func (t *Tx) TaskOfJob(job int64) (Task, bool) { return t.task(`job = $1`, job) }

// NextQueuedTask returns the oldest of a flow's queued tasks that have the fewest failures.
func (t *Tx) NextQueuedTask(flow string) (Task, bool) {
	return t.task(`flow = $1 AND state = 'queued' ORDER BY failures, due LIMIT 1`, flow)
}

// Tasks returns a flow's tasks that are in one of the states.
func (t *Tx) Tasks(flow string, states ...State) []Task {
	in, args := inList(states, flow)
	return queryAll(t, (*Task).fields, tasks.selectWhere+`flow = $1 AND state `+in, args...)
}

// TasksParkedFor returns the tasks that wait for a source, and whose last attempt started before a time.
func (t *Tx) TasksParkedFor(source string, startedBefore Time) []Task {
	return queryAll(t, (*Task).fields, tasks.selectWhere+`state = 'parked' AND source = $1 AND started < $2`, source, startedBefore)
}

// GroupTasks returns all the tasks of a group.
func (t *Tx) GroupTasks(group string) []Task {
	return queryAll(t, (*Task).fields, tasks.selectWhere+`grp = $1`, group)
}

// UnfinishedTasks returns the unfinished tasks of all flows, by flow.
func (t *Tx) UnfinishedTasks() map[string][]Task {
	byFlow := map[string][]Task{}
	for task := range query(t, (*Task).fields, tasks.selectWhere+isUnfinished) {
		byFlow[task.Flow] = append(byFlow[task.Flow], task)
	}
	return byFlow
}

// CountTasks returns the number of a flow's tasks that are in one of the states.
func (t *Tx) CountTasks(flow string, states ...State) (count int) {
	in, args := inList(states, flow)
	t.queryRow([]any{&count}, `SELECT count(*) FROM sturdy_task WHERE flow = $1 AND state `+in, args...)
	return count
}

// HasSuspect reports whether an unfinished task of a flow has [SuspectLosses] or more.
func (t *Tx) HasSuspect(flow string) bool {
	return t.queryRow([]any{new(int)}, `SELECT 1 FROM sturdy_task WHERE flow = $1 AND losses >= 2 AND state <> 'failed' LIMIT 1`, flow)
}

// OpenTasksByInput counts the tasks that are not Done, for each input that has some.
func (t *Tx) OpenTasksByInput() []FlowCount {
	return queryAll(t, (*FlowCount).fields,
		`SELECT flow, count(*) FROM sturdy_task WHERE flow LIKE 'input%' AND state <> 'done' GROUP BY flow`)
}

// SaveTask overwrites a task, or inserts it under a new ID if it has none.
func (t *Tx) SaveTask(task Task) {
	statement := tasks.update
	if task.ID == "" {
		task.ID, statement = NewID(), tasks.insert
	}
	t.exec(statement, task.fields()...)
}

// DeleteTask deletes a task. Its River job ends when it finds the task gone.
func (t *Tx) DeleteTask(id string) { t.exec(`DELETE FROM sturdy_task WHERE id = $1`, id) }

// DeleteFailedTasks deletes a flow's Failed tasks that are due by the given time.
func (t *Tx) DeleteFailedTasks(flow string, dueBy Time) {
	t.exec(`DELETE FROM sturdy_task WHERE flow = $1 AND state = 'failed' AND due <= $2`, flow, dueBy)
}

// RenewLease makes a task's lease last for d from now, if the task still has the same token.
func (s *Store) RenewLease(ctx context.Context, task Task, d time.Duration) (renewed bool, err error) {
	changed, err := s.exec(ctx, `UPDATE sturdy_task SET lease = `+s.Clock+` + $3 WHERE id = $1 AND token = $2`,
		task.ID, task.Token, d.Milliseconds())
	return changed > 0, err
}
