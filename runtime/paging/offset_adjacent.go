package paging

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
)

// maxConstantPages limits the consecutive equal pages that pass for the readings of an idle sensor.
const maxConstantPages = 1000

// nextAdjacent returns the offset or number of the page after the current page and any empty ones.
func (o *offsetPager) nextAdjacent() int64 {
	switch s := &o.state; {
	case o.style == PageNumber && len(s.Tail) == 0:
		return o.at + o.gap
	case o.style == PageNumber, s.WholePagesOnly && s.Read < s.Size:
		return o.at + (1+o.gap)*o.stride()
	case !s.WholePagesOnly && s.Size > 1:
		// The first empty page overlapped the current page, so the next offset has not been tried yet.
		return o.at + int64(s.Read) + max(o.gap-1, 0)*o.stride()
	}
	return o.at + int64(o.state.Read) + o.gap*o.stride()
}

// resumedPage reads the current page again after a resume. It may have filled up since.
func (o *offsetPager) resumedPage() (reflect.Value, error) {
	p, err := o.fetchAt(o.at)
	if err != nil && !p.refused() {
		return noPage, err
	}
	if o.lastReadIsAt(p, o.state.Read-1) {
		return o.accept(p, o.at, o.state.Read)
	}
	return o.searchAndContinue(p)
}

// adjacentPage reads the next page where pages cannot overlap: with page numbers, or with a server
// that takes only whole-page offsets. An insertion shows, because the last item read comes again.
// A deletion pulls an unread item back onto the current page, and shows only there or in the total.
func (o *offsetPager) adjacentPage() (reflect.Value, error) {
	if err := o.setLastPageMarker(); err != nil {
		return noPage, err
	}
	s, at := &o.state, o.nextAdjacent()
	o.readAheadOfCurrent()
	p, err := o.fetchAt(at)
	if s.WholePagesOnly && s.FirstUnknown && o.at == o.startAt && (p.refused() || p.resembles(o.summary)) {
		// Offset 10 is in the middle of a page if the server counts from 1, so try 11; or the reverse.
		otherFirst := 1 - s.First
		other, err := o.fetch(pageAddress{input: o.input, value: jsonValue(otherFirst + at - o.at)})
		if other.len() > 0 && !other.resembles(o.summary) {
			o.countFrom(otherFirst)
			return noPage, nil
		}
		if err != nil && !other.refused() {
			return noPage, err
		}
		o.lastResponse = p.Response
	}
	if err != nil && o.meansPastEnd(p) && !o.currentLooksLast() {
		p, err = o.fetchAt(at) // nothing else suggests the end, so the server must refuse the page twice
	}
	if err != nil && !o.meansPastEnd(p) {
		return noPage, err
	}
	mayLackList := o.currentLooksLast() || !o.evidence.saysMore() && o.fullness == maybeFullPage && !p.bodyLacksList()
	if err == nil && p.noList && !mayLackList {
		return noPage, p.errNoList()
	}

	// A server that counts from 1 may return its first page for both 0 and 1.
	oneIsZero := s.FirstUnknown && o.at == 0 && at == 1 && p.resembles(o.summary)
	identical := oneIsZero && p.equals(o.summary) && p.info() == o.info
	if len(s.Tail) > 0 && !identical && o.mayHaveShifted(p) {
		if o.totalChanged(p) {
			if o.changed, o.marker = true, nil; p.prefetched && !o.droppedPrefetches {
				o.droppedPrefetches = true
				o.fetcher.cancelAllExcept()
				return noPage, nil // p may be older than the current page, so the next step fetches it again
			}
		}
		if p.len() > 0 && !oneIsZero {
			o.readAhead(o.address(at + o.stride()))
		}
		switch current, err := o.fetchAt(o.at); {
		case err != nil && !current.refused():
			return noPage, err
		case err == nil && current.bodyLacksList():
			return noPage, current.errNoList()
		case current.len() != s.Read || !o.lastReadIsAt(current, s.Read-1):
			return o.searchAndContinue(current)
		}
		o.lastResponse = p.Response
	}

	// This may be the first page, sent for a page past the end. Only a fresh first page can tell.
	if p.len() > 0 && s.FirstPageStale && (!o.evidence.saysMore() || o.gap > 0) && (!s.FirstUnknown || at != 1) {
		first, err := o.fetchAt(o.startAt)
		if err != nil {
			return noPage, err
		}
		s.FirstPage, o.lastResponse = first.summary(), p.Response
		if f := p.fingerprint(0); !p.resembles(s.FirstPage) && first.anyItem(func(i int) bool { return first.matchesAt(f, i) }) {
			return noPage, o.errInputIgnored()
		}
	}
	if err != nil {
		o.lastResponse = nil // the refusal only marks the end, so the caller must not capture it
		return noPage, o.endWithoutEmptyPage()
	}
	return o.acceptUnlessRepeated(p, at, oneIsZero)
}

