package jobs

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// register makes the store know this node's flows, and reports where the two disagree.
func (n *Node) register(t *tx) error {
	var owner string
	if t.row(`SELECT connector FROM sturdy_store`).into(&owner); owner == "" {
		t.afterCommit(func() { n.log.Info("the store is new, so each input starts from its beginning") })
	} else if owner != n.connector.Name {
		return fmt.Errorf("%s.Store: it belongs to the connector %s, and this is %s; give each a store of its own", blockKey, owner, n.connector.Name)
	}
	t.exec(`UPDATE sturdy_store SET connector = $1, routes = $2`, n.connector.Name, n.routes)
	var errs []error
	for _, in := range n.inputs {
		errs = append(errs, in.register(t))
	}
	for _, out := range n.outputs {
		t.exec(`INSERT INTO sturdy_flow (flow) VALUES ($1) ON CONFLICT DO NOTHING`, out.id)
	}
	n.warnOfUndeclared(t, "output", "batches", `SELECT flow, count(*) FROM sturdy_delivery GROUP BY flow`)
	n.warnOfUndeclared(t, "input", "jobs", `SELECT flow, count(*) FROM sturdy_task WHERE flow LIKE 'input%' AND state <> 'done' GROUP BY flow`)
	n.loadCallDefaults(t)
	return errors.Join(errs...)
}

func (n *Node) warnOfUndeclared(t *tx, what, kept, query string) {
	for r := range t.rows(query) {
		var id string
		var count int
		if r.into(&id, &count) && n.workers[id] == nil {
			t.afterCommit(func() {
				n.log.Warn("the store keeps "+kept+" for an "+what+" that is not declared", what, nameOf(id), kept, count)
			})
		}
	}
}

// describeRoutes says which input goes to which outputs, in no matter of order.
func describeRoutes(inputs []*collector) string {
	var routes []string
	for _, in := range inputs {
		for _, out := range in.outputs {
			routes = append(routes, in.name+">"+out.name)
		}
	}
	slices.Sort(routes)
	return strings.Join(routes, " ")
}

// checkRoutes warns once if a node that started later sends records elsewhere. That
// cannot be refused, since it is also how a cluster is upgraded.
func (n *Node) checkRoutes(t *tx) {
	var latest string
	if t.row(`SELECT routes FROM sturdy_store`).into(&latest) && latest != n.routes && !n.outdated.Swap(true) {
		n.log.Warn("another node declares other inputs or outputs; what this node collects goes only to its own", "here", n.routes, "there", latest)
	}
}

func (c *collector) register(t *tx) error {
	first, given := c.firstCheckpoint(t.now)
	if start, err := time.Parse(time.RFC3339, first); err == nil && start.After(t.now.time().Add(clockSlack)) {
		return &SettingError{inputsKey(c.name) + ".StartTime", "it lies in the future, so nothing would be collected"}
	}
	t.exec(`INSERT INTO sturdy_flow (flow, kind, origin, start, checkpoint) VALUES ($1, $2, $3, $3, $3) ON CONFLICT DO NOTHING`, c.id, c.kind, first)
	t.exec(`UPDATE sturdy_flow SET schedule = $2, next_run = $3 WHERE flow = $1 AND schedule <> $2`,
		c.id, c.settings.Schedule, stampOf(c.schedule.first(t.now.time())))
	var stored kind
	var origin, start, checkpoint string
	var succeeded stamp
	if !t.row(`SELECT kind, origin, start, checkpoint, succeeded FROM sturdy_flow WHERE flow = $1`, c.id).into(&stored, &origin, &start, &checkpoint, &succeeded) {
		return nil
	}
	switch {
	case stored != c.kind:
		return fmt.Errorf("input %s: its checkpoint is of the kind %q in the store and %q in the code; give the input a new name to start afresh", c.name, stored, c.kind)
	case !given || first == start:
	case c.kind == byTime:
		return c.moveStart(t, first, origin, start, checkpoint)
	case succeeded == 0:
		t.exec(`UPDATE sturdy_flow SET start = $2, checkpoint = $2 WHERE flow = $1`, c.id, first)
	default:
		c.warnOfStart(t, "StartNumber", checkpoint)
	}
	return nil
}

// firstCheckpoint also reports whether the settings give it.
func (c *collector) firstCheckpoint(now stamp) (checkpoint string, given bool) {
	switch start, err := time.Parse(time.RFC3339, c.settings.StartTime); {
	case c.kind == byNumber && c.settings.StartNumber != nil:
		return strconv.FormatInt(*c.settings.StartNumber, 10), true
	case c.kind == byNumber:
		return "0", false
	case c.kind != byTime:
		return "", false
	case err == nil:
		return stampOf(start).checkpoint(), true
	}
	return c.settled(now).checkpoint(), false
}

// moveStart follows a changed StartTime. An earlier one opens a gap before what has been
// collected, which the next run fills. A later one may take that back, and skips
// nothing from the first start on.
func (c *collector) moveStart(t *tx, wantedText, originText, startText, checkpointText string) error {
	wanted, _ := c.parseCheckpoint(wantedText)
	origin, _ := c.parseCheckpoint(originText) // without one, nothing is taken back
	start, startErr := c.parseCheckpoint(startText)
	checkpoint, err := c.parseCheckpoint(checkpointText)
	switch {
	case startErr != nil || err != nil:
		return errors.Join(startErr, err)
	case wanted > checkpoint && wanted <= origin:
		c.skipTo(t, wanted)
		t.afterCommit(func() {
			c.log.Warn("StartTime is later than before; the difference is no longer collected", "from", checkpointText, "to", wantedText)
		})
	case wanted > checkpoint:
		c.warnOfStart(t, "StartTime", checkpointText)
	case wanted < start:
		if start < checkpoint {
			t.exec(`INSERT INTO sturdy_task (id, flow, state, range_from, range_to) VALUES ($1, $2, 'done', $3, $4)`, randomText(), c.id, start, checkpoint)
		}
		t.exec(`UPDATE sturdy_flow SET start = $2, checkpoint = $2 WHERE flow = $1`, c.id, wantedText)
		t.afterCommit(func() {
			c.log.Info("StartTime is earlier than before; the next run collects the difference", "from", wantedText, "to", startText)
		})
	}
	return nil
}

// skipTo ends the run, and moves the checkpoint to start, or past what is done from there on.
func (c *collector) skipTo(t *tx, start stamp) {
	checkpoint := start
	t.row(`SELECT range_to FROM sturdy_task WHERE flow = $1 AND state = 'done' AND range_from <= $2 AND range_to > $2`, c.id, start).into(&checkpoint)
	t.exec(`DELETE FROM sturdy_task WHERE flow = $1 AND (state <> 'done' OR range_from <= $2)`, c.id, start)
	t.exec(`UPDATE sturdy_flow SET start = $2, checkpoint = $3, next_run = $4 WHERE flow = $1`, c.id, start.checkpoint(), checkpoint.checkpoint(), t.now)
}

func (c *collector) warnOfStart(t *tx, key, checkpoint string) {
	t.afterCommit(func() {
		c.log.Warn(key+" has no effect, as the input goes on from its checkpoint; give it a new name to start afresh", "checkpoint", checkpoint)
	})
}
