package jobs

import (
	"context"
	"slices"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// takeOver requeues each task whose node has been killed, frozen or cut off from the store.
func (n *Node) takeOver(ctx context.Context, t *store.Tx, lost []store.Task) {
	for _, task := range lost {
		w := n.workers[task.Flow]
		if _, found := t.Task(task.ID); !found {
			continue // its group has just been divided
		}
		if task.State != store.Running {
			t.Requeue(task)
			continue
		}
		// A lost node is not a failure of the source, so it uses up no retry.
		task.State, task.Due, task.Losses = store.Waiting, task.LeaseExpiry, task.Losses+1
		recordAttempt(t, task, Lost, 0, "node "+task.Node+" went silent, so the job was taken over")
		t.AfterCommit(func() { w.base().log.Warn("taking over the job of a lost node", "node", task.Node) })
		if isSuspect(task) {
			n.takeOverSuspect(ctx, t, w, task)
		} else {
			t.Requeue(task)
		}
	}
	t.AfterCommit(n.requestCleanup)
}

// lostTasks leaves out the tasks of the flows that this node does not declare.
func (n *Node) lostTasks(t *store.Tx, withStranded bool) []store.Task {
	lost := t.ExpiredTasks()
	if withStranded {
		lost = append(lost, t.StrandedTasks(n.takeoverTimeout/2)...)
	}
	return slices.DeleteFunc(lost, func(task store.Task) bool { return n.workers[task.Flow] == nil })
}
