package jobs

import (
	"fmt"
	"time"
)

// A clock that has been ahead leaves runs, retries and checkpoints in the future. Once it
// is put right, inputs would stand still until then, and skip all that lies between.

// clockSlack allows for small corrections, and for times that come from another clock.
const clockSlack = time.Minute

func (t *tx) noteTime() { t.exec(`UPDATE sturdy_store SET seen = $1`, t.now) }

func (t *tx) isSetBack() bool { return t.seen.sub(t.now) > clockSlack }

// followClock starts afresh from the present all that a wrong clock has planned.
func (n *Node) followClock(t *tx) error {
	if !t.isSetBack() {
		return nil
	}
	t.noteTime()
	cause := fmt.Sprintf("the store's clock has been set back by %v or more", t.seen.sub(t.now).Round(time.Second))
	t.afterCommit(func() { n.log.Error(cause + "; what was waiting for a later time starts now") })
	t.exec(`DELETE FROM river_leader`) // whose term would last until then
	for _, in := range n.inputs {
		t.exec(`UPDATE sturdy_flow SET next_run = $2 WHERE flow = $1`, in.id, stampOf(in.schedule.first(t.now.time())))
		if in.kind == byTime {
			in.rewind(t, cause)
		}
	}
	for _, w := range n.workers {
		w.base().startNow(t, unfinished)
	}
	t.afterCommit(n.tidySoon)
	return nil
}

// rewind takes back the ranges that had not happened when they were collected. The
// last attempt that does not lie in the future is the last that had the right time.
func (c *collector) rewind(t *tx, cause string) {
	var believed stamp
	t.row(`SELECT coalesce(max(started), 0) FROM sturdy_history WHERE flow = $1 AND started <= $2`, c.id, t.now).into(&believed)
	if believed == 0 {
		believed, cause = t.now, cause+", and records from the time in which it was wrong may be missing"
	}
	back := c.settled(believed)
	t.exec(`DELETE FROM sturdy_task WHERE flow = $1 AND range_to > $2`, c.id, back)
	t.exec(`UPDATE sturdy_flow SET target = 0 WHERE flow = $1`, c.id)
	var checkpoint string
	t.row(`SELECT checkpoint FROM sturdy_flow WHERE flow = $1`, c.id).into(&checkpoint)
	if reached, err := c.parseCheckpoint(checkpoint); err == nil && reached > back {
		cause += "; the checkpoint goes back to " + back.checkpoint()
		t.exec(`UPDATE sturdy_flow SET checkpoint = $2, last_error = $3, last_error_at = $4 WHERE flow = $1`, c.id, back.checkpoint(), cause, t.now)
		t.afterCommit(func() { c.log.Error(cause) })
	}
}
