package jobs

import (
	"cmp"
	"context"
	"errors"

	"github.com/riverqueue/river/rivertype"
)

// silentTasks finds the unfinished tasks whose job is not waiting in a queue, and whose
// lease ran out before $1.
const silentTasks = `SELECT t.flow, t.id FROM sturdy_task t LEFT JOIN river_job j ON j.id = t.job
	WHERE t.` + unfinished + ` AND t.lease < $1 AND (j.id IS NULL OR j.state IN ('running', 'completed', 'cancelled', 'discarded'))`

// takeOver gives a new job to each task whose node has been killed, frozen or cut off.
func (n *Node) takeOver(ctx context.Context) error {
	var found bool
	err := n.store.view(ctx, func(t *tx) error {
		found = len(n.lostTasks(t)) > 0
		return nil
	})
	if err != nil || !found {
		return err
	}
	return n.store.update(ctx, func(t *tx) error {
		for id, f := range n.lostTasks(t) {
			k, _ := t.task(id)
			// A lost node is not the source's failure, and uses up no retry.
			if k.state == "running" {
				k.state = "waiting"
				t.record(f, k, Lost, 0, "node "+k.node+" went silent, so the job was taken over")
				t.afterCommit(func() { f.log.Warn("taking over the job of a lost node", "node", k.node) })
			}
			t.requeue(f, k)
		}
		t.afterCommit(n.tidySoon)
		return nil
	})
}

// lostTasks returns the flow of each by its id.
func (n *Node) lostTasks(t *tx) map[string]*flow {
	since, lost := t.now.add(-n.lease), map[string]*flow{}
	for r := range t.rows(silentTasks, t.now) {
		var flow, id string
		if r.into(&flow, &id) && n.workers[flow] != nil {
			lost[id] = n.workers[flow].base()
		}
	}
	// A job that has only just left its queue has had no time to reach its task.
	for id := range lost {
		k, _ := t.task(id)
		job, err := n.river.JobGetTx(t.ctx, t.sql, k.job)
		if err != nil && !errors.Is(err, rivertype.ErrNotFound) {
			t.err = cmp.Or(t.err, err)
		} else if err == nil && job.State == rivertype.JobStateRunning && job.AttemptedAt != nil && stampOf(*job.AttemptedAt) >= since {
			delete(lost, id)
		}
	}
	return lost
}
