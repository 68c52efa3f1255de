package paging

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
)

// An offsetPager pages by offset or by page number. Variables named "at" hold one or the other.
// The "current page" is the page that ends with the last item read. The state has its offset or
// number in Param, and its length in Read.
type offsetPager struct {
	*Walker
	listChanges
	style Style
	input []string
	// at addresses the current page, and startAt the page at which the caller began.
	at, startAt int64
	// omitStart is true if the request for startAt leaves the input unset, as the caller did.
	omitStart bool
	// started is set once this walker has read a page, and advanced once a later page had new items.
	started, advanced bool

	// These describe the current page.
	summary  pageSummary
	info     pageInfo
	evidence endEvidence
	fullness fullness

	// sawNextLink is set once a page has had a next link. A page without one then suggests the end.
	sawNextLink bool
	// gap counts the empty pages after the current page.
	gap int64
	// Both count consecutive pages; see maxOverlapMisses and maxConstantPages.
	overlapMisses, constantPages int
	marker, lastPageMarker       *marker
}

func newOffsetPager(w *Walker, style Style) (*offsetPager, error) {
	o := &offsetPager{Walker: w, style: style, input: w.rule.Param, info: pageInfo{total: unknown, pages: unknown}}
	if style != w.rule.Style {
		o.input = w.rule.FallbackParam
	}
	given := valueAt(w.params, o.input)
	givenAt, err := given.AsInt64()
	if err != nil && !isUnset(given) {
		return nil, fmt.Errorf("%s is not an offset or a page number: %w", dotted(o.input), err)
	}
	s := &w.state
	if s.OffsetStyle == "" {
		s.OffsetStyle, s.First, s.FirstUnknown = style, int64(w.rule.First), w.rule.FirstUnknown
		// Guessing 1 would skip a page if the server counts from 0. So the rule's guess is used only
		// if the input is required, and the server cannot be left to apply its own default.
		if style == PageNumber && s.FirstUnknown && (given.IsZero() || givenAt != 0) {
			s.First = 0
		}
		s.FirstUnknown = s.FirstUnknown && givenAt == 0
	}
	o.omitStart, o.startAt = given.IsZero(), cmp.Or(givenAt, s.First)
	if o.at = o.startAt; s.Total > 0 {
		o.info.total = s.Total
	}
	if !s.Param.IsZero() {
		if o.at, err = s.Param.AsInt64(); err != nil {
			return nil, errDamagedPosition
		}
		o.omitStart = o.omitStart && s.First == 0
	}
	return o, nil
}

func (o *offsetPager) address(at int64) pageAddress {
	if o.omitStart && at == o.startAt {
		return pageAddress{}
	}
	return pageAddress{input: o.input, value: jsonValue(at)}
}

func (o *offsetPager) fetchAt(at int64) (*page, error) { return o.fetch(o.address(at)) }

func (o *offsetPager) step() (reflect.Value, error) {
	switch {
	case o.rescan != nil:
		return o.rescanPage()
	case len(o.state.Tail) == 0 && !o.started:
		return o.firstPage()
	case o.canOverlap():
		return o.overlappingPage()
	case !o.started:
		return o.resumedPage()
	}
	return o.adjacentPage()
}

// firstPage reads a page that has no earlier item to follow on from: the first page of the list, or
// the page at a Position saved in format 1, which did not record the last item.
func (o *offsetPager) firstPage() (reflect.Value, error) {
	p, err := o.fetchAt(o.at)
	// A server that counts from 1 may refuse page 0, fail on it, or return it empty.
	if o.state.FirstUnknown && o.at == 0 {
		empty := err == nil && p.len() == 0
		if empty && o.style == PageNumber && p.info().total != 0 || !o.omitStart && (empty || p.mayBeOutOfRange()) {
			p, err = o.tryCountingFromOne()
		}
	}
	switch {
	case err != nil:
		return noPage, err
	case p.bodyLacksList() && (o.resumed || !p.hasZeroTotal()):
		return noPage, p.errNoList()
	case p.len() < o.state.Read, o.resumed && p.len() == 0 && 0 < p.info().total && p.info().total < o.listIndex(o.at, 0):
		return noPage, errors.New("the source has fewer items than were read up to the position; " +
			"it has deleted some, or the params have changed")
	case p.len() == 0:
		o.started = true
		return noPage, o.emptyPage(p, o.at)
	}
	if o.at == o.startAt {
		o.state.FirstPage = p.summary()
	}
	return o.accept(p, o.at, o.state.Read)
}

