package groups

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A Set is the groups of one keyed input, within a transaction.
type Set struct {
	Tx   *store.Tx
	Flow string
	// Size is the most keys that a group may have.
	Size  int
	Split Split
}

// add inserts a copy of g for the keys, with the rechecks of the given groups.
func (s Set) add(g store.Group, keys []string, rechecksOf ...store.Group) store.Group {
	s.Tx.InsertGroup(&g, keys)
	for _, other := range rechecksOf {
		s.Tx.CopyRechecks(other.ID, g.ID)
	}
	Save(s.Tx, &g, s.Split)
	return g
}

// Divide replaces a group with groups of at most size keys. What its tasks were reading is read again.
func (s Set) Divide(g store.Group, size int) {
	for keys := range slices.Chunk(s.Tx.Keys(g.ID), size) {
		s.add(g, keys, g)
	}
	s.Tx.DeleteGroup(g.ID)
}

// Select returns the groups that hold chosen keys. If apart is set, it splits each group that has both
// chosen and other keys.
func (s Set) Select(apart bool, chosen func(g *store.Group, key string) bool) (selected []store.Group) {
	type mixed struct {
		store.Group
		in, out []string
	}
	var toSplit []mixed
	for g, keys := range s.Tx.GroupsWithKeys(s.Flow) {
		m := mixed{Group: g}
		for _, key := range keys {
			if chosen(&m.Group, key) {
				m.in = append(m.in, key)
			} else {
				m.out = append(m.out, key)
			}
		}
		if m.in != nil && (m.out == nil || !apart) {
			selected = append(selected, g)
		} else if m.in != nil {
			toSplit = append(toSplit, m)
		}
	}
	for _, m := range toSplit {
		s.add(m.Group, m.out, m.Group)
		selected = append(selected, s.add(m.Group, m.in, m.Group))
		s.Tx.DeleteGroup(m.ID)
	}
	return selected
}

// SetKeys makes the sorted list the input's keys. A new key starts at start. A key that is not
// listed keeps its state, and goes on from there if it is listed again.
func (s Set) SetKeys(listed []string, start store.Time) (added, removed int) {
	known := make([]bool, len(listed))
	for _, g := range s.Select(true, func(g *store.Group, key string) bool {
		i, found := slices.BinarySearch(listed, key)
		if found {
			known[i] = true
		}
		return found == g.Removed
	}) {
		if g.Removed = !g.Removed; g.Removed {
			removed += g.Size
		} else {
			added += g.Size
		}
		for _, task := range s.Tx.GroupTasks(g.ID) {
			s.Tx.DeleteTask(task.ID)
		}
		Save(s.Tx, &g, s.Split)
	}
	var fresh []string
	for i, key := range listed {
		if !known[i] {
			fresh = append(fresh, key)
		}
	}
	for keys := range slices.Chunk(fresh, s.Size) {
		s.Tx.InsertGroup(&store.Group{Flow: s.Flow, Start: start, Head: start}, keys)
	}
	return added + len(fresh), removed
}

// Resize divides the groups that are too large, and merges small groups that are in the same state.
func (s Set) Resize() {
	byHead := map[store.Time][]store.Group{}
	for _, g := range s.Tx.GroupsToResize(s.Flow, s.Size) {
		if g.Size > s.Size {
			s.Divide(g, s.Size)
		} else {
			byHead[g.Head] = append(byHead[g.Head], g)
		}
	}
	for _, small := range byHead {
		// Loading the rechecks is the costly part, so it is skipped for a group too large for any partner.
		smallest := small[len(small)-1].Size
		if small = slices.DeleteFunc(small, func(g store.Group) bool { return g.Size+smallest > s.Size }); len(small) > 1 {
			s.merge(small)
		}
	}
}

// merge packs groups with the same head and rechecks into as few as it easily can.
func (s Set) merge(small []store.Group) {
	type bin struct {
		rechecks []store.Range
		members  []store.Group
		size     int
	}
	var all, open []*bin
	for _, g := range small {
		rechecks := s.Tx.Rechecks(g.ID)
		i := slices.IndexFunc(open, func(b *bin) bool { return b.size+g.Size <= s.Size && slices.Equal(b.rechecks, rechecks) })
		if i < 0 {
			i, open = len(open), append(open, &bin{rechecks: rechecks})
			all = append(all, open[i])
		}
		if open[i].members, open[i].size = append(open[i].members, g), open[i].size+g.Size; open[i].size == s.Size {
			open = slices.Delete(open, i, i+1)
		}
	}
	for _, b := range all {
		if len(b.members) == 1 {
			continue
		}
		merged := b.members[0]
		var keys []string
		for _, g := range b.members {
			// The latest start makes an earlier StartTime repeat some records, and not skip any.
			keys, merged.Start = append(keys, s.Tx.Keys(g.ID)...), max(merged.Start, g.Start)
		}
		slices.Sort(keys)
		s.add(merged, keys, b.members...)
		for _, g := range b.members {
			s.Tx.DeleteGroup(g.ID)
		}
	}
}
