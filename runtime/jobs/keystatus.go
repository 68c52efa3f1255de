package jobs

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/groups"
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
			first := groups.FirstKeys{Count: wanted}
			for g, keys := range t.GroupsWithKeys(in.id) {
				if state := keyState(g.Removed, g.Health, g.HasWork()); q.State == "" || q.State == state {
					keys = slices.DeleteFunc(keys, func(key string) bool { return search != "" && !strings.Contains(strings.ToLower(key), search) })
					matches += len(keys)
					first.Add(g, slices.Index(keyStatesWorstFirst, state), keys)
				}
			}
			byGroup := map[*store.Group]KeyStatus{}
			for g, key := range first.From(offset) {
				s, known := byGroup[g]
				if !known {
					s = groupStatus(t, g, keyState(g.Removed, g.Health, g.HasWork()))
					byGroup[g] = s
				}
				s.Key = key
				page = append(page, s)
			}
		})
	})
	return page, matches, err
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
