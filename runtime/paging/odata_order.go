package paging

import (
	"net/http"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// orderByKey adds the entity's key to the caller's $orderby. Without a total order, a database may
// return the rows differently for each $skip, so that some come twice and others never.
func (w *Walker) orderByKey() {
	if w.rule.Order == nil {
		return
	}
	given := wire.FieldAt(w.params, w.rule.OrderParam)
	value, err := wire.ValueOf(given)
	if err != nil {
		return // the first request reports it
	}
	text, _ := value.AsString()
	terms := strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	for _, key := range w.rule.Order {
		if !slices.ContainsFunc(terms, func(term string) bool { return strings.HasPrefix(strings.TrimSpace(term)+" ", key+" ") }) {
			terms = append(terms, key)
		}
	}
	if params, err := wire.WithField(w.params, w.rule.OrderParam, jsonValue(strings.Join(terms, ","))); err == nil {
		w.params, w.unordered = params, w.params
	}
}

// dropRefusedOrder goes back to the caller's own $orderby if the first response is a refusal, since
// many services cannot sort although their metadata says so. It reports whether it did.
func (w *Walker) dropRefusedOrder(r *Response) bool {
	unordered := w.unordered
	if w.unordered = nil; unordered == nil || r.Status != http.StatusBadRequest && r.Status != http.StatusNotImplemented {
		return false
	}
	w.params = unordered
	return true
}

// keyHashes returns the hash of each item's key, or zero where $select has left out a part of it.
func (p *page) keyHashes() []uint64 {
	hashes := make([]uint64, p.len())
	for i := range hashes {
		for k := range p.rule.Key {
			part := wire.FieldAt(p.item(i), p.rule.Key[k:k+1])
			if part == nil {
				hashes[i] = 0
				break
			}
			hashes[i] = hashes[i]*1099511628211 + hashOf(p.encode(part))
		}
	}
	return hashes
}
