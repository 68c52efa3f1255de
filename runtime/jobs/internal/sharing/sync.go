package sharing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// syncState is what a gate remembers of its claim from one sync to the next.
type syncState struct {
	claimed claim
	// unsure says that a write has failed, and may yet take effect. Only another write rules that out.
	unsure bool
	// short says that other nodes still hold a part of what this one is entitled to.
	short bool
	// turnBegan is when the node got a slot to send on, or zero if it has none.
	turnBegan time.Time
	// seenPause is the row's PausedUntil that the gate has applied.
	seenPause store.Time
}

var errConflict = errors.New("other nodes keep changing the source's row")

func (g *gate) requestSync() {
	select {
	case g.syncs <- struct{}{}:
	default:
	}
}

// run syncs until the source is no longer in use, or the node has stopped.
func (g *gate) run() {
	n := g.node
	for {
		stopping := n.Stopped()
		err := g.sync()
		n.mu.Lock()
		g.storeError = err
		done := stopping || g.isUnused(time.Now())
		wait := n.poll
		if done {
			g.stopLeaseTimer()
			delete(n.gates, g.address)
		} else if g.short && err == nil {
			wait /= 5
		}
		n.mu.Unlock()
		if done {
			return
		}
		select {
		case <-g.syncs:
		case <-time.After(wait):
		}
	}
}

func (g *gate) isUnused(now time.Time) bool {
	g.forgetIdleClients(now)
	return len(g.used) == 0 && g.lease.renewed.IsZero() && !g.unsavedPause.Until.After(now)
}

// sync brings the node's claim up to date, and starts again if another node's write comes between.
func (g *gate) sync() error {
	ctx, cancel := context.WithTimeout(g.node.ctx, max(g.node.storeTimeout, time.Second))
	defer cancel()
	for {
		if err := g.trySync(ctx); !errors.Is(err, errConflict) || ctx.Err() != nil {
			return err
		}
	}
}

// A reading is a row, with the time at which the store read it. That was between before and after.
type reading struct {
	shares
	now           store.Time
	before, after time.Time
}

// These two convert between the clocks, and err towards a later time.
func (r *reading) storeTime(t time.Time) store.Time {
	if !t.After(r.before) {
		return 0
	}
	return r.now.Add(t.Sub(r.before)) + 1
}
func (r *reading) localTime(t store.Time) time.Time { return r.after.Add(t.Sub(r.now)) }

