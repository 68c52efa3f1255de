package paging

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// count advances an offset or a page number. A short page is not the end, as a
// source may cap pages below the size that was asked for.
func (w *Walker) count(a Answer, items reflect.Value) (reflect.Value, error) {
	at := int64(w.rule.First)
	current := w.state.Param
	if current.IsZero() {
		current = valueAt(w.params, w.rule.Param)
	}
	if !current.IsZero() {
		var err error
		if at, err = current.AsInt64(); err != nil {
			return items, fmt.Errorf("%s cannot be counted on: %w", strings.Join(w.rule.Param, "."), err)
		}
	}
	total, err := valueAt(a.Result, w.rule.Total).AsInt64()
	if err != nil {
		total = -1 // not given; an empty page tells the end all the same
	}

	n := items.Len()
	if n == 0 {
		if w.ended = true; at < total {
			return items, fmt.Errorf("the pages end after %d items, but %s says that there are %d", at, strings.Join(w.rule.Total, "."), total)
		}
		return reflect.Value{}, nil
	}
	page := hashOf(itemJSON(items, 0), itemJSON(items, n-1), []byte(strconv.Itoa(n)))
	if page == w.previous {
		return items, fmt.Errorf("the page is the same as the one before, so the source seems to ignore %s", strings.Join(w.rule.Param, "."))
	}
	if w.previous = page; w.rule.Style == Offset {
		at += int64(n)
	} else {
		at++
	}
	w.ended = at == total
	w.state.Param, err = wire.ValueOf(at)
	return items, err
}
