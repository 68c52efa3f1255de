package store

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// The River queues. Outputs have their own, so that inputs can never occupy all their workers.
const (
	InputQueue  = "inputs"
	OutputQueue = "outputs"
)

func queueOf(flow string) string {
	if strings.HasPrefix(flow, "output_") {
		return OutputQueue
	}
	return InputQueue
}

// JobArgs is the payload of a River job. The job runs the tasks of this flow that have its ID, one
// after another.
type JobArgs struct {
	Flow string `json:"flow"`
}

// Kind implements [river.JobArgs].
func (JobArgs) Kind() string { return "sturdy_task" }

// OfferJob says that a running River job of a flow has no task. The next task that is started for
// the flow in this transaction gets that job, which saves a trip through the queue.
func (t *Tx) OfferJob(flow string, job int64) { t.offeredFlow, t.offeredJob = flow, job }

// StartTask saves a task as due, with a River job to run it.
func (t *Tx) StartTask(task Task) {
	task.State, task.Due = Waiting, t.Now
	if task.Flow == t.offeredFlow {
		task.Job, t.offeredFlow = t.offeredJob, ""
	} else {
		task.Job = t.insertJob(task)
	}
	t.SaveTask(task)
}

func (t *Tx) insertJob(task Task) (id int64) {
	if t.err != nil {
		return 0
	}
	opts := &river.InsertOpts{Queue: queueOf(task.Flow), Priority: river.PriorityDefault}
	if task.Kind > ReadNew {
		opts.Priority++
	}
	inserted, err := t.store.River.InsertTx(t.ctx, t.sql, JobArgs{task.Flow}, opts)
	if t.err = err; err != nil {
		return 0
	}
	return inserted.Job.ID
}

// CancelJob takes a task from its River job, and from any attempt that is running it. It does not
// save the task.
func (t *Tx) CancelJob(task *Task) {
	if t.err == nil && task.Job != 0 {
		if _, err := t.store.River.JobCancelTx(t.ctx, t.sql, task.Job); !errors.Is(err, rivertype.ErrNotFound) {
			t.err = err
		}
	}
	task.Job, task.Token, task.Stake = 0, "", 0
}

// Requeue saves a task with a new River job. The old job cannot be used again, because River would
// still let the previous node complete it.
func (t *Tx) Requeue(task Task) {
	t.CancelJob(&task)
	task.Job = t.insertJob(task)
	t.SaveTask(task)
}

// ExpiredTasks returns the running tasks whose lease has expired.
func (t *Tx) ExpiredTasks() []Task {
	return queryAll(t, (*Task).fields, tasks.selectWhere+`state = 'running' AND lease < $1`, t.Now)
}

// StrandedTasks returns the tasks that have been due for the grace period, and that no River job is
// about to run.
func (t *Tx) StrandedTasks(grace time.Duration) (stranded []Task) {
	const perQuery = 1000
	overdue := queryAll(t, (*Task).fields, tasks.selectWhere+`state IN ('waiting', 'parked') AND due < $1`, t.Now.Add(-grace))
	for chunk := range slices.Chunk(overdue, perQuery) {
		ids := make([]int64, len(chunk))
		for i, task := range chunk {
			ids[i] = task.Job
		}
		listed, err := t.store.River.JobListTx(t.ctx, t.sql, river.NewJobListParams().IDs(ids...).First(perQuery).
			Queues(InputQueue, OutputQueue).States(rivertype.JobStateAvailable, rivertype.JobStateRunning))
		if t.err = err; err != nil {
			return nil
		}
		// A job that is still scheduled does not count. It needs River's leader, and there may be none:
		// after the clock is set back, the term of a dead leader ends in the future.
		alive := map[int64]bool{}
		for _, job := range listed.Jobs {
			alive[job.ID] = job.State == rivertype.JobStateAvailable || job.AttemptedAt != nil && t.Now.Sub(TimeOf(*job.AttemptedAt)) < grace
		}
		stranded = append(stranded, slices.DeleteFunc(chunk, func(task Task) bool { return alive[task.Job] })...)
	}
	return stranded
}
