package paging

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// mostFlatPages of one value throughout may follow each other, as in a steady signal.
const mostFlatPages = 1000

// counter is what the offset and page styles remember of one run.
type counter struct {
	// previous is a hash of the last page's first and last items.
	previous uint64
	repeats  int
}

// count advances an offset or a page number. A short page is not the end, as a
// source may cap pages below the size that was asked for.
func (w *Walker) count(a Answer, items reflect.Value) (reflect.Value, error) {
	at, err := w.asked()
	if err != nil {
		return items, err
	}
	total, err := valueAt(a.Result, w.rule.Total).AsInt64()
	if err != nil {
		total = -1 // not given; an empty page tells the end all the same
	}
	n, before := items.Len(), at-int64(w.rule.First)
	// What comes next has then moved to before the position, where it would be skipped.
	if resumed := w.counter.previous == 0 && !w.state.Param.IsZero(); resumed && (n < w.state.Read || w.rule.Style == Offset && n == 0 && 0 < total && total < before) {
		return items, errors.New("the source has fewer items than were read up to the position; it has deleted some, or the params have changed")
	}
	if n == 0 {
		if w.ended = true; before < total {
			return items, fmt.Errorf("the pages end after %d items, but %s says that there are %d", before, strings.Join(w.rule.Total, "."), total)
		}
		return reflect.Value{}, nil
	}
	if w.counter.repeated(items) {
		return items, fmt.Errorf("the page is the same as the one before, so the source seems to ignore the input %s", strings.Join(w.rule.Param, "."))
	}
	if w.rule.Style == Offset {
		w.ended, w.state.Param = before+int64(n) == total, number(at+int64(n))
		return items, nil
	}

	// The position stays on this page, which may be the last and fill up later.
	read := 0
	if w.instead.IsZero() {
		read = min(w.state.Read, n)
	}
	w.state.Param, w.state.Read, w.instead = number(at), n, number(at+1)
	if read == n {
		return reflect.Value{}, nil
	}
	return items.Slice(read, n), nil
}

// asked returns the offset or number of the page that has come.
func (w *Walker) asked() (int64, error) {
	for _, value := range []wire.Value{w.instead, w.state.Param, valueAt(w.params, w.rule.Param)} {
		if value.IsZero() {
			continue
		}
		at, err := value.AsInt64()
		if err != nil {
			return 0, fmt.Errorf("%s cannot be counted on: %w", strings.Join(w.rule.Param, "."), err)
		}
		return at, nil
	}
	return int64(w.rule.First), nil
}

func number(n int64) wire.Value {
	value, _ := wire.ValueOf(n) // an integer always encodes
	return value
}

func (c *counter) repeated(items reflect.Value) bool {
	n := items.Len()
	first, last := itemJSON(items, 0), itemJSON(items, n-1)
	if page := hashOf(first, last, []byte(strconv.Itoa(n))); page != c.previous {
		*c = counter{previous: page}
		return false
	}
	c.repeats++
	return n == 1 || string(first) != string(last) || c.repeats > mostFlatPages
}
