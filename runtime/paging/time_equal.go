package paging

import (
	"errors"
	"slices"
)

// maxChangedItems limits the work of matchByFields, which is quadratic in the number of items.
const maxChangedItems = 2000

var errAmbiguousItems = errors.New("the items at the last timestamp have changed since they were read, " +
	"and have no ID to distinguish them from unread ones")

// unreadAtLastTime takes the range of a page's items that have the last timestamp read, and returns
// the indexes of those not yet delivered. Counting them would not do, because a server may return
// equal timestamps in any order. So it matches them by content, then by ID, then by equal fields.
func (t *timePager) unreadAtLastTime(p *page, start, end int) ([]int, error) {
	var unread []int
	for i := start; i < end; i++ {
		unread = append(unread, i)
	}
	read, unread := removeMatches(t.state.Tail, unread, func(f fingerprint) uint64 { return f.JSON }, p.jsonHash)
	if len(read) == 0 || len(unread) == 0 {
		return unread, nil
	}
	var readIDs []uint64
	for _, f := range t.state.Tail {
		readIDs = append(readIDs, f.ID)
	}
	// A field such as "retrievedAt" changes in every item. So if some item is unchanged, the unmatched
	// ones that were read have not changed: they were deleted, or have fallen off the end of the page.
	// That stops being plausible once a whole page of them is unmatched: then some items keep changing.
	switch someUnchanged := len(read) < len(t.state.Tail); {
	case areUniqueIDs(readIDs) && areUniqueIDs(p.idHashes()[start:end]):
		_, unread = removeMatches(read, unread, func(f fingerprint) uint64 { return f.ID }, p.idHash)
		return unread, nil
	case someUnchanged && end == p.len() && len(read) < p.len():
		return unread, nil
	case someUnchanged && len(read) != len(unread), max(len(read), len(unread)) > maxChangedItems:
		return nil, errAmbiguousItems
	case len(read) == len(unread) && (end < p.len() || p.len() < t.state.Size):
		return nil, nil // the page has all items with this timestamp, and just as many as were read
	}
	return matchByFields(p, read, unread)
}

// removeMatches pairs fingerprints with items that have the same hash, and returns the rest of both.
func removeMatches(
	read []fingerprint, unread []int, ofRead func(fingerprint) uint64, ofItem func(int) uint64,
) ([]fingerprint, []int) {
	counts := map[uint64]int{}
	for _, f := range read {
		counts[ofRead(f)]++
	}
	take := func(hash uint64) bool {
		counts[hash]--
		return counts[hash] >= 0
	}
	unread = slices.DeleteFunc(unread, func(i int) bool { return take(ofItem(i)) })
	return slices.DeleteFunc(slices.Clone(read), func(f fingerprint) bool { return !take(ofRead(f)) }), unread
}

// matchByFields pairs each fingerprint with the item that has the most equal fields, and returns the
// other items. It fails unless the same fields are equal in every pair and identify the item.
func matchByFields(p *page, read []fingerprint, unread []int) ([]int, error) {
	var stable []string
	for _, f := range read {
		best, bestDiffering := -1, 0
		var bestNames []string
		for j, i := range unread {
			if names, differing := p.equalFields(f, i); len(names) > len(bestNames) {
				best, bestNames, bestDiffering = j, names, differing
			}
		}
		if best < 0 || stable != nil && !slices.Equal(stable, bestNames) || len(bestNames) < bestDiffering {
			return nil, errAmbiguousItems
		}
		chosen := p.hashOfFields(unread[best], bestNames)
		unread = slices.Delete(unread, best, best+1)
		if stable = bestNames; slices.ContainsFunc(unread, func(i int) bool { return p.hashOfFields(i, stable) == chosen }) {
			return nil, errAmbiguousItems
		}
	}
	return unread, nil
}