// tryCountingFromOne requests page 1, and then page 0 again. The first failure of page 0 may have
// been an outage, so page 0 counts as absent only if it fails again after page 1 has succeeded.
func (o *offsetPager) tryCountingFromOne() (*page, error) {
	one, oneErr := o.fetchAt(1)
	if oneErr != nil && !one.refused() {
		return one, oneErr
	}
	zero, err := o.fetchAt(0)
	if oneErr != nil || zero.len() > 0 || err == nil && one.len() == 0 || err != nil && !zero.mayBeOutOfRange() {
		return zero, err
	}
	o.lastResponse = one.Response
	o.countFrom(1)
	return one, nil
}

// countFrom records the number that the server counts from. The current page must be the first.
func (o *offsetPager) countFrom(first int64) {
	o.at, o.startAt, o.omitStart = first, first, o.omitStart && first == 0
	o.state.First, o.state.FirstUnknown, o.state.Param = first, false, jsonValue(first)
	o.setMarker()
}

// listIndex converts the index of an item on a page to its index in the whole list.
func (o *offsetPager) listIndex(at int64, i int) int64 {
	if o.style == PageNumber {
		return (at-o.state.First)*int64(o.state.Size) + int64(i)
	}
	return at - o.state.First + int64(i)
}

// itemsRead returns the number of items in the list up to the end of the current page.
func (o *offsetPager) itemsRead() int64 { return o.listIndex(o.at, o.state.Read) }

func (o *offsetPager) evidenceFor(p *page, info pageInfo, at int64) endEvidence {
	items, pages := o.listIndex(at, p.len()), int64(unknown)
	if o.style == PageNumber {
		pages = at - o.state.First + 1
		if o.startAt > o.state.First && !o.advanced {
			items = unknown // a caller who began in mid-list may not have seen a page of the full size
		}
	}
	e := info.evidence(items, pages)
	// If the list shifted before its first page number was known, both counts may be a page too high.
	if o.style == PageNumber && o.state.FirstUnknown && at > 0 && !e.saysMore() {
		e.endSigns = max(e.endSigns, info.evidence(items-int64(o.state.Size), pages-1).endSigns)
	}
	switch next, _ := p.next(); {
	case next.exists():
		o.sawNextLink = true
		e.whyMore, e.nextPromised = "the page names a next one", true
	case o.sawNextLink && p.Err == nil, o.rule.Style == OData && e.endSigns > 0:
		e.endSigns++
	}
	return e
}

// accept makes p the current page, and returns its new items from the given index on. If a check
// fails, the state is restored, so that the position does not move past undelivered items.
func (o *offsetPager) accept(p *page, at int64, from int) (reflect.Value, error) {
	s, before := &o.state, o.state
	o.advanced = o.advanced || o.started && from < p.len()
	o.fullness = o.fullnessOf(p)
	s.Param, s.Read, s.Size = jsonValue(at), p.len(), max(s.Size, p.len())
	if len(s.Tail) == 0 {
		s.extendTail(p, 0)
	} else {
		s.extendTail(p, from)
	}
	o.at, o.gap, o.started, o.summary, o.info = at, 0, true, p.summary(), p.info()
	o.evidence, s.Total = o.evidenceFor(p, o.info, at), max(o.info.total, 0)

	items, err := o.withoutDuplicates(p, from)
	if err == nil {
		err = o.checkProgress(items.Len())
	}
	items, reachedTop := o.truncateToTop(items)
	isLast := reachedTop || o.evidence.provesEnd(o.fullness)
	if !isLast {
		o.readAheadOfCurrent()
	} else if err == nil {
		err = p.checkErrorFields()
	}
	if err = cmp.Or(err, o.checkLastPageMarker(p)); err == nil {
		err = o.checkMarker(isLast)
	}
	if err != nil {
		*s = before
		return noPage, err
	}
	if o.lastResponse = p.Response; isLast {
		o.finish()
	}
	if items.Len() == 0 {
		return noPage, nil
	}
	return items, nil
}

