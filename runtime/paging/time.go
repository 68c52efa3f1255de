package paging

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/wire"
)

// A historian is asked again from the last item's timestamp, since more items may
// share it. Those that were read are known by their hashes and not by their number,
// because a source need not keep ties in one order.
//
// A page with nothing new is the end, unless the ties filled it. That is certain
// when it is as long as the limit, or as the pages that were cut off before it. For a
// result that consists of nothing but ties, a probe just past them tells.

// history is what the time style remembers of one run.
type history struct {
	// pages counts those with new items, and longest is the most items on any.
	pages, longest int
	// blocked says that a probe has found some.
	blocked bool
}

// Probing reports whether the next request only looks past the end. A source may
// refuse that, as a range that starts after it ends, which says the same as no items.
func (w *Walker) Probing() bool { return w.rule.Style == Time && !w.instead.IsZero() }

// instant is a time, or a number of any unit, in a form that orders both.
type instant struct {
	whole, billionths int64
	isTime            bool
}

func (a instant) compare(b instant) int {
	return slices.Compare([]int64{a.whole, a.billionths}, []int64{b.whole, b.billionths})
}

func (w *Walker) instantOf(v any) (instant, error) {
	switch v := v.(type) {
	case nil:
		return instant{}, errors.New("it is missing")
	case time.Time:
		return instant{v.Unix(), int64(v.Nanosecond()), true}, nil
	case int64:
		return instant{whole: v}, nil
	}
	value, err := wire.ValueOf(v)
	if err != nil {
		return instant{}, err
	}
	// Failing to read a time as a number costs more than reading the whole item did.
	if !strings.ContainsAny(value.String(), ":/") {
		if n, err := value.AsInt64(); err == nil {
			return instant{whole: n}, nil
		}
		if f, err := value.AsFloat64(); err == nil {
			whole := math.Floor(f)
			return instant{whole: int64(whole), billionths: int64((f - whole) * 1e9)}, nil
		}
	}
	var t time.Time
	if err := w.options.Unmarshal([]byte(value.String()), &t); err != nil {
		return instant{}, err
	}
	return w.instantOf(t)
}

func (w *Walker) instants(items reflect.Value) ([]instant, error) {
	name := strings.Join(w.rule.Last, ".")
	out := make([]instant, items.Len())
	for i := range out {
		var err error
		if out[i], err = w.instantOf(wire.Member(items.Index(i).Addr().Interface(), w.rule.Last)); err != nil {
			return nil, fmt.Errorf("paging needs the %s of item %d: %w", name, i, err)
		}
		if i > 0 && out[i].compare(out[i-1]) < 0 && !w.Probing() {
			return nil, fmt.Errorf("paging needs items in the order of their %s, and item %d is earlier than the one before", name, i)
		}
	}
	return out, nil
}

func (w *Walker) afterLastTime(items reflect.Value) (reflect.Value, error) {
	times, err := w.instants(items)
	if err != nil {
		return items, err
	}
	h, last := &w.history, instant{whole: math.MinInt64}
	if !w.state.Last.IsZero() {
		if last, err = w.instantOf(w.state.Last); err != nil {
			return items, fmt.Errorf("the position to resume at is damaged: %w", err)
		}
	}
	if w.Probing() {
		w.instead, h.blocked = wire.Value{}, slices.ContainsFunc(times, func(t instant) bool { return t.compare(last) > 0 })
		w.ended = !h.blocked // else ask once more, as the later items may have just arrived
		return reflect.Value{}, nil
	}
	if h.pages > 0 && !w.rule.Exclusive && (len(times) == 0 || times[0].compare(last) > 0) {
		return items, errors.New("the page lacks the items at its start time, so ties could be lost; if the source's start is exclusive, add exclusive: true to the paging")
	}
	h.longest = max(h.longest, len(times))

	fresh := w.unread(items, times, last)
	if fresh.Len() == 0 {
		return reflect.Value{}, w.nothingNew(len(times), last)
	}
	h.pages, h.blocked = h.pages+1, false
	w.remember(items, times, last)
	return fresh, nil
}

// unread returns the items after the last timestamp, and those at it that are new.
func (w *Walker) unread(items reflect.Value, times []instant, last instant) reflect.Value {
	read := w.tieCounts()
	fresh := reflect.MakeSlice(items.Type(), 0, 0)
	for i, t := range times {
		switch order := t.compare(last); {
		case order > 0 && fresh.Len() == 0:
			return items.Slice(i, len(times))
		case order > 0:
			return reflect.AppendSlice(fresh, items.Slice(i, len(times)))
		case order == 0:
			hash := hashOf(itemJSON(items, i))
			if read[hash]--; read[hash] < 0 {
				fresh, w.state.Ties = reflect.Append(fresh, items.Index(i)), append(w.state.Ties, hash)
			}
		}
	}
	return fresh
}

func (w *Walker) tieCounts() map[uint64]int {
	counts := map[uint64]int{}
	for _, hash := range w.state.Ties {
		counts[hash]++
	}
	return counts
}

// remember moves the position to the page's last timestamp, if that is a later one.
func (w *Walker) remember(items reflect.Value, times []instant, last instant) {
	end := len(times) - 1
	if times[end].compare(last) == 0 {
		return
	}
	timeOf := func(i int) wire.Value { return valueAt(items.Index(i).Addr().Interface(), w.rule.Last) }
	w.state.Last, w.state.Ties = timeOf(end), nil
	i := end
	for ; i >= 0 && times[i] == times[end]; i-- {
		w.state.Ties = append(w.state.Ties, hashOf(itemJSON(items, i)))
	}
	switch {
	case !w.rule.Exclusive:
		w.state.Param = w.state.Last
	case i >= 0:
		w.state.Param = timeOf(i) // after which the ties begin
	}
}

func (w *Walker) nothingNew(n int, last instant) error {
	h := &w.history
	limit, err := valueAt(w.params, w.rule.Limit).AsInt64()
	if err != nil {
		limit = int64(w.rule.DefaultLimit)
	}
	mayBeFull := n > 1 && n == h.longest
	switch {
	case limit > 0 && int64(n) >= limit, mayBeFull && h.pages > 1, h.blocked:
		return fmt.Errorf("%d items at the timestamp %s fill a whole page, so the next cannot be reached; ask for larger pages", n, w.state.Last)
	case mayBeFull && last.isTime:
		w.instead, err = wire.ValueOf(time.Unix(last.whole+1, 0).UTC())
		return err
	case mayBeFull:
		w.instead, err = wire.ValueOf(last.whole + 1)
		return err
	}
	w.ended = true
	return nil
}
