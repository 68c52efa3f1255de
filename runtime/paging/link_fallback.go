package paging

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/sturdy/sturdy/runtime/wire"
)

// fallbackPager returns an offsetPager to take over at the first page, if that page has no next
// link or its link holds only what an offsetPager would send, such as ?page=2. An offsetPager can
// fetch pages in parallel and can follow a list that changes.
func (l *linkPager) fallbackPager(p *page, next pageAddress) (o *offsetPager, ok bool) {
	before := l.state
	o, err := newOffsetPager(l.Walker, l.rule.Fallback)
	switch top := l.top; {
	case err != nil, p.len() == 0, !isUnset(valueAt(l.params, l.rule.Param)), !next.value.IsZero():
	case next.link == "":
		ok = p.deltaLink() == "" && (top == 0 || int64(p.len()) < top)
	default:
		link, _ := p.resolve(next.link) // an invalid link is reported when it is followed
		nextAt, found := numberInLink(p.ownURL(), link, wire.QueryName(l.params, o.input), p.len())
		// The link also shows what the server counts from: if it says ?page=2, this is page 1.
		at := nextAt - 1
		if o.style == Offset {
			at = nextAt - int64(p.len())
		}
		if ok = found && top == 0 && (at == o.at || l.state.FirstUnknown && (at == 0 || at == 1)); ok && l.state.FirstUnknown {
			o.countFrom(at)
		}
	}
	if !ok {
		l.state = before
	}
	return o, ok
}

// numberInLink returns the number in a link's named parameter, provided that the link is otherwise
// the page's own URL. The link may also add a parameter that holds the page size.
func numberInLink(ownURL, link, name string, pageSize int) (n int64, found bool) {
	ownPath, ownQuery := splitLink(ownURL)
	path, query := splitLink(link)
	for other, values := range query {
		if other != name && !slices.Equal(values, ownQuery[other]) && (ownQuery.Has(other) || values[0] != strconv.Itoa(pageSize)) {
			return 0, false
		}
	}
	n, err := strconv.ParseInt(query.Get(name), 10, 64)
	return n, err == nil && path == ownPath
}

// continueByOffset hands over to an offsetPager when the links end before the list does.
func (l *linkPager) continueByOffset() error {
	s := &l.state
	s.Link, s.Param, s.SameCursor = "", wire.Value{}, false
	o, err := newOffsetPager(l.Walker, Offset)
	if err != nil {
		return err
	}
	o.at = s.First + max(s.Count-int64(s.Read), 0)
	s.Param, l.pager = jsonValue(o.at), o
	return nil
}

// mayBeTruncated reports whether a first page is full but says nothing about what follows. Some
// servers declare a next link that they never send, and have no offset to fall back on.
func (l *linkPager) mayBeTruncated(p *page) bool {
	next, err := p.next()
	return err == nil && !next.exists() && l.rule.Fallback == "" && l.rule.Limit != nil &&
		p.len() > 0 && p.len() == l.limit() && p.info().evidence(int64(p.len()), 1).endSigns == 0
}

// retryWithLargerLimit requests the first page again with twice the limit while it may be truncated.
func (l *linkPager) retryWithLargerLimit(p *page) (*page, error) {
	for grown := false; l.mayBeTruncated(p); grown = true {
		params, err := wire.WithField(l.params, l.rule.Limit, jsonValue(2*int64(p.len())))
		if err != nil {
			return nil, fmt.Errorf("a larger page size cannot be sent in %s: %w", dotted(l.rule.Limit), err)
		}
		l.params = params
		larger, err := l.fetch(pageAddress{})
		switch {
		case err != nil && !larger.refused():
			return nil, err
		case err != nil && grown:
			return nil, fmt.Errorf("the source names no next page after %d items, and refuses a larger page", p.len())
		case larger.len() <= p.len():
			l.lastResponse = p.Response
			return p, nil
		}
		p = larger
	}
	return p, nil
}
