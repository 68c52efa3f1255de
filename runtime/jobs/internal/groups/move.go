package groups

import (
	"math"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// Create inserts the only group of an input without keys. The input's existing tasks, which come
// from version 1 of the store, become the group's tasks and gaps.
func Create(t *store.Tx, flow *store.Flow, start, checkpoint store.Time, split Split) {
	g := store.Group{Flow: flow.ID, Start: start, Head: checkpoint}
	if flow.GaveUpAt != 0 {
		g.Health, g.Error, g.ErrorAt = store.GaveUp, flow.LastError, flow.LastErrorAt
	}
	t.InsertGroup(&g, nil)
	tasks := t.Tasks(flow.ID, store.Waiting, store.Running, store.Parked, store.Failed, store.Done)
	for _, task := range tasks {
		Begin(&g, task.Range)
	}
	for _, task := range tasks {
		if task.State == store.Done {
			g.Gaps = Without(g.Gaps, task.Range)
			t.DeleteTask(task.ID)
		} else {
			task.Kind, task.Group = store.Backfill, g.ID
			t.SaveTask(task)
		}
	}
	Save(t, &g, split)
}

// SkipToStart makes a group give up what it has yet to collect from before its Start.
func SkipToStart(t *store.Tx, g *store.Group) {
	g.Gaps, g.Head = Without(g.Gaps, store.Range{From: math.MinInt64, To: g.Start}), max(g.Head, g.Start)
	for _, task := range t.GroupTasks(g.ID) {
		if task.From < g.Start && task.Kind != store.Recheck {
			t.DeleteTask(task.ID)
		}
	}
	UpdateHealth(t, g, true)
}

// SkipBefore moves the start of an input's groups forward, and reports whether that skipped anything.
func SkipBefore(t *store.Tx, flow string, start store.Time, split Split) (skipped bool) {
	for _, g := range t.Groups(flow) {
		if g.Checkpoint() < start {
			g.Start, skipped = max(g.Start, start), true
			SkipToStart(t, &g)
			Save(t, &g, split)
		}
	}
	return skipped
}

// Rewind makes a group forget that it has read anything from end on, and reports whether it had.
func Rewind(t *store.Tx, g *store.Group, end store.Time) bool {
	if g.Head <= end {
		return false
	}
	g.Start, g.Head, g.Gaps = min(g.Start, end), end, Without(g.Gaps, store.Range{From: end, To: math.MaxInt64})
	for _, task := range t.GroupTasks(g.ID) {
		if task.To > end {
			t.DeleteTask(task.ID)
		}
	}
	for _, r := range t.Rechecks(g.ID) {
		if r.To > end {
			t.DeleteRecheck(g.ID, r)
		}
	}
	return true
}

// UpdateHealth is called after a task of a group has ended without a failure. A group that gave up
// stays so until its checkpoint has advanced, which shows that it is making up for that.
func UpdateHealth(t *store.Tx, g *store.Group, advanced bool) {
	if g.Health == store.Healthy || g.Health == store.GaveUp && !advanced && len(g.Gaps) > 0 {
		return
	}
	g.Health = store.Healthy
	for _, task := range t.GroupTasks(g.ID) {
		if task.State == store.Failed {
			g.Health = store.GaveUp
		} else if IsFailing(task) {
			g.Health = max(g.Health, store.Failing)
		}
	}
	if g.Health == store.Healthy {
		g.Error, g.ErrorAt = "", 0
	}
}
