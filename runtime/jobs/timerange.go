package jobs

import (
	"errors"
	"fmt"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/callerror"
	"github.com/sturdy/sturdy/runtime/jobs/internal/groups"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// formatCheckpoint gives each time a single form, so that checkpoints can be compared as text.
func formatCheckpoint(t store.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func (c *collector) parseCheckpoint(text string) (store.Time, error) {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return 0, fmt.Errorf("input %s: the stored checkpoint is damaged: %w", c.name, err)
	}
	return store.TimeOf(parsed), nil
}

// rangeEnd returns now less SettleSeconds, on a whole second because many sources drop fractions.
func (c *collector) rangeEnd(now store.Time) store.Time {
	return store.TimeOf(now.UTC().Add(-seconds(*c.settings.SettleSeconds)).Truncate(time.Second))
}

func (c *collector) split() groups.Split {
	if c.settings.SplitSeconds == nil {
		return groups.DefaultSplit
	}
	length := time.Duration(*c.settings.SplitSeconds) * time.Second
	return groups.Split{First: length, Max: length}
}

// startReading lets every group read up to the present.
func (c *collector) startReading(t *store.Tx) {
	state := t.Flow(c.id)
	if state.Target = c.rangeEnd(t.Now); c.kind == byKeyedTime {
		rememberRun(state, t.Now)
		c.groups(t).Resize()
	}
	t.WakeGroups(c.id)
}

// finishRange records that an attempt has read its range.
func (c *collector) finishRange(t *store.Tx, a *attempt) {
	g, _ := t.Group(a.task.Group)
	checkpoint := g.Checkpoint()
	if a.task.Kind == store.Recheck {
		c.finishRecheck(t, a)
	} else {
		g.Gaps = groups.Without(g.Gaps, a.task.Range)
		c.split().Succeeded(&g.Span, a.task.Range, a.records, t.Now.Sub(a.task.Started))
		if c.recheckAfter() > 0 {
			t.AddRecheck(a.task, t.Now.Add(c.recheckAfter()), a.result.fingerprints)
		}
	}
	if groups.IsNew(a.task) {
		g.HeadFailures = 0
	}
	groups.UpdateHealth(t, &g, g.Checkpoint() > checkpoint)
	g.Suspect = g.Suspect && g.Health != store.Healthy
	groups.Save(t, &g, c.split())
}

// failRange records a failure in the task's group, and returns the range that a retry is to read.
// Call refreshGroup once the task is saved.
func (c *collector) failRange(t *store.Tx, a *attempt, failed failure, health store.Health) store.Range {
	// A wait that the source asks for applies to the whole input, unless it may concern only one key.
	if state := t.Flow(c.id); errors.Is(failed.err, errCrashes) || callerror.RefusesClient(failed.err) && len(a.keys) != 1 {
		state.Hold = max(state.Hold, failed.notBefore)
	}
	retry := a.task.Range
	if a.task.Kind == store.ListKeys {
		if a.task.Failures == 0 {
			c.startReading(t) // for the keys that are already known
		}
		return retry
	}
	g, _ := t.Group(a.task.Group)
	g.Health, g.Error, g.ErrorAt = max(g.Health, health), failed.cause, t.Now
	if groups.IsNew(a.task) && a.task.To == g.Head {
		g.HeadFailures++
	}
	if a.task.Kind != store.Recheck && !callerror.IsUnavailable(failed.err) {
		retry = c.split().Failed(&g.Span, retry, health == store.GaveUp)
	}
	t.SaveGroup(&g)
	return retry
}

// refreshGroup is called after a task has changed, since its group may then need another.
func (c *collector) refreshGroup(t *store.Tx, task store.Task) {
	if g, found := t.Group(task.Group); found {
		groups.Save(t, &g, c.split())
	}
}
