package jobs

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// takeOver requeues each task whose node has been killed, frozen or cut off from the store.
func (n *Node) takeOver(t *store.Tx) error {
	for _, task := range n.lostTasks(t) {
		// A lost node is not a failure of the source, so it uses up no retry.
		if task.State == store.Running {
			task.State, task.Due = store.Waiting, task.LeaseExpiry
			recordAttempt(t, task, Lost, 0, "node "+task.Node+" went silent, so the job was taken over")
			t.AfterCommit(func() { n.workers[task.Flow].base().log.Warn("taking over the job of a lost node", "node", task.Node) })
		}
		t.Requeue(task)
	}
	t.AfterCommit(n.requestCleanup)
	return nil
}

// lostTasks leaves out the tasks of the flows that this node does not declare.
func (n *Node) lostTasks(t *store.Tx) []store.Task {
	return slices.DeleteFunc(t.LostTasks(n.takeoverTimeout), func(task store.Task) bool { return n.workers[task.Flow] == nil })
}
