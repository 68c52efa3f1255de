package paging

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/wire"
)

// A timePager pages a time series, of which the server returns a limited number of items, oldest
// first. It asks again from the last item's timestamp and not from just after it, because unread
// items may share that timestamp. The items that were read then come again, and are left out.
type timePager struct {
	*Walker
	// unreachable is set if there are later items that a request from the last timestamp did not reach.
	unreachable bool
	// pages counts this walker's pages that had new items.
	pages int
}

func (t *timePager) address(from wire.Value) pageAddress {
	return pageAddress{input: t.rule.Param, value: from}
}

func (t *timePager) exclusive() bool { return t.rule.Exclusive || t.state.Exclusive }

func (t *timePager) step() (reflect.Value, error) {
	s, last := &t.state, timestamp{whole: math.MinInt64}
	if !s.LastTime.IsZero() {
		var err error
		if last, err = t.parseTimestamp(s.LastTime); err != nil {
			return noPage, errDamagedPosition
		}
	}
	p, times, err := t.fetchFrom(s.Param)
	if err != nil {
		return noPage, err
	}
	switch lacksLastTime := !s.LastTime.IsZero() && (len(times) == 0 || times[0].compare(last) > 0); {
	case !slices.IsSortedFunc(times, timestamp.compare):
		return noPage, fmt.Errorf("paging needs items sorted by %s, but one is earlier than the one before", dotted(t.rule.Last))
	case lacksLastTime && !t.exclusive():
		// The server treats the start time as exclusive, so ask from the previous timestamp instead.
		s.Exclusive, s.Param = true, s.PreviousTime
		return noPage, nil
	case lacksLastTime && t.pages > 0:
		return noPage, errors.New("the page lacks the items at its start time, so others with that timestamp could be lost")
	}

	// The items from start up to end have the last timestamp that was read.
	start, _ := slices.BinarySearchFunc(times, last, timestamp.compare)
	end := start
	for end < len(times) && times[end].compare(last) == 0 {
		end++
	}
	unread, err := t.unreadAtLastTime(p, start, end)
	if err != nil {
		return noPage, err
	}
	if len(times) > s.Size {
		s.Size, s.FullPages = len(times), 0
	}
	if len(unread) == 0 && end == len(times) {
		return noPage, t.endUnlessTruncated(p, last, end-start)
	}
	if len(times) == s.Size {
		s.FullPages++
	}
	t.pages, t.unreachable = t.pages+1, false
	for _, i := range unread {
		s.Tail = append(s.Tail, p.fingerprint(i))
	}
	if end < len(times) {
		t.advance(p, times)
	}
	t.readAhead(t.address(s.Param))
	return p.pick(unread, end), nil
}

// fetchFrom returns the page that starts at a time, and the timestamp of each of its items.
func (t *timePager) fetchFrom(from wire.Value) (*page, []timestamp, error) {
	p, err := t.fetch(t.address(from))
	if err != nil {
		return p, nil, err
	}
	if p.bodyLacksList() {
		return p, nil, p.errNoList()
	}
	times := make([]timestamp, p.len())
	for i := range times {
		if times[i], err = t.parseTimestamp(wire.FieldAt(p.item(i), t.rule.Last)); err != nil {
			return p, nil, fmt.Errorf("paging needs the %s of item %d: %w", dotted(t.rule.Last), i, err)
		}
	}
	return p, times, nil
}

// advance moves the position to the page's last timestamp, which must be later than LastTime.
func (t *timePager) advance(p *page, times []timestamp) {
	s := &t.state
	first, _ := slices.BinarySearchFunc(times, times[len(times)-1], timestamp.compare)
	if first > 0 {
		s.PreviousTime = valueAt(p.item(first-1), t.rule.Last)
	} else if !s.LastTime.IsZero() {
		s.PreviousTime = s.LastTime
	}
	s.LastTime, s.Tail = valueAt(p.item(first), t.rule.Last), nil
	for i := first; i < len(times); i++ {
		s.Tail = append(s.Tail, p.fingerprint(i))
	}
	if s.Param = s.LastTime; t.exclusive() {
		s.Param = s.PreviousTime
	}
}

