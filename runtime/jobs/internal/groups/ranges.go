package groups

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// With returns the union of set and r. It does not change set.
func With(set store.Ranges, r store.Range) store.Ranges {
	if r.From >= r.To {
		return set
	}
	var before, after store.Ranges
	for _, old := range set {
		switch {
		case old.To < r.From:
			before = append(before, old)
		case old.From > r.To:
			after = append(after, old)
		default:
			r = store.Range{From: min(r.From, old.From), To: max(r.To, old.To)}
		}
	}
	return slices.Concat(before, store.Ranges{r}, after)
}

// Without returns the parts of set that lie outside r. It does not change set.
func Without(set store.Ranges, r store.Range) (rest store.Ranges) {
	if r.From >= r.To {
		return set
	}
	for _, old := range set {
		if old.From < r.From {
			rest = append(rest, store.Range{From: old.From, To: min(old.To, r.From)})
		}
		if old.To > r.To {
			rest = append(rest, store.Range{From: max(old.From, r.To), To: old.To})
		}
	}
	return rest
}