// emptyPage handles a page without new items. It ends the list unless the server says there is more.
func (o *offsetPager) emptyPage(p *page, at int64) error {
	// Some servers send a total of 0 with an empty page, so the current page's counts are used.
	info := p.info()
	if info.total <= 0 && o.info.total > 0 {
		info.total = o.info.total
	}
	if info.pages <= 0 && o.info.pages != unknown {
		info.pages = o.info.pages
	}
	// The current page may have been short, in which case this page starts beyond the total.
	reachedTotal := info.total != unknown && o.itemsRead() <= info.total && info.total <= o.listIndex(at, p.len())
	switch e := o.evidenceFor(p, info, at); {
	case !e.saysMore() || reachedTotal:
		if err := p.checkErrorFields(); err != nil {
			return err
		}
		return o.endAfterCurrent()
	case !e.nextPromised && o.gap > 0:
		return fmt.Errorf("the pages end after %d items, but %s", o.itemsRead(), e.whyMore)
	}
	o.gap++
	return o.checkProgress(0)
}

// endAfterCurrent ends a list whose current page, already delivered, has turned out to be the last.
func (o *offsetPager) endAfterCurrent() error {
	err := o.checkMarker(true)
	if err == nil {
		o.finish()
	}
	return err
}

// readAheadOfCurrent prefetches the pages after the current page that are likely to exist.
func (o *offsetPager) readAheadOfCurrent() {
	at, stride := o.nextAdjacent(), o.stride()
	if o.canOverlap() {
		at, stride = o.nextOverlapping(), stride-1
	}
	// Without a total, any prefetch may lie past the end, so their number grows by one with each page.
	count := o.delivered
	switch e := o.evidence; {
	case o.changed, e.saysEnd(), o.fullness == shortPage && !e.saysMore(), !o.canOverlap() && o.rereadsEachPage():
		count = 1
	case e.saysMore() && (o.info.total != unknown || o.info.pages != unknown):
		count = o.settings.ReadAhead
	}
	addresses := []pageAddress{o.address(at)}
	for at += stride; len(addresses) < min(count, o.settings.ReadAhead) && !o.isBeyondTotal(at); at += stride {
		addresses = append(addresses, o.address(at))
	}
	o.readAhead(addresses...)
}

// stride returns the difference between the offsets or numbers of two adjacent pages.
func (o *offsetPager) stride() int64 {
	if o.style == PageNumber {
		return 1
	}
	return int64(cmp.Or(o.state.Size, o.limit(), 1))
}

// isBeyondTotal reports whether a page lies past $top, the total or the number of pages.
// A total or number of pages that the iteration has already passed is wrong, and is ignored.
func (o *offsetPager) isBeyondTotal(at int64) bool {
	firstNew := o.listIndex(at, 0)
	if o.canOverlap() {
		firstNew++
	}
	beyondTop := o.top > 0 && firstNew-o.listIndex(o.startAt, 0) >= o.top
	beyondItems := o.info.total != unknown && firstNew >= o.info.total
	beyondPages := o.style == PageNumber && o.info.pages != unknown && at-o.state.First >= o.info.pages
	return beyondTop || o.evidence.saysMore() && (beyondItems || beyondPages)
}
