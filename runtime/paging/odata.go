package paging

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sturdy/sturdy/runtime/wire"
)

// startOData prepares the params of an OData list.
func (w *Walker) startOData() (err error) {
	if w.rule.Style == OData {
		w.top, _ = valueAt(w.params, w.rule.Limit).AsInt64() // zero if it is not set
	}
	switch size := int64(w.settings.PageSize); {
	case size == 0:
	case size < 0 || w.rule.Style != OData || w.rule.Limit == nil || w.rule.Fallback != Offset:
		return errors.New("PageSize needs a positive size, and an OData list that has $top and $skip")
	case w.state.Link != "", w.top > 0 && w.top <= size:
		w.settings.PageSize = 0 // the link has the size, or one page is enough
	default:
		w.params, err = wire.WithField(w.params, w.rule.Limit, jsonValue(size))
	}
	w.orderByKey()
	return err
}

// truncateToTop counts the items that are about to be delivered, and drops those beyond $top. The
// server cannot do so, because it applies $top afresh to each request with a new $skip.
func (o *offsetPager) truncateToTop(items reflect.Value) (_ reflect.Value, reached bool) {
	if o.top <= 0 {
		return items, false
	}
	items = items.Slice(0, int(min(int64(items.Len()), max(o.top-o.state.Count, 0))))
	o.state.Count += int64(items.Len())
	return items, o.state.Count >= o.top
}

// currentIsCutByPageSize reports whether the current page has as many items as $top asked for. It
// then has no next link, whether the list goes on or not.
func (o *offsetPager) currentIsCutByPageSize() bool {
	return o.state.Read > 0 && o.state.Read == o.settings.PageSize
}

// endWithoutEmptyPage ends a list whose next page was refused, or was an earlier page again.
func (o *offsetPager) endWithoutEmptyPage() error {
	if !o.advanced && o.info.total == unknown {
		if err := o.checkCount(o.itemsRead()); err != nil {
			return err
		}
	}
	return o.endAfterCurrent()
}

// checkCount asks an OData service for its count, after a list's only page. A service that sends no
// next link and has no working $skip shows in no other way that it has cut the list short.
func (w *Walker) checkCount(read int64) error {
	if w.rule.CountParam == nil {
		return nil
	}
	withCount, last := jsonValue(true), w.lastResponse
	if wire.QueryName(w.params, w.rule.CountParam) == "$inlinecount" {
		withCount = jsonValue("allpages")
	}
	p, err := w.fetch(pageAddress{input: w.rule.CountParam, value: withCount})
	if err != nil && !p.mayBeOutOfRange() && !p.notSent {
		return err
	}
	if total := p.info().total; total > max(read, int64(p.len())) {
		return fmt.Errorf("the source counts %d items, but sends only %d and does not support $skip; narrow the filter", total, read)
	}
	w.lastResponse = last
	return nil
}

// odataAnnotation returns an annotation under any of its spellings. OData 2 puts it next to the
// list, as in d.__next. Later versions and Azure put it at the top level.
func (p *page) odataAnnotation(version2Name string, names ...string) wire.Value {
	parent := p.rule.Items[:max(len(p.rule.Items)-1, 0)]
	if value := valueAt(p.Result, append(slices.Clone(parent), version2Name)); !value.IsZero() {
		return value
	}
	return firstField(p.Result, names...)
}

// deltaLink returns the URL at which to poll for changes after the last page, or "".
func (p *page) deltaLink() string {
	link, _ := p.odataAnnotation("__delta", "@odata.deltaLink", "@deltaLink").AsString()
	return link
}

// resolve makes a link storable. OData resolves a relative link against the response's context URL.
func (p *page) resolve(link string) (string, error) {
	var base string
	if p.rule.Style == OData {
		base, _ = firstField(p.Result, "@odata.context", "@context", "odata.metadata").AsString()
	}
	return p.Resolve(base, link)
}
