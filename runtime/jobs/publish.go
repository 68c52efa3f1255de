package jobs

import (
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// maxHold is how long records may wait for more to fill their batch.
const maxHold = 2 * time.Second

// publish hands the result of an attempt to the outputs. While an input is busy with further ranges
// or keys, the records that do not fill a batch are held in the store, to share a batch with theirs.
func (c *collector) publish(t *store.Tx, token string, r result, busy bool) {
	var held store.Held
	if readsRanges(c.kind) {
		held = t.Held(c.id)
	}
	limit := *c.settings.BatchRecords
	if held.Parts > 0 && (r.batches > 0 || held.Records+r.rest.Records > limit || held.Bytes+len(r.rest.Lines) > maxBatchBytes) {
		c.deliver(t, t.JoinParts(t.TakeParts(c.id)))
		held = store.Held{}
	}
	if r.batches > 0 {
		c.deliver(t, token)
	}
	deadline := t.Now.Add(maxHold)
	if held.Parts > 0 {
		deadline = held.Since.Add(maxHold)
	}
	inTime := deadline > t.Now && held.Since <= t.Now // the clock may have been set back
	switch records := held.Records + r.rest.Records; {
	case records == 0:
	case readsRanges(c.kind) && busy && inTime && records < limit && !c.node.stopping.Load():
		if c.wakeAt(t, deadline); r.rest.Records > 0 {
			t.Hold(c.id, held, r.rest)
		}
	default:
		var parts []store.Part
		if held.Parts > 0 {
			parts = t.TakeParts(c.id)
		}
		if r.rest.Records > 0 {
			parts = append(parts, r.rest)
		}
		c.deliver(t, t.JoinParts(parts))
	}
}

// deliver gives each output the batches that were staged under a token.
func (c *collector) deliver(t *store.Tx, token string) {
	for _, out := range c.outputs {
		t.Publish(out.id, c.name, token)
		out.dispatch(t)
	}
}
