package paging

import (
	"cmp"
	"errors"
	"reflect"
)

const (
	// maxSearchRequests limits the search for the last item read after the list has shifted.
	maxSearchRequests = 1000
	// maxRequestsAfterSubstitute limits the rest of the search once a substitute has been found.
	maxRequestsAfterSubstitute = 20
)

var (
	errLastReadLost = errors.New("the last item that was read is no longer in its place, so it is unknown where to continue; " +
		"the source has deleted, changed or moved it, its order is not stable, or the params have changed")
	errUnstableOrder = errors.New("an item has come again on a later page, so others may be missing: " +
		"the list has changed, or its order is not stable; read it again, in an order that is unique")
)

// listChanges is what an offsetPager has learned about changes to the list.
type listChanges struct {
	// changed is set once the list has shifted or its total has changed.
	changed bool
	// droppedPrefetches is set once the pages that were read ahead of a change have been discarded.
	droppedPrefetches bool
	// movedOut counts the items that have left the part already read, and so may come again later.
	movedOut int64
	// droppedChangedItem is set once an item that came again with new content was taken for one of them.
	droppedChangedItem bool
	// movedIn is set if more items have entered the part already read than the total has grown by.
	// They may be unread items that were updated and moved to the front, so a rescan follows.
	movedIn bool
	rescan  *rescan
}

// A location is item i of a page.
type location struct {
	*page
	at int64
	i  int
}

// A search is the state of one call of searchLastRead.
type search struct {
	*offsetPager
	// substitute is the second-last item read. If the last was deleted, reading continues from here.
	substitute *location
	// movedAlone is set if the last item read was seen among other neighbours, so it was not deleted.
	movedAlone bool
}

// searchLastRead looks for the last item read on the given page, and then on pages further and
// further away, alternating between earlier and later pages.
func (o *offsetPager) searchLastRead(start *page, at int64) (location, error) {
	o.fetcher.cancelAllExcept()
	s, stride, lowest := &search{offsetPager: o}, o.stride(), min(o.state.First, o.startAt)
	if o.canOverlap() {
		stride = max(stride-tailLength, 1) // so that some page has the item together with its predecessors
	}
	if start.prefetched { // it may be older than the current page
		var err error
		if start, err = o.fetchAt(at); err != nil && !start.refused() {
			return location{}, err
		}
		if o.canOverlap() && o.lastReadIsAt(start, 0) {
			return location{start, at, 0}, nil
		}
	}
	if i := s.examine(start, at, at == lowest); i >= 0 {
		return location{start, at, i}, nil
	}
	low, high, highPage, repeats := at, at, start, 0
	moreAfterHigh := start.len() > 0
	for left := maxSearchRequests; left > 0 && (moreAfterHigh || low > lowest && s.substitute == nil); left-- {
		if s.substitute != nil {
			low, left = lowest, min(left, maxRequestsAfterSubstitute)
		}
		forward := moreAfterHigh && (left%2 == 0 || low <= lowest)
		if at = max(low-stride, lowest); forward {
			at = high + stride
		}
		p, err := o.fetchAt(at)
		if err != nil && !p.refused() {
			return location{}, err
		}
		continuesTail := forward && !o.canOverlap() && (o.precedesLastRead(highPage, highPage.len()-1) || o.state.Size == 1)
		if i := s.examine(p, at, at == lowest || continuesTail); i >= 0 {
			return location{p, at, i}, nil
		}
		if !forward {
			low = at
			continue
		}
		// Pages 0 and 1 may be the same page, but a third equal page means that the list has ended.
		if repeats++; !p.resembles(highPage.summary()) {
			repeats = 0
		}
		high, highPage, moreAfterHigh = at, p, p.len() > 0 && repeats < 2
	}
	if s.substitute == nil || s.movedAlone {
		return location{}, errLastReadLost
	}
	o.state.Tail = o.state.Tail[:tailLength-1]
	return *s.substitute, nil
}

// examine returns the index of the last item read on a page, or -1. It also notes a substitute.
func (s *search) examine(p *page, at int64, trustFirst bool) int {
	s.state.Size = max(s.state.Size, p.len())
	if total := p.info().total; total > int64(s.state.Size) && s.style == Offset && s.listIndex(at, 0) > total {
		return -1 // the offset is past the end, so the server has sent some other page
	}
	found := s.findLastRead(p, trustFirst)
	// A substitute needs IDs. Without them a changed item would look deleted, and be delivered twice.
	if last := s.state.lastRead(); found < 0 && last.ID != 0 && s.seen.canTrack(p) {
		s.movedAlone = s.movedAlone || p.contains(last)
		if i := s.findSecondLastRead(p); i >= 0 {
			s.substitute = &location{p, at, i}
		}
	}
	return found
}

