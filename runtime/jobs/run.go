package jobs

// dueInputs returns those whose time has come, and that no earlier run holds back.
func (n *Node) dueInputs(t *tx) (due []*collector) {
	for r := range t.rows(`SELECT flow FROM sturdy_flow f WHERE next_run BETWEEN 1 AND $1
		AND (kind = $2 OR NOT EXISTS (SELECT 1 FROM sturdy_task WHERE flow = f.flow AND `+unfinished+`))`, t.now, noCheckpoint) {
		var id string
		r.into(&id)
		if in, declared := n.workers[id].(*collector); declared {
			due = append(due, in)
		}
	}
	return due
}

// startRun looks again, since another node may have been quicker.
func (c *collector) startRun(t *tx) error {
	var due stamp
	var checkpoint string
	t.row(`SELECT next_run, checkpoint FROM sturdy_flow WHERE flow = $1`, c.id).into(&due, &checkpoint)
	if due > t.now || c.kind != noCheckpoint && t.hasTask(c.flow, unfinished) {
		return nil
	}
	t.exec(`UPDATE sturdy_flow SET next_run = $2 WHERE flow = $1`, c.id, c.nextRun(due, t.now))
	t.exec(`DELETE FROM sturdy_task WHERE flow = $1 AND state = 'failed'`, c.id)
	if c.kind == byTime {
		return c.startRange(t, checkpoint)
	}
	// Runs that are slower than their schedule, or that fail, must not pile up.
	if !t.hasTask(c.flow, `state = 'waiting'`) && c.openTasks(t) < c.places() {
		t.addTask(c.flow, 0, 0)
	}
	return nil
}

// places is how many tasks may be open at once: enough to keep several nodes busy.
func (c *collector) places() int { return 4 * *c.settings.Concurrency }

func (c *collector) openTasks(t *tx) (open int) {
	t.row(`SELECT count(*) FROM sturdy_task WHERE flow = $1 AND state <> 'done'`, c.id).into(&open)
	return open
}

func (c *collector) nextRun(due, now stamp) stamp {
	return stampOf(c.schedule.next(due.time(), now.time()))
}
