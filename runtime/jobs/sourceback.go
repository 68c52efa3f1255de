package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/callerror"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// sourceToWaitFor returns the name of the source whose call has failed, unless it has asked for a wait.
func (n *Node) sourceToWaitFor(err error) string {
	calls := callerror.Calls(err)
	for name, s := range n.connector.Sources {
		if slices.ContainsFunc(calls, s.Returned) && !callerror.RefusesClient(err) {
			return name
		}
	}
	return ""
}

// SourceIsBack retries at once the jobs that a failed call to one of [Connector.Sources] has parked, if
// their attempt started before the source came back. It leaves the jobs that the source asked to wait.
// An attempt may still be on its way to failing, so call it again for a while with the same time.
func (n *Node) SourceIsBack(ctx context.Context, name string, since time.Time) error {
	parked := func(t *store.Tx) []store.Task {
		tasks := t.TasksParkedFor(name, t.Now.Add(-time.Since(since)))
		return slices.DeleteFunc(tasks, func(task store.Task) bool { return name == "" || n.workers[task.Flow] == nil })
	}
	var found bool
	if err := n.store.View(ctx, func(t *store.Tx) { found = len(parked(t)) > 0 }); err != nil || !found {
		return err
	}
	return n.store.Update(ctx, func(t *store.Tx) error {
		byFlow := map[string][]store.Task{}
		for _, task := range parked(t) {
			byFlow[task.Flow] = append(byFlow[task.Flow], task)
		}
		for id, tasks := range byFlow {
			makeDue(t, n.workers[id], tasks)
			n.workers[id].dispatch(t)
		}
		return nil
	})
}
