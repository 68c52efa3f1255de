package changes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Group holds the changes that touch exactly the same operations. Each change is in one group.
type Group struct {
	Operations *OperationSet `json:"operations"`
	// Indexes holds the position of each change in the list of all changes.
	Indexes []int    `json:"changes"`
	Changes []Change `json:"-"`
}

// ByOperations groups the changes that Compare returned. The groups that have a breaking change
// come first, and the changes that touch no operation come last.
func ByOperations(changes []Change) []Group {
	groups, positions := []Group{}, map[*OperationSet]int{}
	firstNames := map[*OperationSet][]string{}
	for i, c := range changes {
		at, seen := positions[c.Operations]
		if !seen {
			at, groups = len(groups), append(groups, Group{Operations: c.Operations})
			positions[c.Operations], firstNames[c.Operations] = at, c.Operations.first(namesInTitle)
		}
		groups[at].Indexes, groups[at].Changes = append(groups[at].Indexes, i), append(groups[at].Changes, c)
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(groups, func(a, b Group) int {
		x, y := firstNames[a.Operations], firstNames[b.Operations]
		return cmp.Or(rank[a.Changes[0].Breaking]-rank[b.Changes[0].Breaking], rank[len(x) > 0]-rank[len(y) > 0], slices.Compare(x, y))
	})
	return groups
}

const namesInTitle = 10

// Title names the group's operations, or the first few of them.
func (g Group) Title() string {
	names, n := strings.Join(g.Operations.first(namesInTitle), ", "), g.Operations.Len()
	switch {
	case n == 0:
		return "Other changes"
	case n <= namesInTitle:
		return names
	case n == len(g.Operations.all):
		return "All operations"
	}
	return fmt.Sprintf("%s and %d more", names, n-namesInTitle)
}

// Breaks says in words what the change breaks, and is empty if it breaks nothing.
func (c Change) Breaks() string {
	switch {
	case c.BreaksCallers && c.BreaksOlderServers:
		return "callers and older servers"
	case c.BreaksCallers:
		return "callers"
	case c.BreaksOlderServers:
		return "older servers"
	}
	return ""
}
