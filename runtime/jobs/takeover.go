package jobs

import (
	"cmp"
	"errors"
	"slices"

	"github.com/riverqueue/river/rivertype"
)

// takeOver gives a new job to each task whose node has been killed, frozen or cut off.
func (n *Node) takeOver(t *tx) error {
	for _, k := range n.lostTasks(t) {
		f := n.workers[k.flow].base()
		// A lost node is not the source's failure, and uses up no retry.
		if k.state == "running" {
			k.state, k.due = "waiting", k.lease
			t.record(f, k, Lost, 0, "node "+k.node+" went silent, so the job was taken over")
			t.afterCommit(func() { f.log.Warn("taking over the job of a lost node", "node", k.node) })
		}
		t.requeue(f, k)
	}
	t.afterCommit(n.tidySoon)
	return nil
}

// lostTasks returns the unfinished ones that no attempt holds and no job will come for.
func (n *Node) lostTasks(t *tx) []task {
	silent := t.tasks(unfinished+` AND lease < $1 AND NOT EXISTS
		(SELECT 1 FROM river_job j WHERE j.id = sturdy_task.job AND j.state IN ('available', 'scheduled', 'retryable'))`, t.now)
	return slices.DeleteFunc(silent, func(k task) bool { return n.workers[k.flow] == nil || n.justFetched(t, k.job) })
}

// justFetched reports whether a job has had no time to reach its task since it left the queue.
func (n *Node) justFetched(t *tx, id int64) bool {
	job, err := n.river.JobGetTx(t.ctx, t.sql, id)
	if err != nil {
		if !errors.Is(err, rivertype.ErrNotFound) {
			t.err = cmp.Or(t.err, err)
		}
		return false
	}
	// It may have gone back to the queue since the query above, as River takes none of our locks.
	return job.FinalizedAt == nil && (job.State != rivertype.JobStateRunning || job.AttemptedAt != nil && t.now.sub(stampOf(*job.AttemptedAt)) < n.lease)
}
