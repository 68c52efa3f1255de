package jobs

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/callerror"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/jobs/internal/usercall"
	"github.com/sturdy/sturdy/runtime/source"
)

// When a read of several keys fails, either some of them are at fault or the source is down. A control
// read tells which: it asks for the same range of a single key, and its records are dropped. Only if it
// succeeds is the group divided, until each key at fault has a group of its own.

const (
	// narrowingParts is the number of groups that a failing group is divided into.
	narrowingParts = 10
	// maxControlKeys is how many of the failing group's keys are tried, if no other is known to work.
	maxControlKeys = 3
	// minOutage is the least time for which a failed control read is believed.
	minOutage = 5 * time.Second
)

// controlReads is what one node knows from an input's recent reads.
type controlReads struct {
	// reading lets one control read run at a time, so that the others can use its result.
	reading sync.Mutex
	goodKey atomic.Pointer[string]
	outage  atomic.Pointer[outage]
}

// An outage says that a control read has failed. For a while, no other is made for a range that ends
// as early. A later range still gets one, because the source may be refusing only old ranges.
type outage struct {
	rangeEnd store.Time
	until    time.Time
}

func (r *controlReads) succeeded(a *attempt) {
	r.goodKey.Store(new(a.keys[0]))
	if o := r.outage.Load(); o != nil && a.task.To <= o.rangeEnd {
		r.outage.Store(nil)
	}
}

// sourceIsUp makes a control read after an attempt has failed.
func (c *collector) sourceIsUp(ctx context.Context, failed *attempt) bool {
	r := &c.control
	r.reading.Lock()
	defer r.reading.Unlock()
	tries := maxControlKeys
	if o := r.outage.Load(); o != nil && failed.task.To <= o.rangeEnd {
		if tries = 1; time.Now().Before(o.until) {
			return false
		}
	}
	keys := slices.Clone(failed.keys)
	rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	good := r.goodKey.Load()
	if keys = keys[:min(len(keys), tries)]; good != nil {
		keys = []string{*good}
	}
	for _, key := range keys {
		control := &attempt{task: failed.task, keys: []string{key}}
		if ctx.Err() == nil && control.withTimeout(ctx, c.flow, func(ctx context.Context) error {
			return usercall.Do(ctx, func() error {
				_, err := c.collect(ctx, control, func(any) error { control.emitted.Add(1); return context.Cause(ctx) })
				return err
			})
		}) == nil {
			r.succeeded(control)
			return true
		}
	}
	r.goodKey.CompareAndSwap(good, nil) // it may be at fault itself
	r.outage.Store(&outage{failed.task.To, time.Now().Add(max(seconds(*c.retry.BackoffSeconds), minOutage))})
	return false
}

// narrow handles a failed read of several keys from a source that is up. A read that has failed only
// once may have had bad luck, and is repeated at once.
func (c *collector) narrow(t *store.Tx, a *attempt, err error) {
	cause, retried := c.node.errorText(err), slices.ContainsFunc(callerror.Calls(err), func(e *source.Error) bool { return e.Attempts > 1 })
	if a.task.Failures == 0 && !retried && !a.suspectKeys && !callerror.IsPermanent(err) {
		release(t, a.task, 1, 0)
		recordAttempt(t, a.task, Parked, 0, cause)
		return
	}
	c.divide(t, a.task.Group)
	a.offerJob(t)
	recordAttempt(t, a.task, Narrowed, 0, cause)
	t.AfterCommit(func() {
		c.logWithKeys(a).Warn("a group of keys failed, and is divided to find those at fault", "error", cause)
	})
}

// divide replaces a failing group with smaller ones, which count as healthy until they fail. Their
// reads are not urgent, so that keys which hang cannot take every slot.
func (c *collector) divide(t *store.Tx, group string) {
	g, _ := t.Group(group)
	g.Health, g.Error, g.ErrorAt, g.HeadFailures, g.Suspect = store.Healthy, "", 0, 1, true
	c.groups(t).Divide(g, (g.Size+narrowingParts-1)/narrowingParts)
}
