package store

import (
	"context"
	"crypto/rand"
	"strings"
	"time"
)

// A Task is a unit of work: an input's run or a part of its time range, or the sending of all
// the batches that wait for an output.
type Task struct {
	ID, Flow string
	State    State
	// From and To are the time range, if the input has a time checkpoint.
	From, To Time
	Failures int
	Due      Time
	// Job is the ID of the only River job that may run the task.
	Job int64
	// Token identifies the attempt that is running, and is empty if there is none.
	Token string
	// Node and Started belong to the latest attempt, which counts as alive until LeaseExpiry.
	Node                 string
	Started, LeaseExpiry Time
}

// A State is the state of a task.
type State string

// The states. A task that succeeds is deleted, unless it becomes Done.
const (
	Waiting State = "waiting" // due, and not yet claimed by a node
	Running State = "running"
	Parked  State = "parked" // waiting for a retry
	Failed  State = "failed" // given up, and kept until the input's next run
	Done    State = "done"   // collected, but a gap still separates its range from the checkpoint
)

// Unfinished lists the states in which a task has a River job.
var Unfinished = []State{Waiting, Running, Parked}

const (
	isUnfinished = `state IN ('waiting', 'running', 'parked')`
	taskColumns  = `flow, state, range_from, range_to, failures, due, job, token, node, started, lease`
	taskValues   = `$2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12`
	selectTasks  = `SELECT id, ` + taskColumns + ` FROM sturdy_task WHERE `
)

func (k *Task) fields() []any {
	return []any{&k.ID, &k.Flow, &k.State, &k.From, &k.To, &k.Failures, &k.Due, &k.Job, &k.Token, &k.Node, &k.Started, &k.LeaseExpiry}
}

// NewID returns 80 random bits as text.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

// UnfinishedTask returns the task with an ID, or the zero Task if it is finished or deleted.
func (t *Tx) UnfinishedTask(id string) (task Task) {
	t.queryRow(task.fields(), selectTasks+`id = $1 AND `+isUnfinished, id)
	return task
}

// Tasks returns a flow's tasks that are in one of the states, in the order of their time ranges.
func (t *Tx) Tasks(flow string, states ...State) []Task {
	in, args := inList(states, flow)
	return queryAll(t, (*Task).fields, selectTasks+`flow = $1 AND state `+in+` ORDER BY range_from`, args...)
}

// CountTasks returns the number of a flow's tasks that are in one of the states.
func (t *Tx) CountTasks(flow string, states ...State) (count int) {
	in, args := inList(states, flow)
	t.queryRow([]any{&count}, `SELECT count(*) FROM sturdy_task WHERE flow = $1 AND state `+in, args...)
	return count
}

// OpenTasksByInput counts the tasks that are not Done, for each input that has some.
func (t *Tx) OpenTasksByInput() []FlowCount {
	return queryAll(t, (*FlowCount).fields,
		`SELECT flow, count(*) FROM sturdy_task WHERE flow LIKE 'input%' AND state <> 'done' GROUP BY flow`)
}

// AddTask adds a task that is due now, with a River job to run it.
func (t *Tx) AddTask(flow string, from, to Time) {
	task := Task{ID: NewID(), Flow: flow, State: Waiting, From: from, To: to, Due: t.Now}
	task.Job = t.insertJob(task)
	t.InsertTask(task)
}

// InsertTask inserts a task as it is, without a River job.
func (t *Tx) InsertTask(task Task) {
	t.exec(`INSERT INTO sturdy_task (id, `+taskColumns+`) VALUES ($1, `+taskValues+`)`, task.fields()...)
}

// SaveTask overwrites a task that exists.
func (t *Tx) SaveTask(task Task) {
	t.exec(`UPDATE sturdy_task SET (`+taskColumns+`) = (`+taskValues+`) WHERE id = $1`, task.fields()...)
}

// DeleteTask deletes a task. Its River job ends when it finds the task gone.
func (t *Tx) DeleteTask(id string) { t.exec(`DELETE FROM sturdy_task WHERE id = $1`, id) }

// DeleteTasks deletes a flow's tasks that are in one of the states.
func (t *Tx) DeleteTasks(flow string, states ...State) {
	in, args := inList(states, flow)
	t.exec(`DELETE FROM sturdy_task WHERE flow = $1 AND state `+in, args...)
}

// DeleteTasksEndingAfter deletes a flow's tasks whose time ranges end after a time.
func (t *Tx) DeleteTasksEndingAfter(flow string, end Time) {
	t.exec(`DELETE FROM sturdy_task WHERE flow = $1 AND range_to > $2`, flow, end)
}

// RenewLease makes a task's lease last for d from now, if the task still has the same token.
func (s *Store) RenewLease(ctx context.Context, task Task, d time.Duration) (renewed bool, err error) {
	changed, err := s.exec(ctx, `UPDATE sturdy_task SET lease = `+s.Clock+` + $3 WHERE id = $1 AND token = $2`,
		task.ID, task.Token, d.Milliseconds())
	return changed > 0, err
}
