package paging

import (
	"fmt"

	"github.com/sturdy/sturdy/runtime/wire"
)

// mayBeCut reports whether a first page is as large as was asked for, and has no sign of
// what follows. Some sources declare a link that they never send, and have no offset either.
func (f *follower) mayBeCut(p *page) bool {
	next, err := p.next()
	return err == nil && !next.exists() && f.rule.Fallback == "" && f.rule.Limit != nil && p.len() > 0 && p.len() == f.limit() &&
		p.signals().weigh(int64(p.len()), 1).ends == 0
}

// widen asks for a first page again, twice as large each time, for as long as it may be cut.
func (f *follower) widen(p *page) (*page, error) {
	for grown := false; f.mayBeCut(p); grown = true {
		params, err := wire.WithField(f.params, f.rule.Limit, number(2*int64(p.len())))
		if err != nil {
			return nil, fmt.Errorf("a larger page does not fit %s: %w", dotted(f.rule.Limit), err)
		}
		f.params = params
		wider, err := f.get(address{})
		switch {
		case err != nil && !refusesPosition(wider.Status):
			return nil, err
		case err != nil && grown:
			return nil, fmt.Errorf("the source names no next page after %d items, and refuses a larger page", p.len())
		case wider.len() <= p.len():
			f.latest = p.Response
			return p, nil
		}
		p = wider
	}
	return p, nil
}