// trySync lowers the gate's share before it writes the claim, and raises it only afterwards.
func (g *gate) trySync(ctx context.Context) error {
	n, r := g.node, &reading{before: time.Now()}
	old, now, err := n.store.Shares(ctx, g.address)
	if r.now, r.after = now, time.Now(); err != nil {
		return err
	}
	if old != "" {
		if err := json.Unmarshal([]byte(old), &r.shares); err != nil {
			return fmt.Errorf("the source's row in sturdy_source is damaged: %w", err)
		}
	}
	n.mu.Lock()
	p := g.plan(r)
	n.mu.Unlock()

	if p.write {
		var text []byte
		if r.Version, r.Written = r.Version+1, now; old == "" || !r.isEmpty(now) {
			text, _ = json.Marshal(r.shares) // it has only numbers and strings
		}
		swapped, err := n.store.SwapShares(ctx, g.address, old, string(text))
		if err != nil {
			g.unsure = true
			return err
		} else if !swapped {
			return errConflict
		}
		g.unsure = false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	g.apply(r, p)
	return nil
}

// A plan is what a sync does besides the change to its reading.
type plan struct {
	write bool
	// claim is zero if the node has none. usable is its share without the slots that are due to others.
	claim            claim
	entitled, usable share
	// notBefore is set if the claim gains parts of the rate.
	notBefore time.Time
	turnEnded bool
	pause     cluster.Pause
}

// plan changes the reading to what should be stored, and stops using whatever that gives up.
func (g *gate) plan(r *reading) (p plan) {
	n, now := g.node, r.after
	setBack := r.advance(r.now)
	p.pause = g.exchangePauses(r)
	g.checkLease(now)
	g.forgetIdleClients(now)

	var old claim
	i := r.index(g.id)
	if i >= 0 {
		old = r.Claims[i]
	} else {
		g.loseLease()
		i, r.Claims = len(r.Claims), append(r.Claims, claim{})
	}
	c := claim{ID: g.id, SendsUntil: r.now.Add(n.stopSending), Expires: r.now.Add(n.expire), Limits: g.ownLimits(), Streams: g.streams}
	leaving := n.stopped || len(g.used) == 0
	if !leaving {
		c.Wanted = min(g.wanted(now), c.MaxConcurrent)
		r.Claims[i] = c
		if p.turnEnded = g.hasHadTurn(now) && r.starves(); p.turnEnded {
			i, r.Claims = len(r.Claims)-1, append(slices.Delete(r.Claims, i, i+1), c)
		}
		p.entitled = r.entitlements()[i]
	}

	free := r.free(i)
	p.usable = share{min(p.entitled.Slots, free.Slots), p.entitled.RateParts}
	if p.usable.RateParts > free.RateParts {
		// With a sliver of the rate, one request would use up a long time.
		p.usable.RateParts = min(old.RateParts, p.usable.RateParts)
	}
	g.share = share{min(g.share.Slots, p.usable.Slots), min(g.share.RateParts, p.usable.RateParts)}
	c.share = share{max(p.usable.Slots, min(len(g.inFlight), old.Slots)), p.usable.RateParts}
	if c.RateParts < old.RateParts {
		r.RateFreeAt = max(r.RateFreeAt, r.storeTime(g.rateFreeAt))
	} else if c.RateParts > g.share.RateParts && r.RateFreeAt > 0 {
		p.notBefore = r.localTime(r.RateFreeAt)
		if old.RateParts == 0 { // nodes that join together should not then send together
			p.notBefore = p.notBefore.Add(time.Duration(min(i, wholeRate/c.RateParts-1)) * r.limits().Interval)
		}
	}

	if leaving && c.Slots == 0 {
		r.Claims = slices.Delete(r.Claims, i, i+1)
	} else {
		p.claim, r.Claims[i] = c, c
	}
	p.write = setBack || g.unsure || p.turnEnded || !p.pause.Until.IsZero() || differs(old, p.claim, len(r.Claims) > 1) ||
		p.claim.ID != "" && now.Sub(g.lease.renewed) >= n.renew
	return p
}

// differs ignores the demand of a node that is alone, which no other node needs to know.
func differs(a, b claim, hasPeers bool) bool {
	return a.ID != b.ID || a.share != b.share || a.Limits != b.Limits || hasPeers && (a.Wanted != b.Wanted || a.Streams != b.Streams)
}

// hasHadTurn requires a request, as a slow rate could otherwise use up every turn of a node.
func (g *gate) hasHadTurn(now time.Time) bool {
	return !g.turnBegan.IsZero() && now.Sub(g.turnBegan) >= g.node.turn && !g.lastSent.Before(g.turnBegan)
}

// exchangePauses applies the row's pause to the gate. It adds the gate's own pause to the row, and
// returns it.
func (g *gate) exchangePauses(r *reading) (saved cluster.Pause) {
	if r.PausedUntil != g.seenPause && r.PausedUntil > r.now {
		g.extendPause(cluster.Pause{Until: r.localTime(r.PausedUntil), Requested: r.localTime(r.RequestedUntil)})
	}
	if g.unsavedPause.Until.After(r.after) {
		saved = g.unsavedPause
		r.PausedUntil, r.RequestedUntil = max(r.PausedUntil, r.storeTime(saved.Until)), max(r.RequestedUntil, r.storeTime(saved.Requested))
	}
	return saved
}

// apply starts using what the store has confirmed.
func (g *gate) apply(r *reading, p plan) {
	now := time.Now()
	g.checkLease(now)
	switch {
	case p.claim.ID == "":
		g.loseLease()
	case p.write:
		g.renewLease(r.before)
	}
	g.share, g.claimed, g.cluster, g.nodes = p.usable, p.claim, r.limits(), len(r.Claims)
	g.notBefore, g.seenPause = later(g.notBefore, p.notBefore), r.PausedUntil
	g.short = len(g.queue) > 0 && p.usable != p.entitled || p.claim.Wanted > 0 && p.usable.Slots == 0
	if g.unsavedPause == p.pause {
		g.unsavedPause = cluster.Pause{}
	}
	if p.turnEnded || g.share.Slots <= g.streams {
		g.turnBegan = time.Time{}
	}
	if g.turnBegan.IsZero() && g.share.Slots > g.streams {
		g.turnBegan = now
	}
	g.wakeClients(now)
}
