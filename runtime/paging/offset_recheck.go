package paging

import "errors"

// A marker is an item that must still be at its index when its page is read again. Markers reveal
// what the total hides where pages cannot overlap: a deletion that an insertion makes up for. One
// marker trails the current page, and moves if an earlier item is deleted. Another is set on the
// last page in advance, and moves if any item is deleted and a new one is appended.
type marker struct {
	at         int64
	i          int
	item       fingerprint
	total      int64
	pagesSince int
}

const pagesBetweenMarkers = 50

var errListChanged = errors.New("the list has changed while it was read, so items may have been skipped; read it again")

// rereadsEachPage reports whether each page is read again after the next, instead of using markers.
// That is needed if there is no reliable total, if the list has already changed, or if the caller
// receives positions, because it could store one before a marker reveals that items were skipped.
func (o *offsetPager) rereadsEachPage() bool {
	// A total no larger than one page, or smaller than what was read, may count something else.
	reliableTotal := o.info.total > int64(o.state.Size) && o.info.total >= o.itemsRead()
	return o.settings.Recheck && (!reliableTotal || o.changed || o.settings.Positions)
}

func (o *offsetPager) usesMarkers() bool {
	return o.settings.Recheck && len(o.state.Tail) > 0 && (o.style == PageNumber || o.state.WholePagesOnly || o.state.Size <= 1)
}

// checkMarker reads the marker's page again if that is due, and then marks the last item read.
func (o *offsetPager) checkMarker(atEnd bool) error {
	if !o.usesMarkers() {
		return nil
	}
	if m := o.marker; m != nil {
		dueNow := atEnd || o.rereadsEachPage()
		if m.pagesSince++; m.at == o.at && (!dueNow || o.evidence.endSigns > 0) || !dueNow && m.pagesSince < pagesBetweenMarkers {
			return nil
		}
		p, err := o.fetchAt(m.at)
		if err != nil {
			return err
		}
		// A larger total means that insertions have moved the marker, and those skip no item.
		if !p.matchesAt(m.item, m.i) && p.info().total <= m.total {
			return errListChanged
		}
	}
	o.setMarker()
	return nil
}

func (o *offsetPager) setMarker() {
	if o.marker = nil; len(o.state.Tail) > 0 && o.started && !o.rereadsEachPage() {
		o.marker = &marker{at: o.at, i: o.state.Read - 1, item: o.state.lastRead(), total: o.info.total}
	}
}

// setLastPageMarker marks the first item of the last page. It does so once, before the second page.
func (o *offsetPager) setLastPageMarker() error {
	if o.lastPageMarker != nil || !o.usesMarkers() || o.rereadsEachPage() || o.top > 0 {
		return nil
	}
	o.lastPageMarker = &marker{total: unknown}
	pagesLeft := (o.info.total - 1 - o.listIndex(o.at, 0)) / int64(o.state.Size)
	if pagesLeft < 2 {
		return nil
	}
	candidates := []int64{o.at + pagesLeft*o.stride()}
	if o.style == PageNumber && o.state.FirstUnknown && o.at == 0 {
		candidates = []int64{pagesLeft + 1, pagesLeft} // the server may count from 1
	}
	for _, at := range candidates {
		p, err := o.fetchAt(at)
		if err == nil && p.len() > 0 && !p.resembles(o.state.FirstPage) {
			o.lastPageMarker = &marker{at: at, item: p.fingerprint(0), total: p.info().total}
			return nil
		}
		if err != nil && !p.mayBeOutOfRange() {
			return err
		}
	}
	return nil
}

// checkLastPageMarker fails if p is the marked page and has shifted although the total is the same.
func (o *offsetPager) checkLastPageMarker(p *page) error {
	m := o.lastPageMarker
	if m != nil && m.at == o.at && !o.changed && m.total != unknown && m.total == o.info.total && !p.matchesAt(m.item, 0) {
		return errListChanged
	}
	return nil
}
