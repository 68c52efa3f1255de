package jobs

import (
	"errors"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/callerror"
	"github.com/sturdy/sturdy/runtime/jobs/internal/groups"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A recheck is the second read of a time range. It delivers the records that the first did not.

// recheckAfter returns 0 if the input makes no rechecks.
func (c *collector) recheckAfter() time.Duration {
	if !readsRanges(c.kind) {
		return 0
	}
	return seconds(*c.settings.RecheckSeconds)
}

// startRecheck starts the recheck that has been due for longest. If none is due, it has the input
// woken for the next. If rechecks have been turned off, it drops those that come due.
func (c *collector) startRecheck(t *store.Tx) (started bool) {
	for readsRanges(c.kind) && !started {
		g, found := t.NextGroupToRecheck(c.id)
		if !found {
			break
		}
		if g.RecheckDue > t.Now {
			c.wakeAt(t, g.RecheckDue)
			break
		}
		switch r, due := t.NextRecheck(g.ID); {
		case due == 0 || due > t.Now:
		case c.recheckAfter() == 0:
			t.DeleteRecheck(g.ID, r)
		default:
			t.StartTask(store.Task{Flow: c.id, Kind: store.Recheck, Group: g.ID, Range: r})
			started = true
		}
		groups.Save(t, &g, c.split())
	}
	return started
}

func (c *collector) finishRecheck(t *store.Tx, a *attempt) {
	t.DeleteRecheck(a.task.Group, a.task.Range)
	state, late, changed := t.Flow(c.id), a.records-a.result.changed, a.result.changed
	if state.Late, state.Changed = state.Late+late, state.Changed+changed; a.records > 0 {
		t.AfterCommit(func() {
			c.logWithKeys(a).Info("reading a range again found more", "from", a.task.From.UTC(), "to", a.task.To.UTC(), "late", late, "changed", changed)
		})
	}
}

// giveUpRecheck tries again later, unless the source refuses the range. It may have deleted it, and
// then the recheck would fail for ever.
func (c *collector) giveUpRecheck(t *store.Tx, task store.Task, err error) {
	t.DeleteTask(task.ID)
	if callerror.IsPermanent(err) && !callerror.RefusesClient(err) || errors.Is(err, errCrashes) {
		t.DeleteRecheck(task.Group, task.Range)
	} else {
		t.PostponeRecheck(task.Group, task.Range, t.Now.Add(max(c.recheckAfter(), seconds(*c.retry.BackoffSeconds))))
	}
}
