package paging

import (
	"cmp"
	"hash/maphash"
	"reflect"
)

// seenPerGeneration limits the memory of seenItems to about 25 MB.
const seenPerGeneration = 250_000

// seenItems remembers the most recently delivered items by ID, so that none is delivered twice.
type seenItems struct {
	recent, older map[uint64]seenItem
	// evicted is set once items have been forgotten to make room.
	evicted bool
	// idsUnusable is set once the IDs turn out to be missing or not unique, as when the "id" of a
	// sample names its tag. Nothing is remembered from then on.
	idsUnusable bool
}

// A seenItem is the hash of an item's content, and the offset or number of its page.
type seenItem struct {
	content uint64
	at      int64
}

var contentSeed = maphash.MakeSeed()

// contentHash is faster than jsonHash, but differs between processes and so cannot be stored.
func (p *page) contentHash(i int) uint64 { return maphash.Bytes(contentSeed, p.encode(p.item(i))) }

// canTrack reports whether the IDs of this page, and of all pages so far, identify their items.
func (s *seenItems) canTrack(p *page) bool {
	if p.len() > 0 && !p.hasUniqueIDs() {
		*s = seenItems{idsUnusable: true}
	}
	return !s.idsUnusable
}

func (s *seenItems) find(id uint64) seenItem { return cmp.Or(s.recent[id], s.older[id]) }

func (s *seenItems) has(id uint64) bool { return s.find(id) != seenItem{} }

func (s *seenItems) add(id uint64, item seenItem) {
	if s.recent == nil || len(s.recent) >= seenPerGeneration {
		s.recent, s.older, s.evicted = map[uint64]seenItem{}, s.recent, s.older != nil
	}
	s.recent[id] = item
}

// filter returns the page's items from an index on, without those that were already delivered.
// For a known ID, isDuplicate decides whether it is the same item or the IDs are not unique.
func (s *seenItems) filter(p *page, at int64, from int, isDuplicate func(i int, before seenItem) bool) reflect.Value {
	var kept []int
	for ; s.canTrack(p) && from < p.len(); from++ {
		switch before := s.find(p.idHash(from)); {
		case before == seenItem{}:
			s.add(p.idHash(from), seenItem{p.contentHash(from), at})
		case isDuplicate(from, before):
			continue
		default:
			*s = seenItems{idsUnusable: true}
		}
		kept = append(kept, from)
	}
	return p.pick(kept, from)
}
