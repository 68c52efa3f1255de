package paging

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"slices"

	"github.com/sturdy/sturdy/runtime/wire"
)

// A timeline pages a historian, which returns at most so many items, oldest first. It asks
// again from the last item's timestamp, since more items may share it. Those that were read
// are known by their fingerprints and not by their number, because a source need not keep
// such ties in one order.
//
// A page with nothing new is the end, unless the ties have filled it. That is certain when
// it is as long as the limit, or as pages that were cut off before it. Otherwise a request
// from just after the ties shows whether there is anything beyond them.
type timeline struct {
	*Walker
	// blocked says that there are items after the ties, which the last page did not reach.
	blocked bool
	// pages counts those of this iteration that had new items.
	pages int
}

func (t *timeline) address(value wire.Value) address {
	return address{input: t.rule.Param, value: value}
}

func (t *timeline) exclusive() bool { return t.rule.Exclusive || t.state.Exclusive }

func (t *timeline) step() (reflect.Value, error) {
	s, last := &t.state, instant{whole: math.MinInt64}
	if !s.Last.IsZero() {
		var err error
		if last, err = t.instantOf(s.Last); err != nil {
			return noPage, errDamagedPosition
		}
	}
	p, times, err := t.read(s.Param)
	if err != nil {
		return noPage, err
	}
	if !slices.IsSortedFunc(times, instant.compare) {
		return noPage, fmt.Errorf("paging needs items in the order of their %s, and one is earlier than the one before", dotted(t.rule.Last))
	}
	if !s.Last.IsZero() && (len(times) == 0 || times[0].compare(last) > 0) {
		switch {
		case !t.exclusive():
			// The source leaves out the start time, so it is asked from the timestamp before.
			s.Exclusive, s.Param = true, s.Before
			return noPage, nil
		case t.pages > 0:
			return noPage, errors.New("the page lacks the items at its start time, so others with that timestamp could be lost")
		}
	}

	start, _ := slices.BinarySearchFunc(times, last, instant.compare)
	end := start
	for end < len(times) && times[end].compare(last) == 0 {
		end++
	}
	unread, err := t.unreadTies(p, start, end)
	if err != nil {
		return noPage, err
	}
	if len(times) > s.Size {
		s.Size, s.FullPages = len(times), 0
	}
	if len(unread) == 0 && end == len(times) {
		return noPage, t.nothingNew(p, last, end-start)
	}
	if len(times) == s.Size {
		s.FullPages++
	}
	t.pages, t.blocked = t.pages+1, false

	items := p.from(end)
	if len(unread) > 0 {
		items = reflect.MakeSlice(p.items.Type(), 0, len(unread)+items.Len())
		for _, i := range unread {
			items, s.Tail = reflect.Append(items, p.items.Index(i)), append(s.Tail, p.fingerprint(i))
		}
		items = reflect.AppendSlice(items, p.from(end))
	}
	if end < len(times) {
		t.moveTo(p, times)
	}
	t.readAhead(t.address(s.Param))
	return items, nil
}

// read returns the page from a timestamp on, and the timestamp of each item.
func (t *timeline) read(from wire.Value) (*page, []instant, error) {
	p, err := t.get(t.address(from))
	if err != nil {
		return p, nil, err
	}
	if p.missing && p.Status != http.StatusNoContent {
		return p, nil, p.errMissing()
	}
	times := make([]instant, p.len())
	for i := range times {
		if times[i], err = t.instantOf(wire.FieldAt(p.item(i), t.rule.Last)); err != nil {
			return p, nil, fmt.Errorf("paging needs the %s of item %d: %w", dotted(t.rule.Last), i, err)
		}
	}
	return p, times, nil
}

// moveTo moves the position to a page's last timestamp, which is later than the state's.
func (t *timeline) moveTo(p *page, times []instant) {
	s := &t.state
	first, _ := slices.BinarySearchFunc(times, times[len(times)-1], instant.compare)
	if first > 0 {
		s.Before = valueAt(p.item(first-1), t.rule.Last)
	} else if !s.Last.IsZero() {
		s.Before = s.Last
	}
	s.Last, s.Tail = valueAt(p.item(first), t.rule.Last), nil
	for i := first; i < len(times); i++ {
		s.Tail = append(s.Tail, p.fingerprint(i))
	}
	if s.Param = s.Last; t.exclusive() {
		s.Param = s.Before
	}
}

// nothingNew ends the iteration, unless the page may have been cut off before a new item.
func (t *timeline) nothingNew(p *page, last instant, ties int) error {
	s, n, limit := &t.state, p.len(), t.limit()
	if err := p.listedErrors(); err != nil {
		return err
	}
	cutBefore := n > 1 && n == s.Size && s.FullPages > 1 && (n == ties || t.pages > 1)
	if limit > 0 && n >= limit || cutBefore || t.blocked {
		return fmt.Errorf("%d items up to the timestamp %s fill a whole page, so the next cannot be reached; ask for larger pages", n, s.Last)
	}
	if n > 0 && n == s.Size {
		var err error
		// If there are later items, the page is asked for once more, as they may just have arrived.
		if t.blocked, err = t.hasLaterItems(last); t.blocked || err != nil {
			return err
		}
		t.latest = p.Response
	}
	t.ended = true
	return nil
}

func (t *timeline) hasLaterItems(last instant) (bool, error) {
	starts := last.justAfter()
	if t.exclusive() {
		starts = append([]wire.Value{t.state.Last}, starts...)
	}
	refused := false
	for _, start := range starts {
		p, times, err := t.read(start)
		// A range that starts after its end is refused too, which says the same as no items.
		if refused = p.unfit || refusesPosition(p.Status); refused {
			continue
		}
		later := slices.ContainsFunc(times, func(at instant) bool { return at.compare(last) > 0 })
		if err != nil || later || len(times) == 0 {
			return later, err
		}
	}
	if refused {
		return false, nil
	}
	return false, fmt.Errorf("the source returns items from before the time that it is asked from, so it seems to ignore the input %s", dotted(t.rule.Param))
}
