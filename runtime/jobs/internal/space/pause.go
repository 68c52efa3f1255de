package space

import (
	"context"
	"slices"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// pauseName is the key of the pause among the saved settings, where every node can read it.
const pauseName = "pause:inputs"

// A pause is the stored state of the cluster's inputs.
type pause struct {
	// Reason is empty unless the inputs are paused.
	Reason string
	// Needed is the room to wait for, so that a stopped attempt gets further next time.
	Needed int64
	// StoppedAt is when the latest attempt was stopped.
	StoppedAt store.Time
	// Stopped lists the tasks that had an attempt stopped. It outlasts the pause.
	Stopped []string
}

func pauseOf(t *store.Tx) (p pause) {
	t.LoadSetting(pauseName, &p)
	return p
}

func (g *Guard) loadPause(ctx context.Context) (p pause, err error) {
	err = g.store.ReadSetting(ctx, pauseName, &p)
	return p, err
}

// PauseReason says why the inputs are paused, and is empty if they are not.
func PauseReason(t *store.Tx) string { return pauseOf(t).Reason }

// MayStart reports whether an input's task may start an attempt. Tasks that were stopped run one
// at a time, since attempts that fit only singly would otherwise stop each other for ever.
// A recheck may start during a pause, until it is stopped.
func MayStart(t *store.Tx, task store.Task) bool {
	p := pauseOf(t)
	if !slices.Contains(p.Stopped, task.ID) {
		return p.Reason == "" || task.Kind == store.Recheck
	}
	return p.Reason == "" && !slices.ContainsFunc(p.Stopped, func(id string) bool {
		other, _ := t.Task(id)
		return id != task.ID && other.State == store.Running
	})
}

func (g *Guard) pause(ctx context.Context, reason string) error {
	if p, err := g.loadPause(ctx); err != nil || p.Reason == reason {
		return err
	}
	return g.store.Update(ctx, func(t *store.Tx) error {
		g.savePause(t, pauseOf(t), reason)
		return nil
	})
}

// savePause saves p with a new reason, and logs a change.
func (g *Guard) savePause(t *store.Tx, p pause, reason string) {
	switch reason {
	case p.Reason:
	case "":
		t.WakeInputs()
		t.AfterCommit(func() { g.log.Info("the store has room again, and inputs resume") })
	default:
		t.AfterCommit(func() { g.log.Error("inputs are paused until the store has room", "reason", reason) })
	}
	p.Reason = reason
	t.ReplaceSetting(pauseName, p)
}

// resumeIfEnough waits for the room that the stopped attempts need, unless the backlog is so
// small that waiting would bring no more.
func (g *Guard) resumeIfEnough(ctx context.Context, r room) error {
	if !r.ample {
		return nil
	}
	var seen pause
	var enough bool
	err := g.store.View(ctx, func(t *store.Tx) {
		// The room may have been measured before the latest stop, or before its node has made room.
		seen = pauseOf(t)
		sinceStop := t.Now.Sub(seen.StoppedAt).Abs()
		if seen.Reason == "" || sinceStop < 3*g.checkInterval {
			return
		}
		// Of a disk that cannot be seen, only the spare bytes beside the reserve are known to be
		// free. Someone may have enlarged it, though, so the wait for more has an end.
		if !r.diskSeen && seen.Reason == diskIsFull && sinceStop < 10*g.probeInterval {
			r.bytes = min(r.bytes, store.SpareBytes)
		}
		enough = r.bytes >= seen.Needed || t.OtherBytes("") <= seen.Needed/10
	})
	if err != nil || !enough {
		return err
	}
	return g.store.Update(ctx, func(t *store.Tx) error {
		if p := pauseOf(t); p.Reason == seen.Reason && p.StoppedAt == seen.StoppedAt {
			p.Needed = 0
			g.savePause(t, p, "")
		}
		return nil
	})
}
