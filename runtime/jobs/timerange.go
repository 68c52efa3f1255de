package jobs

import (
	"fmt"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A run of a time input covers the range from the checkpoint to a target. The range is split into
// tasks a few at a time, so that catching up after a long outage does not fill the store with
// them. A task that succeeds before an earlier one does is kept as Done until that gap is closed.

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

func (c *collector) startRange(t *store.Tx, state *store.Flow) error {
	from, err := c.parseCheckpoint(state.Checkpoint)
	if err == nil {
		state.Checkpoint, state.Planned, state.Target = formatCheckpoint(from), from, c.rangeEnd(t.Now)
		c.addRangeTasks(t, state)
	}
	return err
}

// addRangeTasks adds tasks for the next parts of the run's range, and skips the parts that are
// done. A task that was given up keeps its slot, so a source that is down soon ends the run.
func (c *collector) addRangeTasks(t *store.Tx, state *store.Flow) {
	done := t.Tasks(c.id, store.Done)
	for free := c.freeTaskSlots(t); free > 0 && state.Planned < state.Target; {
		if len(done) > 0 && done[0].From <= state.Planned {
			state.Planned, done = max(state.Planned, done[0].To), done[1:]
			continue
		}
		end := state.Target
		if split := *c.settings.SplitSeconds; split > 0 {
			end = min(end, state.Planned.Add(time.Duration(split)*time.Second))
		}
		if len(done) > 0 {
			end = min(end, done[0].From)
		}
		t.AddTask(c.id, state.Planned, end)
		state.Planned, free = end, free-1
	}
}

// finishRange merges the range of a successful task with the Done ranges that touch it. If the
// merged range starts at the checkpoint, the checkpoint advances to its end.
func (c *collector) finishRange(t *store.Tx, state *store.Flow, task store.Task) (advanced bool) {
	for _, done := range t.Tasks(c.id, store.Done) {
		if done.To == task.From || done.From == task.To {
			task.From, task.To = min(task.From, done.From), max(task.To, done.To)
			t.DeleteTask(done.ID)
		}
	}
	if advanced = state.Checkpoint == formatCheckpoint(task.From); advanced {
		// The merged range may include work of an earlier run, and so reach past what is planned.
		state.Checkpoint, state.Planned = formatCheckpoint(task.To), max(state.Planned, task.To)
		t.DeleteTask(task.ID)
	} else {
		task.State, task.Token = store.Done, ""
		t.SaveTask(task)
	}
	c.addRangeTasks(t, state)
	return advanced
}
