package paging

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
)

// maxOverlapMisses limits the consecutive pages that fail to begin with the last item read even
// though a search finds that item where it was.
const maxOverlapMisses = 2

func (o *offsetPager) canOverlap() bool {
	return o.style == Offset && !o.state.WholePagesOnly && o.state.Size > 1 && len(o.state.Tail) > 0 && o.gap == 0
}

func (o *offsetPager) nextOverlapping() int64 { return o.at + int64(o.state.Read) - 1 }

// overlappingPage requests the page that should begin with the last item read: with pages of 10,
// the offsets are 0, 9, 18. If the page does begin with that item, nothing lies between the two
// pages, whatever else has happened to the list. The proof costs one item a page and no request.
func (o *offsetPager) overlappingPage() (reflect.Value, error) {
	s, at := &o.state, o.nextOverlapping()
	if o.started {
		o.readAheadOfCurrent()
	}
	p, err := o.fetchAt(at)
	if p.prefetched && p.refused() {
		p, err = o.fetchAt(at) // the list may have grown since the prefetch
	}
	overlaps := err == nil && o.lastReadIsAt(p, 0)
	samePage := err == nil && !overlaps && p.len() == s.Read && p.matchesAt(s.lastRead(), p.len()-1)
	badOffset := slices.Contains([]int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusNotImplemented}, p.Status)
	if samePage && !s.AnyOffset {
		// It only looks like the same page if inserted items have pushed the last item read to its end.
		current, err := o.fetchAt(o.at)
		if err != nil {
			return noPage, err
		}
		samePage = current.len() == s.Read && o.lastReadIsAt(current, current.len()-1)
	}
	switch {
	case samePage && s.FirstUnknown && o.at == 0 && at == 1:
		o.countFrom(1)
		return noPage, nil
	case (samePage || badOffset) && !s.AnyOffset:
		// Some servers take only multiples of the page size, and refuse or round down other offsets.
		s.WholePagesOnly = true
		o.setMarker()
		return noPage, nil
	case err != nil:
		return noPage, err
	case p.bodyLacksList():
		return noPage, p.errNoList()
	case samePage && o.overlapMisses > 0 && o.evidence.saysEnd():
		return noPage, o.endAfterCurrent() // the server lowers the offset to keep its last page full
	case overlaps && p.len() == 1:
		o.started = true
		return noPage, o.emptyPage(p, at)
	case overlaps:
		s.AnyOffset, s.FirstUnknown, o.overlapMisses = true, false, 0
		return o.accept(p, at, 1)
	}

	expectedIndex := o.listIndex(at, 0)
	found, err := o.searchLastRead(p, at)
	if errors.Is(err, errLastReadLost) && p.noList {
		return noPage, p.errNoList()
	}
	if err != nil {
		return noPage, err
	}
	if found.i < found.len()-1 || o.listIndex(found.at, found.i) != expectedIndex && !samePage {
		o.overlapMisses = 0
	} else if o.overlapMisses++; o.overlapMisses > maxOverlapMisses {
		return noPage, errors.New("the page lacks the item that it must begin with, though the list still has that item; " +
			"the source has failed without saying so, its order is not stable, or " + dotted(o.input) + " is not an offset")
	}
	return o.continueAfter(found)
}
