package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/groups"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// register adds this node's inputs and outputs to the store, and reports where the two disagree.
func (n *Node) register(t *store.Tx) error {
	if err := n.checkOwner(t); err != nil {
		return err
	} else if owner, _ := t.Connector(); owner == "" {
		t.AfterCommit(func() { n.log.Info("the store is new, so each input starts from its beginning") })
	}
	t.SetConnector(n.connector.Name, n.routes)
	t.LoadFlows()
	var errs []error
	for _, in := range n.inputs {
		errs = append(errs, in.register(t))
	}
	for _, out := range n.outputs {
		t.Flow(out.id) // creates the row if it is missing
	}
	n.warnOfUndeclared(t, "batches", t.DeliveriesByOutput())
	n.warnOfUndeclared(t, "jobs", t.OpenTasksByInput())
	n.loadCallDefaults(t)
	return errors.Join(errs...)
}

func (n *Node) checkOwner(t *store.Tx) error {
	if owner, _ := t.Connector(); owner != "" && owner != n.connector.Name {
		return fmt.Errorf("%s.Store: it belongs to the connector %s, and this is %s; give each a store of its own",
			jobsKey, owner, n.connector.Name)
	}
	return nil
}

func (n *Node) warnOfUndeclared(t *store.Tx, what string, counts []store.FlowCount) {
	for _, c := range counts {
		if role, name, _ := strings.Cut(c.Flow, "_"); n.workers[c.Flow] == nil {
			t.AfterCommit(func() {
				n.log.Warn("the store keeps "+what+" for an "+role+" that is not declared", role, name, what, c.Count)
			})
		}
	}
}

// describeRoutes lists which input goes to which output, sorted so that nodes can compare lists.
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

// checkRoutes warns once if a node that started later has other routes. This is not an error,
// because it also happens while a cluster is being upgraded.
func (n *Node) checkRoutes(t *store.Tx) {
	if owner, latest := t.Connector(); owner != "" && latest != n.routes && !n.warnedOfRoutes.Swap(true) {
		n.log.Warn("another node declares other inputs or outputs; what this node collects goes only to its own",
			"here", n.routes, "there", latest)
	}
}

// register stores a new input, or applies a changed Schedule, StartTime or StartNumber.
func (c *collector) register(t *store.Tx) error {
	if err := c.checkTimes(t.Now.UTC()); err != nil {
		return err
	}
	defer c.skip(t)
	first, configured := c.firstCheckpoint(t.Now)
	state := t.Flow(c.id)
	if state.Schedule != c.settings.Schedule {
		state.Schedule, state.NextRun = c.settings.Schedule, store.TimeOf(c.schedule.First(t.Now.UTC()))
	}
	if state.Kind == "" {
		if state.Kind, state.Origin, state.Start = c.kind, first, first; c.kind != byKeyedTime {
			state.Checkpoint = first
		}
	} else if state.Kind != c.kind {
		return fmt.Errorf("input %s: its checkpoint is of the kind %q in the store and %q in the code; "+
			"give the input a new name to start afresh", c.name, state.Kind, c.kind)
	}
	if c.kind == byTime && state.Checkpoint != "" {
		if err := c.createGroup(t, state); err != nil {
			return err
		}
	}
	switch {
	case !configured || first == state.Start:
	case readsRanges(c.kind):
		return c.applyStartTime(t, state, first)
	case state.LastSuccess == 0:
		state.Start, state.Checkpoint = first, first
	default:
		c.warnOfIgnoredStart(t, "StartNumber", state.Checkpoint)
	}
	return nil
}

func (c *collector) checkTimes(now time.Time) error {
	for _, setting := range c.settings.times() {
		if at, _ := time.Parse(time.RFC3339, setting.value); readsRanges(c.kind) && at.After(now.Add(clockTolerance)) {
			return &SettingError{inputKey(c.name) + "." + setting.key, "it lies in the future, so nothing would be collected"}
		}
	}
	return nil
}

// skip applies SkipBefore to every group.
func (c *collector) skip(t *store.Tx) {
	before, err := c.parseCheckpoint(c.settings.SkipBefore)
	if err == nil && groups.SkipBefore(t, c.id, before, c.split()) {
		t.AfterCommit(func() {
			c.log.Warn("what was not collected from before SkipBefore is given up", "before", c.settings.SkipBefore)
		})
	}
}

// createGroup moves a time checkpoint into a group: that of a new input, or one from version 1 of the
// store together with its tasks.
func (c *collector) createGroup(t *store.Tx, state *store.Flow) error {
	start, startErr := c.parseCheckpoint(state.Start)
	checkpoint, err := c.parseCheckpoint(state.Checkpoint)
	if err := cmp.Or(err, startErr); err != nil {
		return err
	}
	groups.Create(t, state, start, checkpoint, c.split())
	if state.Checkpoint, state.GaveUpAt = "", 0; state.Target > 0 {
		state.Wake = t.Now
	}
	return nil
}

// firstCheckpoint returns where a new input starts, and whether a setting says so.
func (c *collector) firstCheckpoint(now store.Time) (checkpoint string, configured bool) {
	switch start, err := time.Parse(time.RFC3339, c.settings.StartTime); {
	case c.kind == byNumber && c.settings.StartNumber != nil:
		return strconv.FormatInt(*c.settings.StartNumber, 10), true
	case c.kind == byNumber:
		return "0", false
	case !readsRanges(c.kind):
		return "", false
	case err == nil:
		return formatCheckpoint(store.TimeOf(start)), true
	}
	return formatCheckpoint(c.rangeEnd(now)), false
}

// applyStartTime handles a changed StartTime. Moving it back starts a backfill: the next run
// collects the gap before the old start. Moving it forward again cancels that backfill, but never
// skips records from the input's original start onwards.
func (c *collector) applyStartTime(t *store.Tx, state *store.Flow, startTime string) error {
	wanted, _ := c.parseCheckpoint(startTime)
	origin, err := c.parseCheckpoint(state.Origin)
	if err != nil {
		return err
	}
	var earlier, later, ignored store.Time // the time from which each applies, in some group
	for _, g := range t.Groups(c.id) {
		switch checkpoint := g.Checkpoint(); {
		case wanted > checkpoint && wanted <= origin:
			later, g.Start, state.NextRun = checkpoint, wanted, t.Now
			groups.SkipToStart(t, &g)
		case wanted > checkpoint:
			ignored = checkpoint
		case wanted < g.Start:
			earlier, g.Start, g.Gaps = g.Start, wanted, groups.With(g.Gaps, store.Range{From: wanted, To: g.Start})
		}
		groups.Save(t, &g, c.split())
	}
	if state.Start = startTime; ignored != 0 {
		c.warnOfIgnoredStart(t, "StartTime", formatCheckpoint(ignored))
	}
	t.AfterCommit(func() {
		if later != 0 {
			c.log.Warn("StartTime is later than before; the difference is no longer collected", "from", formatCheckpoint(later), "to", startTime)
		}
		if earlier != 0 {
			c.log.Info("StartTime is earlier than before; the next run collects the difference", "from", startTime, "to", formatCheckpoint(earlier))
		}
	})
	return nil
}

func (c *collector) warnOfIgnoredStart(t *store.Tx, key, checkpoint string) {
	const advice = " has no effect, as the input goes on from its checkpoint; give it a new name to start afresh"
	t.AfterCommit(func() { c.log.Warn(key+advice, "checkpoint", checkpoint) })
}