// endUnlessTruncated handles a page without new items. That is the end of the list, unless items
// with one timestamp fill the page: with pages of 3, the times [5 5 5 5 6] never get past [5 5 5].
// A page is known to be full if it reaches the limit or is as long as earlier truncated pages.
// Otherwise a request from just after the timestamp shows whether there are later items.
func (t *timePager) endUnlessTruncated(p *page, last timestamp, itemsAtLastTime int) error {
	s, n, limit := &t.state, p.len(), t.limit()
	if err := p.checkErrorFields(); err != nil {
		return err
	}
	likeTruncatedPages := n > 1 && n == s.Size && s.FullPages > 1 && (n == itemsAtLastTime || t.pages > 1)
	if limit > 0 && n >= limit || likeTruncatedPages || t.unreachable {
		return fmt.Errorf("%d items up to the timestamp %s fill a whole page, so the next cannot be reached; ask for larger pages",
			n, s.LastTime)
	}
	if n > 0 && n == s.Size {
		var err error
		// Later items may have only just arrived, so the next step tries this page once more.
		if t.unreachable, err = t.hasItemsAfter(last); t.unreachable || err != nil {
			return err
		}
		t.lastResponse = p.Response
	}
	t.ended = true
	return nil
}

func (t *timePager) hasItemsAfter(last timestamp) (bool, error) {
	starts := last.justAfter()
	if t.exclusive() {
		starts = append([]wire.Value{t.state.LastTime}, starts...)
	}
	refused := false
	for _, start := range starts {
		p, times, err := t.fetchFrom(start)
		// A server may also refuse a range that starts after its end, which amounts to no items.
		if refused = p.notSent || p.refused(); refused {
			continue
		}
		later := slices.ContainsFunc(times, func(at timestamp) bool { return at.compare(last) > 0 })
		if err != nil || later || len(times) == 0 {
			return later, err
		}
	}
	if refused {
		return false, nil
	}
	return false, fmt.Errorf("the source returns items from before the start time, so it seems to ignore the input %s",
		dotted(t.rule.Param))
}

// A timestamp is a time or a number in any unit, such as Unix milliseconds, in a comparable form.
type timestamp struct {
	whole, billionths int64
	isTime            bool
}

func (a timestamp) compare(b timestamp) int {
	return cmp.Or(cmp.Compare(a.whole, b.whole), cmp.Compare(a.billionths, b.billionths))
}

func (t *timePager) parseTimestamp(v any) (timestamp, error) {
	switch v := v.(type) {
	case nil:
		return timestamp{}, errors.New("it is missing")
	case time.Time:
		return timestamp{v.Unix(), int64(v.Nanosecond()), true}, nil
	case int64:
		return timestamp{whole: v}, nil
	}
	value := jsonValue(v)
	// Skip what is clearly a time: a failed conversion to a number costs more than decoding the item.
	if !strings.ContainsAny(value.String(), ":/") {
		if n, err := value.AsInt64(); err == nil {
			return timestamp{whole: n}, nil
		}
		if f, err := value.AsFloat64(); err == nil {
			whole := math.Floor(f)
			return timestamp{whole: int64(whole), billionths: int64((f - whole) * 1e9)}, nil
		}
	}
	var parsed time.Time
	if err := t.settings.Wire.Unmarshal([]byte(value.String()), &parsed); err != nil {
		return timestamp{}, err
	}
	return t.parseTimestamp(parsed)
}

// justAfter returns start values that lie further and further after a, because a server may refuse
// a small step or round it away. A time beyond the year 9999 becomes the zero Value.
func (a timestamp) justAfter() (values []wire.Value) {
	if !a.isTime {
		if a.billionths != 0 {
			values = append(values, jsonValue(float64(a.whole)+float64(a.billionths)/1e9+1e-6))
		}
		return append(values, jsonValue(a.whole+1))
	}
	t := time.Unix(a.whole, a.billionths).UTC()
	if a.billionths%100 != 0 {
		values = append(values, jsonValue(t.Add(time.Nanosecond)))
	}
	steps := []time.Duration{100 * time.Nanosecond, time.Microsecond, time.Millisecond, time.Second, time.Minute, 24 * time.Hour}
	for _, step := range steps {
		values = append(values, jsonValue(t.Truncate(step).Add(step)))
	}
	return values
}