// searchAndContinue takes a fresh copy of the current page that no longer ends as it did.
func (o *offsetPager) searchAndContinue(current *page) (reflect.Value, error) {
	found, err := o.searchLastRead(current, o.at)
	if err != nil {
		return noPage, err
	}
	return o.continueAfter(found)
}

// continueAfter records how far the last item read has shifted, and accepts the items after it.
func (o *offsetPager) continueAfter(found location) (reflect.Value, error) {
	s := &o.state
	shift, growth := o.listIndex(found.at, found.i)-(o.itemsRead()-1), int64(0)
	if total := found.info().total; total != unknown && o.info.total != unknown {
		growth = total - o.info.total
	}
	switch {
	case o.style == Offset && s.FirstUnknown && growth == 0 && (shift == 1 && s.First == 0 || shift == -1 && s.First == 1):
		s.First += shift // the guess of 0 or 1 was wrong, unless exactly one item has moved
		o.movedIn, o.movedOut = shift > 0, max(-shift, 0)
	case shift < 0 && growth == 0 && o.marker != nil && o.marker.at != o.at:
		return noPage, errListChanged // the total hid this deletion, so earlier pages may have skipped items
	case shift != 0:
		o.changed, o.droppedPrefetches, s.FirstPageStale, o.marker = true, true, true, nil
		o.movedIn = o.movedIn || shift > max(growth, 0)
		o.movedOut += max(growth-shift, 0)
	}
	o.lastResponse, s.FirstUnknown = found.Response, s.FirstUnknown && (o.style == PageNumber || found.at == 0)
	return o.accept(found.page, found.at, found.i+1)
}

// withoutDuplicates returns the page's items from an index on, without those already delivered. A
// duplicate that no known change explains is an error, because another item may have been skipped.
func (o *offsetPager) withoutDuplicates(p *page, from int) (items reflect.Value, err error) {
	items = o.seen.filter(p, o.at, from, func(i int, before seenItem) bool {
		switch differs := before.content != p.contentHash(i); {
		case err != nil:
		case o.movedOut > 0:
			o.movedOut, o.droppedChangedItem = o.movedOut-1, o.droppedChangedItem || differs
		case !differs && o.changed:
		case !differs || o.droppedChangedItem:
			err = errUnstableOrder
		case !o.changed && o.canOverlap() && o.state.AnyOffset:
			return false // the overlaps show that nothing has moved, so this is another item with that ID
		case o.changed || o.sawItemChange:
			err = errListChanged
		default:
			// If the ID is also still on its old page, then two items share it.
			old, oldErr := o.fetchAt(before.at)
			if oldErr == nil && old.contains(p.fingerprint(i)) {
				return false
			}
			err = cmp.Or(oldErr, errListChanged)
		}
		return true
	})
	return items, err
}

// A rescan reads the start of the list again after its end, for unread items that have moved there.
type rescan struct {
	at     int64
	newIDs map[uint64]bool
}

// finish ends the iteration, or starts a rescan if one is needed and all delivered IDs are known.
func (o *offsetPager) finish() {
	if o.movedIn && !o.resumed && !o.seen.idsUnusable && !o.seen.evicted && o.top == 0 {
		o.fetcher.cancelAllExcept()
		o.rescan = &rescan{at: o.startAt, newIDs: map[uint64]bool{}}
	} else {
		o.ended = true
	}
}

// rescanPage delivers the unread items of one more page. The rescan ends with the first page that
// has an item from the main pass. The position stays at the end of the list.
func (o *offsetPager) rescanPage() (reflect.Value, error) {
	p, err := o.fetchAt(o.rescan.at)
	if err != nil {
		return noPage, err
	}
	if o.ended = p.len() == 0 || !o.seen.canTrack(p); o.ended {
		return noPage, nil
	}
	for _, id := range p.idHashes() {
		if !o.seen.has(id) {
			o.rescan.newIDs[id] = true
		} else if !o.rescan.newIDs[id] {
			o.ended = true
		}
	}
	o.rescan.at += o.stride()
	switch items := o.seen.filter(p, o.rescan.at, 0, func(int, seenItem) bool { return true }); {
	case items.Len() > 0:
		return items, o.checkProgress(items.Len())
	case o.ended:
		return noPage, nil
	}
	return noPage, o.checkProgress(0)
}
