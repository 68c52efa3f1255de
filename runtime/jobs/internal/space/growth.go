package space

import (
	"context"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A growth follows the number of records that wait for an output. Each run makes that number jump,
// so only its low points show whether the output keeps up.
type growth struct {
	// SampledAt and Records are the latest sample.
	SampledAt store.Time
	Records   int64
	// Lows holds the latest low points, each a tenth above the one before. A low point is dropped
	// when the backlog falls to it again.
	Lows []int64
	// Since is the time of the first low point.
	Since store.Time
}

// growingLows is the number of low points that make a growing backlog. One more is kept, so that
// a small dip does not end the warning.
const growingLows = 5

func growthName(output string) string { return "growth:" + output }

func (g *growth) isGrowing() bool { return len(g.Lows) >= growingLows }

func (g *growth) add(now store.Time, records int64) {
	g.Lows = slices.DeleteFunc(g.Lows, func(low int64) bool { return low >= records })
	if low := g.Records; low > 0 && records > low {
		if len(g.Lows) == 0 {
			g.Lows, g.Since = []int64{low}, g.SampledAt
		} else if last := g.Lows[len(g.Lows)-1]; low > last+last/10 {
			g.Lows = append(g.Lows[max(len(g.Lows)-growingLows, 0):], low)
		}
	}
	g.SampledAt, g.Records = now, records
}

// GrowingSince returns when an output's backlog began to grow although its sends succeed, or zero.
func GrowingSince(t *store.Tx, output string) time.Time {
	var g growth
	if t.LoadSetting(growthName(output), &g); !g.isGrowing() {
		return time.Time{}
	}
	if pending, _, _ := t.Backlog(output); pending.Batches == 0 {
		return time.Time{} // it has drained since the latest sample
	}
	return g.Since.UTC()
}

// SampleBacklog records the size of an output's backlog, unless a node has done so within the
// interval. It writes nothing for an output that keeps up, and reports whether the backlog has just
// come to count as growing.
func SampleBacklog(ctx context.Context, s *store.Store, output string, interval time.Duration) (began bool, err error) {
	var g growth
	var previous store.Time
	var changed bool
	err = s.View(ctx, func(t *store.Tx) {
		t.LoadSetting(growthName(output), &g)
		if previous = g.SampledAt; t.Now.Sub(previous).Abs() < interval {
			return
		}
		pending, _, oldest := t.Backlog(output)
		state := t.Flow(output)
		isDown := state.LastErrorAt > state.LastSuccess && state.LastSuccess < previous
		if isDown || t.Now.Sub(oldest) < interval {
			pending.Records = 0
		}
		wasGrowing := g.isGrowing()
		changed = g.Records > 0 || pending.Records > 0
		g.add(t.Now, pending.Records)
		began = g.isGrowing() && !wasGrowing
	})
	if err != nil || !changed {
		return false, err
	}
	err = s.Update(ctx, func(t *store.Tx) error {
		var stored growth
		if t.LoadSetting(growthName(output), &stored); stored.SampledAt == previous {
			t.ReplaceSetting(growthName(output), g)
		} else {
			began = false // another node was quicker
		}
		return nil
	})
	return began && err == nil, err
}
