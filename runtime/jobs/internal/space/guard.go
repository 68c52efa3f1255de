// Package space keeps the store of package jobs from filling its disk. It pauses the inputs of the
// whole cluster while there is no room, holds a reserve so that outputs can always drain, and
// notices a backlog that keeps growing.
//
// It imports only package store.
package space

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// The reasons for a pause. The console shows them, so they name no path and no server.
const (
	diskIsFull  = "the store's disk is nearly full"
	storeIsFull = "the store has reached MaxStoreMB"
)

// A Guard watches the space of one node's store. Its methods are safe for concurrent use, except
// that only one goroutine may call Check.
type Guard struct {
	store *store.Store
	log   *slog.Logger
	// limit is MaxStoreMB in bytes, or 0.
	limit int64
	// checkInterval is the time between two calls of Check, and probeInterval the time between two
	// tries to write the reserve to a disk that cannot be seen.
	checkInterval, probeInterval time.Duration

	// budget is how many bytes may be staged before the room is measured again.
	budget atomic.Int64
	// lastFull is when the disk was last found full, and lastFailure when the reserve last could
	// not be written for another reason.
	lastFull, lastFailure time.Time
}

// NewGuard returns a guard. A maxStoreMB of 0 means no limit.
func NewGuard(s *store.Store, log *slog.Logger, maxStoreMB int, checkInterval, probeInterval time.Duration) *Guard {
	return &Guard{store: s, log: log, limit: int64(maxStoreMB) * store.MB, checkInterval: checkInterval, probeInterval: probeInterval}
}

// A room is how much more the inputs may write, by the tighter of the disk and MaxStoreMB.
type room struct {
	bytes int64
	// reason names the tighter of the two.
	reason string
	// ample is true if both have a margin, so that inputs that resume do not pause again at once.
	ample    bool
	diskSeen bool
}

func (g *Guard) measure(ctx context.Context) (room, error) {
	r := room{bytes: math.MaxInt64, ample: true}
	free, size, err := g.store.Disk.Free(ctx)
	if r.diskSeen = size > 0; r.diskSeen {
		keepFree := min(max(size/20, 2*store.SpareBytes), 256*store.MB)
		r.bytes, r.reason, r.ample = free-keepFree, diskIsFull, free-keepFree >= keepFree/2
	}
	if g.limit > 0 && err == nil {
		var used int64
		if used, err = g.store.Disk.Used(ctx); g.limit-used < r.bytes {
			r.bytes, r.reason = g.limit-used, storeIsFull
		}
		r.ample = r.ample && g.limit-used >= g.limit/10
	}
	if err == nil {
		g.budget.Store(r.bytes / 8) // other nodes write too
	}
	return r, err
}

// Check pauses the inputs if there is no room, and resumes them if there is enough again.
func (g *Guard) Check(ctx context.Context) error {
	if g.store.Disk.IsFull() {
		g.lastFull = time.Now()
		return errors.Join(g.store.Disk.MakeRoom(ctx), g.pause(ctx, diskIsFull))
	}
	r, err := g.measure(ctx)
	if err != nil {
		return err
	}
	reserved, err := g.store.Disk.HasReserve(ctx)
	switch {
	case err != nil:
		return err
	case !reserved && !g.tryReserve(ctx, r):
		return g.pause(ctx, diskIsFull)
	case !reserved:
		if r, err = g.measure(ctx); err != nil {
			return err
		}
	}
	if r.bytes < 0 {
		return g.pause(ctx, r.reason)
	}
	return g.resumeIfEnough(ctx, r)
}

// tryReserve writes the reserve, and returns false if there is no room for it. A disk that cannot
// be seen is tried only now and then, because a try that fails fills it for a moment.
func (g *Guard) tryReserve(ctx context.Context, r room) (hasRoom bool) {
	if !r.diskSeen && time.Since(g.lastFull) < g.probeInterval {
		return false
	}
	if time.Since(g.lastFailure) < g.probeInterval {
		return true
	}
	err := g.store.Disk.WriteReserve(ctx)
	if store.IsDiskFull(err) {
		g.lastFull = time.Now()
		return false
	}
	if err != nil && ctx.Err() == nil {
		if g.lastFailure.IsZero() {
			g.log.Warn("the store's reserve cannot be written, so outputs may not drain if the disk fills", "error", err)
		}
		g.lastFailure = time.Now()
	}
	return true
}

// Shrink gives back the space of deleted batches, and tries harder while the inputs are paused.
func (g *Guard) Shrink(ctx context.Context) error {
	p, err := g.loadPause(ctx)
	if err != nil {
		return err
	}
	return g.store.Disk.Shrink(ctx, p.Reason != "")
}
