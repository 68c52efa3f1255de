package jobs

import (
	"crypto/rand"
	"errors"
	"strings"

	"github.com/riverqueue/river"
)

// A task is a row of sturdy_task: a run of an input or a part of one, or the sending
// of what waits for an output.
type task struct {
	id, flow string
	state    string
	from, to stamp
	failures int
	due      stamp
	job      int64
	node     string
	started  stamp
	lease    stamp
}

// unfinished is a condition on the tasks that have a job.
const unfinished = `state IN ('waiting', 'running', 'parked')`

// errStale says that an attempt no longer holds its task.
var errStale = errors.New("the task has been taken over")

// tasks returns those that meet a condition.
func (t *tx) tasks(condition string, args ...any) (tasks []task) {
	for r := range t.rows(`SELECT id, flow, state, range_from, range_to, failures, due, job, node, started, lease FROM sturdy_task WHERE `+condition, args...) {
		var k task
		if r.into(&k.id, &k.flow, &k.state, &k.from, &k.to, &k.failures, &k.due, &k.job, &k.node, &k.started, &k.lease) {
			tasks = append(tasks, k)
		}
	}
	return tasks
}

func (t *tx) hasTask(f *flow, condition string) bool {
	return t.exists(`SELECT 1 FROM sturdy_task WHERE flow = $1 AND `+condition, f.id)
}

// taskArgs are all that a River job holds.
type taskArgs struct {
	Task string `json:"task"`
}

func (taskArgs) Kind() string { return "sturdy_task" }

func (t *tx) addTask(f *flow, from, to stamp) {
	id := randomText()
	t.exec(`INSERT INTO sturdy_task (id, flow, state, range_from, range_to, due, job) VALUES ($1, $2, 'waiting', $3, $4, $5, $6)`,
		id, f.id, from, to, t.now, t.addJob(f, id))
}

// requeue gives a task a new job, and takes it from any attempt that holds it.
//
// A new job, because River lets a node finish a job that has since gone to another.
// The old one is deleted in SQL, because River does not delete one that is running.
func (t *tx) requeue(f *flow, k task) {
	t.exec(`DELETE FROM river_job WHERE id = $1`, k.job)
	t.exec(`UPDATE sturdy_task SET state = $2, due = $3, job = $4, token = '', lease = 0 WHERE id = $1`,
		k.id, k.state, k.due, t.addJob(f, k.id))
}

func (t *tx) addJob(f *flow, task string) (id int64) {
	if t.err != nil {
		return 0
	}
	added, err := f.node.river.InsertTx(t.ctx, t.sql, taskArgs{task}, &river.InsertOpts{Queue: f.id})
	if t.err = err; err != nil {
		return 0
	}
	return added.Job.ID
}

func (t *tx) deleteTask(id string) { t.exec(`DELETE FROM sturdy_task WHERE id = $1`, id) }

// release ends an attempt's hold on its task, which the same job takes up again when it is due.
func (t *tx) release(id string, failures int, due stamp) {
	state := "waiting"
	if due > t.now {
		state = "parked"
	}
	t.exec(`UPDATE sturdy_task SET state = $2, failures = $3, due = $4, token = '' WHERE id = $1`, id, state, failures, max(due, t.now))
}

// randomText returns 80 random bits.
func randomText() string { return strings.ToLower(rand.Text()[:16]) }
