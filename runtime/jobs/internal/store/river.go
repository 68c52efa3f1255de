package store

import (
	"errors"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// JobArgs is the payload of a River job, which only points at a task.
type JobArgs struct {
	Task string `json:"task"`
}

// Kind implements [river.JobArgs].
func (JobArgs) Kind() string { return "sturdy_task" }

// insertJob adds a job to the queue that has the name of the task's flow.
func (t *Tx) insertJob(task Task) (id int64) {
	if t.err != nil {
		return 0
	}
	inserted, err := t.store.River.InsertTx(t.ctx, t.sql, JobArgs{task.ID}, &river.InsertOpts{Queue: task.Flow})
	if t.err = err; err != nil {
		return 0
	}
	return inserted.Job.ID
}

// Requeue takes a task from any attempt that is running it, and saves it with a new River job.
// The old job cannot be reused, because River would still let the previous node complete it. It is
// deleted in SQL, because River's API does not delete a running job.
func (t *Tx) Requeue(task Task) {
	t.exec(`DELETE FROM river_job WHERE id = $1`, task.Job)
	task.Job, task.Token, task.LeaseExpiry = t.insertJob(task), "", 0
	t.SaveTask(task)
}

// LostTasks returns the unfinished tasks whose lease has expired and that no River job is going
// to run. A job that River has fetched gets the grace period to claim its task.
func (t *Tx) LostTasks(grace time.Duration) []Task {
	tasks := queryAll(t, (*Task).fields, selectTasks+isUnfinished+` AND lease < $1 AND NOT EXISTS
		(SELECT 1 FROM river_job j WHERE j.id = sturdy_task.job AND j.state IN ('available', 'scheduled', 'retryable'))`, t.Now)
	return slices.DeleteFunc(tasks, func(task Task) bool { return t.err != nil || t.jobIsAlive(task.Job, grace) })
}

func (t *Tx) jobIsAlive(id int64, grace time.Duration) bool {
	job, err := t.store.River.JobGetTx(t.ctx, t.sql, id)
	switch {
	case errors.Is(err, rivertype.ErrNotFound):
		return false
	case err != nil:
		t.err = err
		return false
	case job.State == rivertype.JobStateRunning:
		return job.AttemptedAt != nil && t.Now.Sub(TimeOf(*job.AttemptedAt)) < grace
	}
	// River does not take the store's lock, so the job may have been queued again just now.
	return job.FinalizedAt == nil
}

// DeleteRiverLeader makes River elect a new leader.
func (t *Tx) DeleteRiverLeader() { t.exec(`DELETE FROM river_leader`) }