// acceptUnlessRepeated accepts an adjacent page, unless it is empty or has been read before.
func (o *offsetPager) acceptUnlessRepeated(p *page, at int64, oneIsZero bool) (reflect.Value, error) {
	s := &o.state
	repeats := func(earlier pageSummary) bool { return p.equals(earlier) || o.sawItemChange && p.resembles(earlier) }
	switch {
	case p.len() == 0:
		return noPage, o.emptyPage(p, at)
	case oneIsZero && repeats(o.summary) && p.isConstant():
		return noPage, errors.New("pages 0 and 1 are equal and all their items are the same, so it is unknown which page is the first; " +
			"set first in the operation's paging")
	case oneIsZero && repeats(o.summary):
		o.countFrom(1)
		o.evidence = o.evidenceFor(p, o.info, o.at)
		return noPage, nil
	case !p.isConstant() && s.WholePagesOnly && s.FirstUnknown && o.at == 0 && p.matchesAt(s.lastRead(), 0):
		o.countFrom(1)
		return noPage, nil
	case !p.isConstant() && (repeats(o.summary) || repeats(s.FirstPage)),
		!p.isConstant() && o.gap > 0 && len(s.Tail) > 0 && o.findLastRead(p, true) == p.len()-1:
		// Either the server repeats its first or last page for a page past the end, or it ignores the input.
		ignoresLimit := o.limit() > 0 && p.len() > o.limit()
		if o.currentLooksLast() || !o.evidence.saysMore() && (ignoresLimit || o.advanced && p.hasUniqueIDs()) {
			return noPage, o.endWithoutEmptyPage()
		}
		return noPage, o.errInputIgnored()
	case p.equals(o.summary):
		if o.constantPages++; o.constantPages > maxConstantPages {
			return noPage, o.errInputIgnored()
		}
	default:
		o.constantPages = 0
	}
	s.FirstUnknown = s.FirstUnknown && o.at != 0
	return o.accept(p, at, 0)
}

func (o *offsetPager) totalChanged(p *page) bool {
	total := p.info().total
	return total > 0 && o.info.total != unknown && total != o.info.total
}

// mayHaveShifted reports whether the current page must be read again before p can be trusted.
func (o *offsetPager) mayHaveShifted(p *page) bool {
	s, e := &o.state, o.evidence
	switch {
	case p.Status == http.StatusInternalServerError:
		return true // a 500 marks the end, and not an outage, only if the current page still works
	case p.len() == 0 && !e.saysMore() && o.fullness == shortPage,
		p.len() == 0 && e.saysEnd() && o.fullness == maybeFullPage && p.info().total <= o.info.total:
		return false
	case o.rereadsEachPage(), o.totalChanged(p):
		return true
	case p.len() == 0:
		return e.saysMore()
	case o.seen.canTrack(p):
		return o.seen.has(p.idHash(0)) || p.contains(s.lastRead())
	}
	same := p.resembles
	if o.sawItemUnchanged && !o.sawItemChange {
		same = p.equals
	}
	return same(o.summary) || same(s.FirstPage) ||
		!p.isConstant() && (p.contains(s.lastRead()) || s.FirstPage.Size > 0 && p.contains(s.FirstPage.First))
}

// currentLooksLast reports whether the current page itself suggests that it is the last.
func (o *offsetPager) currentLooksLast() bool {
	// In OData a page without a next link is the last, unless it has just the size that was asked for.
	// Trying $skip after it was only a precaution.
	odataEnd := o.rule.Style == OData && !o.advanced && !o.currentIsCutByPageSize()
	belowLimit := o.fullness == shortPage || o.fullness == maybeFullPage && o.limit() > 0
	return !o.evidence.saysMore() && (o.evidence.endSigns > 0 || belowLimit || odataEnd)
}

// meansPastEnd reports whether a failed request only means that the list has no such page.
func (o *offsetPager) meansPastEnd(p *page) bool {
	endExpected := o.evidence.endSigns > 0 || o.rule.Style == OData
	switch {
	case o.evidence.saysMore() || p.Err == nil:
		return false
	case p.Status == http.StatusInternalServerError, p.Status == http.StatusNotImplemented:
		return o.currentLooksLast() && (endExpected || o.fullness == shortPage)
	case !p.refused(), o.fullness != shortPage && deepPagingError().Match(p.ErrorBody):
		return false
	case o.style == PageNumber, o.advanced, o.state.Size == 1:
		return true
	}
	// No offset has worked yet. A server that refused one inside the list may be refusing them all.
	return o.currentLooksLast() && (endExpected || o.fullness != maybeFullPage || !o.state.WholePagesOnly)
}

func (o *offsetPager) errInputIgnored() error {
	return fmt.Errorf("the same page has been returned twice, so the source seems to ignore the input %s", dotted(o.input))
}
