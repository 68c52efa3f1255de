package jobs

import (
	"container/heap"
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A KeyState sums up one key of a [KeyedTimeInput].
type KeyState string

// The states of a key.
const (
	// KeyFailed means that a read was given up, and that no later run has made up for it yet.
	KeyFailed KeyState = "failed"
	// KeyParked means that a read has failed, and is being retried.
	KeyParked KeyState = "parked"
	// KeyCollecting means that a range is being read, or waits for its turn.
	KeyCollecting KeyState = "collecting"
	// KeyIdle means that all is collected up to the key's last run.
	KeyIdle KeyState = "idle"
	// KeyRemoved means that the input no longer lists the key. It keeps its checkpoint.
	KeyRemoved KeyState = "removed"
)

var keyStatesWorstFirst = []KeyState{KeyFailed, KeyParked, KeyCollecting, KeyIdle, KeyRemoved}

func keyState(removed bool, health store.Health, hasWork bool) KeyState {
	switch {
	case removed:
		return KeyRemoved
	case health == store.GaveUp:
		return KeyFailed
	case health == store.Failing:
		return KeyParked
	case hasWork:
		return KeyCollecting
	}
	return KeyIdle
}

// A KeyQuery selects a page of keys.
type KeyQuery struct {
	// Search is text that a key must contain, in any letter case. State is empty for all states.
	Search        string
	State         KeyState
	Offset, Limit int
}

// KeyStatus is the state of one key.
type KeyStatus struct {
	Key   string
	State KeyState
	// Checkpoint is the time before which all is collected. Start is where the key began, so an earlier
	// Checkpoint means that [Node.BackfillKeys] is under way.
	Checkpoint, Start time.Time
	// Error is the last error of a key that is failed or parked. NextRetry is set while a read is parked.
	Error              string
	ErrorAt, NextRetry time.Time
}

// Keys returns a page of an input's keys and the number of all that match. They are ordered by state,
// with the worst first, and then by key.
func (n *Node) Keys(ctx context.Context, input string, q KeyQuery) (page []KeyStatus, matches int, err error) {
	offset, search := max(q.Offset, 0), strings.ToLower(q.Search)
	wanted := max(offset, offset+q.Limit)
	err = n.withKeyedInput(input, func(in *collector) error {
		return n.store.View(ctx, func(t *store.Tx) {
			var runs keyRuns
			for g, keys := range t.GroupsWithKeys(in.id) {
				state := keyState(g.Removed, g.Health, g.HasWork())
				if q.State != "" && q.State != state {
					continue
				}
				if search != "" {
					keys = slices.DeleteFunc(keys, func(key string) bool { return !strings.Contains(strings.ToLower(key), search) })
				}
				if matches += len(keys); len(keys) > 0 {
					runs = append(runs, &keyRun{group: g, rank: slices.Index(keyStatesWorstFirst, state), keys: keys})
				}
				if len(runs)/2 > wanted { // the first keys cannot come from more runs than there are keys
					sort.Sort(runs)
					runs = runs[:wanted]
				}
			}
			merged := heap.Interface(runs)
			heap.Init(merged)
			for i := range min(wanted, matches) {
				run := runs[0]
				if i >= offset {
					page = append(page, run.statusOfFirst(t))
				}
				run.keys = run.keys[1:]
				heap.Fix(merged, 0)
			}
		})
	})
	return page, matches, err
}

// A keyRun holds the keys of a group that match a query and have not been taken. They are sorted.
type keyRun struct {
	group  store.Group
	rank   int
	keys   []string
	status KeyStatus // set on first use
}

func (r *keyRun) statusOfFirst(t *store.Tx) KeyStatus {
	if r.status.State == "" {
		r.status = groupStatus(t, &r.group, keyStatesWorstFirst[r.rank])
	}
	r.status.Key = r.keys[0]
	return r.status
}

// keyRuns are a heap that merges the runs, which is many times faster than sorting all their keys.
type keyRuns []*keyRun

func (r keyRuns) Len() int      { return len(r) }
func (r keyRuns) Swap(i, j int) { r[i], r[j] = r[j], r[i] }
func (keyRuns) Push(any)        {} // a run stays in the heap, and sinks to its end once it is empty
func (keyRuns) Pop() any        { return nil }

func (r keyRuns) Less(i, j int) bool {
	a, b := r[i], r[j]
	if len(a.keys) == 0 || len(b.keys) == 0 {
		return len(a.keys) > 0
	}
	return a.rank < b.rank || a.rank == b.rank && a.keys[0] < b.keys[0]
}

func groupStatus(t *store.Tx, g *store.Group, state KeyState) KeyStatus {
	s := KeyStatus{State: state, Checkpoint: g.Checkpoint().UTC(), Start: g.Start.UTC(), Error: g.Error, ErrorAt: g.ErrorAt.UTCOrZero()}
	if g.Health != store.Healthy {
		for _, task := range t.GroupTasks(g.ID) {
			if task.State == store.Parked {
				s.NextRetry = earlier(s.NextRetry, task.Due)
			}
		}
	}
	return s
}
