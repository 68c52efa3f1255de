package paging

import (
	"reflect"
	"slices"

	"github.com/sturdy/sturdy/runtime/wire"
)

// top returns the number of items that the caller has asked for with $top, or zero for all.
func (w *Walker) top() int64 {
	if w.rule.Style != OData {
		return 0
	}
	top, _ := valueAt(w.params, w.rule.Limit).AsInt64() // zero if it is not set
	return top
}

// truncateToTop counts the items that are about to be delivered, and drops those beyond $top. The
// server cannot do so, because it applies $top afresh to each request with a new $skip.
func (o *offsetPager) truncateToTop(items reflect.Value) (_ reflect.Value, reached bool) {
	top := o.top()
	if top <= 0 {
		return items, false
	}
	items = items.Slice(0, int(min(int64(items.Len()), max(top-o.state.Count, 0))))
	o.state.Count += int64(items.Len())
	return items, o.state.Count >= top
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
