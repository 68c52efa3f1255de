package jobs

import (
	"fmt"
	"time"
)

// The range of a run reaches from the checkpoint to its target. It is cut into tasks
// a few at a time, so that a long outage does not fill the store with them. A task
// that succeeds beyond one that has not is kept as done, until the gap is closed.

// checkpoint returns the one spelling of a time, since the store compares them as text.
func (s stamp) checkpoint() string { return s.time().Format(time.RFC3339Nano) }

// settled returns where a range ends: on a whole second, as many sources drop fractions.
func (c *collector) settled(now stamp) stamp {
	return stampOf(now.time().Add(-seconds(*c.settings.SettleSeconds)).Truncate(time.Second))
}

func (c *collector) parseCheckpoint(text string) (stamp, error) {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return 0, fmt.Errorf("input %s: the stored checkpoint is damaged: %w", c.name, err)
	}
	return stampOf(parsed), nil
}

func (c *collector) startRange(t *tx, checkpoint string) error {
	from, err := c.parseCheckpoint(checkpoint)
	if err != nil {
		return err
	}
	t.exec(`UPDATE sturdy_flow SET checkpoint = $2, planned = $3, target = $4 WHERE flow = $1`,
		c.id, from.checkpoint(), from, c.settled(t.now))
	c.cut(t)
	return nil
}

// cut adds tasks for the next parts of the range that have none. Those that were given
// up keep their places until the next run, so a source that is down ends the run.
func (c *collector) cut(t *tx) {
	var planned, target stamp
	t.row(`SELECT planned, target FROM sturdy_flow WHERE flow = $1`, c.id).into(&planned, &target)
	split, open := time.Duration(*c.settings.SplitSeconds)*time.Second, c.openTasks(t)
	for open < c.places() && planned < target && t.err == nil {
		end, doneFrom, doneTo := target, target, target
		if split > 0 {
			end = min(end, planned.add(split))
		}
		t.row(`SELECT range_from, range_to FROM sturdy_task WHERE flow = $1 AND state = 'done' AND range_to > $2 ORDER BY range_from LIMIT 1`, c.id, planned).
			into(&doneFrom, &doneTo)
		if doneFrom <= planned {
			planned = doneTo
			continue
		}
		end = min(end, doneFrom)
		t.addTask(c.flow, planned, end)
		planned, open = end, open+1
	}
	t.exec(`UPDATE sturdy_flow SET planned = $2 WHERE flow = $1`, c.id, planned)
}

// finishRange joins a task that has succeeded with those that are done on either side.
// The checkpoint moves only if it stands at their start, and the result says whether it did.
func (c *collector) finishRange(t *tx, k task) (moved bool) {
	t.row(`DELETE FROM sturdy_task WHERE flow = $1 AND state = 'done' AND range_to = $2 RETURNING range_from`, c.id, k.from).into(&k.from)
	t.row(`DELETE FROM sturdy_task WHERE flow = $1 AND state = 'done' AND range_from = $2 RETURNING range_to`, c.id, k.to).into(&k.to)
	if moved = c.swapCheckpoint(t, k.from.checkpoint(), k.to.checkpoint()); moved {
		t.deleteTask(k.id)
		// The checkpoint may have passed over what an earlier run did, and cut has yet to reach.
		t.exec(`UPDATE sturdy_flow SET planned = $2 WHERE flow = $1 AND planned < $2`, c.id, k.to)
	} else {
		t.exec(`UPDATE sturdy_task SET state = 'done', token = '', range_from = $2, range_to = $3 WHERE id = $1`, k.id, k.from, k.to)
	}
	c.cut(t)
	return moved
}
