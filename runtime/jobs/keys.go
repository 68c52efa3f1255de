package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/groups"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/jobs/internal/usercall"
)

func (c *collector) groups(t *store.Tx) groups.Set {
	return groups.Set{Tx: t, Flow: c.id, Size: *c.settings.GroupSize, Split: c.split()}
}

func (in inputFuncs) sortedKeys(ctx context.Context) ([]string, error) {
	keys, err := usercall.For(ctx, func() ([]string, error) { return in.listKeys(ctx) })
	if err != nil {
		return nil, fmt.Errorf("listing the keys: %w", err)
	}
	keys = slices.Clone(keys) // the function may return a slice that it keeps
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

// list asks for the input's keys. The attempt's next checkpoint is their digest.
func (c *collector) list(ctx context.Context, a *attempt) (err error) {
	if a.keys, err = c.sortedKeys(ctx); err != nil {
		return err
	}
	digest := sha256.New()
	var entry []byte
	for _, key := range a.keys {
		entry = append(binary.AppendUvarint(entry[:0], uint64(len(key))), key...)
		digest.Write(entry)
	}
	a.nextCheckpoint = hex.EncodeToString(digest.Sum(nil))
	return nil
}

// setKeys stores the keys that an attempt has listed, if they have changed.
func (c *collector) setKeys(t *store.Tx, a *attempt) {
	state := t.Flow(c.id)
	if state.KeyDigest == a.nextCheckpoint {
		return
	}
	start, _ := c.parseCheckpoint(state.Start) // register has written it
	if skipBefore, err := c.parseCheckpoint(c.settings.SkipBefore); err == nil {
		start = max(start, skipBefore)
	}
	added, removed := c.groups(t).SetKeys(a.keys, start)
	state.KeyDigest = a.nextCheckpoint
	t.AfterCommit(func() {
		if c.log.Info("the keys have changed", "keys", len(a.keys), "added", added, "removed", removed); len(a.keys) == 0 {
			c.log.Warn("the input lists no keys, so it collects nothing")
		}
	})
}

// RetryKeys retries the failed reads of a [KeyedTimeInput]'s keys at once. The keys that failed
// together with them are retried too.
func (n *Node) RetryKeys(ctx context.Context, input string, keys []string) error {
	return n.updateKeys(ctx, input, keys, false, func(t *store.Tx, in *collector, g *store.Group) {
		for _, task := range t.GroupTasks(g.ID) {
			switch task.State {
			case store.Failed:
				t.DeleteTask(task.ID)
			case store.Parked:
				makeDue(t, in, []store.Task{task})
			default:
			}
		}
		t.Flow(in.id).Hold = 0
	})
}

// BackfillKeys collects the range from <= t < to for keys of a [KeyedTimeInput], after their new
// records. A zero to means up to the present. What was collected before is delivered again.
func (n *Node) BackfillKeys(ctx context.Context, input string, keys []string, from, to time.Time) error {
	if from.IsZero() || from.After(time.Now()) || !to.IsZero() && !from.Before(to) {
		return errors.New("a backfill must start in the past, and before its end")
	}
	return n.updateKeys(ctx, input, keys, true, func(_ *store.Tx, _ *collector, g *store.Group) {
		r := store.Range{From: store.TimeOf(from), To: g.Head}
		if !to.IsZero() {
			r.To = min(r.To, store.TimeOf(to))
		}
		g.Gaps = groups.With(g.Gaps, r)
	})
}

// CancelBackfill ends the part of [Node.BackfillKeys] that lies before the start of the keys, such as a
// range that the source no longer has. It skips nothing that the input would have collected by itself.
func (n *Node) CancelBackfill(ctx context.Context, input string, keys []string) error {
	return n.updateKeys(ctx, input, keys, true, func(t *store.Tx, _ *collector, g *store.Group) { groups.SkipToStart(t, g) })
}

// updateKeys changes the groups that hold the keys. If apart is set, it first moves the keys into groups
// of their own. It changes nothing if the input does not list one of the keys.
func (n *Node) updateKeys(ctx context.Context, input string, keys []string, apart bool, change func(*store.Tx, *collector, *store.Group)) error {
	return n.withKeyedInput(input, func(in *collector) error {
		return n.store.Update(ctx, func(t *store.Tx) error {
			found := map[string]bool{}
			for _, key := range keys {
				found[key] = false
			}
			selected := in.groups(t).Select(apart, func(g *store.Group, key string) bool {
				_, chosen := found[key]
				if chosen = chosen && !g.Removed; chosen {
					found[key] = true
				}
				return chosen
			})
			if i := slices.IndexFunc(keys, func(key string) bool { return !found[key] }); i >= 0 {
				return fmt.Errorf("key %q of input %s: %w", keys[i], input, ErrNotFound)
			}
			for _, g := range selected {
				change(t, in, &g)
				groups.Save(t, &g, in.split())
			}
			in.dispatch(t)
			return nil
		})
	})
}

func (n *Node) withKeyedInput(name string, do func(*collector) error) error {
	return withWorker(n, "input", name, func(in *collector) error {
		if in.kind != byKeyedTime {
			return fmt.Errorf("keys of input %s: %w", name, ErrNotFound)
		}
		return do(in)
	})
}
