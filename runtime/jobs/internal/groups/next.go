package groups

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// These limits keep a source that is down, or that refuses old ranges, from getting ever more tasks.
const (
	// maxFailing is the number of failing tasks at each end of a gap, at the head, and among rechecks.
	maxFailing = 2
	// maxTasks is the number of tasks from which a group starts no further backfill.
	maxTasks = 256
)

// IsFailing reports whether an attempt at a task has failed.
func IsFailing(task store.Task) bool { return task.Failures > 0 || task.State == store.Failed }

// IsNew reports whether a task reads what was its group's newest range.
func IsNew(task store.Task) bool { return task.Kind == store.ReadNew || task.Kind == store.RetryNew }

// Next returns the range that a group should read next, given its tasks and the end of the current run.
// The kind is 0 if there is none.
//
// The newest range comes first. Then come the gaps, newest first. A gap is read from its start, since
// the source may be about to delete its oldest records. While more reads fail at the start than at
// the end, as they do for records that are already deleted, it is read from its end.
func Next(g *store.Group, tasks []store.Task, target store.Time, split Split) (store.Range, store.Kind) {
	if g.Removed {
		return store.Range{}, 0
	}
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(task store.Task) bool { return task.Kind == store.Recheck })
	head, gaps, length := g.Head, g.Gaps, split.length(g.Span)
	atHead := slices.IndexFunc(tasks, func(task store.Task) bool { return task.To == g.Head })
	if head < target && (atHead < 0 || IsFailing(tasks[atHead])) {
		head, gaps = target, With(gaps, store.Range{From: head, To: target})
	}
	for _, gap := range slices.Backward(gaps) {
		free, failing := store.Ranges{gap}, []store.Task(nil)
		for _, task := range tasks {
			if task.From < gap.To && task.To > gap.From {
				if free = Without(free, task.Range); IsFailing(task) {
					failing = append(failing, task)
				}
			}
		}
		for _, r := range slices.Backward(free) {
			first, last := r, r
			if r.Duration() > length {
				first.To, last.From = r.From.Add(length), r.To.Add(-length)
			}
			before := count(failing, func(task store.Task) bool { return task.From < r.From })
			switch after := len(failing) - before; {
			case r.To == head && count(failing, IsNew) >= maxFailing:
			case r.To == head && g.HeadFailures > 0:
				return last, store.RetryNew
			case r.To == head:
				return last, store.ReadNew
			case g.HeadFailures >= maxFailing && atHead >= 0, len(tasks) >= maxTasks:
				return store.Range{}, 0
			case len(failing) >= 4*maxFailing && after > 0: // halving a failed range leaves more ends
			case before <= after && before < maxFailing:
				return first, store.Backfill
			case after < maxFailing:
				return last, store.Backfill
			}
		}
	}
	return store.Range{}, 0
}

// Begin records that a task is going to read a range that [Next] has returned.
func Begin(g *store.Group, r store.Range) {
	g.Gaps, g.Head = With(g.Gaps, store.Range{From: g.Head, To: r.To}), max(g.Head, r.To)
}

// Save saves a group, with the fields that tell where to look for work set from its stored tasks.
func Save(t *store.Tx, g *store.Group, split Split) {
	tasks := t.GroupTasks(g.ID)
	_, g.Next = Next(g, tasks, t.Flow(g.Flow).Target, split)
	failingRechecks := count(tasks, func(task store.Task) bool { return task.Kind == store.Recheck && IsFailing(task) })
	if g.RecheckDue = 0; !g.Removed && failingRechecks < maxFailing {
		_, g.RecheckDue = t.NextRecheck(g.ID)
	}
	t.SaveGroup(g)
}

func count(tasks []store.Task, matches func(store.Task) bool) (n int) {
	for _, task := range tasks {
		if matches(task) {
			n++
		}
	}
	return n
}
