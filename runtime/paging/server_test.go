package paging_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/sturdy/sturdy/runtime/paging"
)

// A fakeServer pages a list of numbers in one of the ways that real servers do. By default it
// behaves correctly, counts from 0, and shows the end only by an empty page.
type fakeServer struct {
	// style is one of the cases in the rule method.
	style string
	list  []int
	// cap is the maximum page size, whatever the request asks for.
	cap   int
	first int
	// pageZero is what a server that counts from 1 does with 0: alias, refuse, fail or empty.
	pageZero string
	// pastEnd is what a page past the end gets: empty, null, a status, the last page or the first.
	pastEnd string
	// offsets is what an offset inside a page gets: honoured, refused or rounded down.
	offsets string
	// total is none, right, page (the page's own size), low or high.
	total string
	// flag is none, right, full (true after any full page) or never.
	flag  string
	pages bool
	// noIDs leaves out the items' IDs. changingField adds a field that differs in each response.
	noIDs, changingField bool
	// before runs before each request, numbered from 1, and may write the response itself.
	before func(m *fakeServer, request, from int, w http.ResponseWriter) (done bool)

	mu       sync.Mutex
	requests int
	// after maps each cursor to the items that were served before it.
	after map[string][]int
}

func (m *fakeServer) rule() paging.Rule {
	at := []string{"At"}
	r := paging.Rule{Limit: []string{"Limit"}, FirstUnknown: true, Total: []string{"total"}, More: []string{"more"},
		PageCount: []string{"pages"}}
	switch m.style {
	case "offset":
		r.Style, r.Param = paging.Offset, at
	case "page":
		r.Style, r.Param = paging.PageNumber, at
	case "cursor":
		r.Style, r.Param, r.Next = paging.Cursor, []string{"Start"}, []string{"next"}
	case "link":
		r.Style, r.Next = paging.Link, []string{"next"}
	case "offset link", "offset without its link":
		r.Style, r.Next, r.Fallback, r.FallbackParam = paging.Link, []string{"next"}, paging.Offset, at
	case "page link":
		r.Style, r.Fallback, r.FallbackParam = paging.LinkHeader, paging.PageNumber, at
	}
	return r
}

func (m *fakeServer) byPage() bool   { return m.style == "page" || m.style == "page link" }
func (m *fakeServer) byCursor() bool { return m.style == "cursor" || m.style == "link" }

func (m *fakeServer) serve(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests++
	query := r.URL.Query()
	size := m.cap
	if limit, err := strconv.Atoi(query.Get("limit")); err == nil {
		size = min(size, limit)
	}
	at, err := strconv.Atoi(query.Get("at"))
	if err != nil {
		at = m.first
	}
	from := at - m.first
	if m.byPage() {
		from *= size
	}
	if m.before != nil && m.before(m, m.requests, from, w) {
		return
	}
	if m.byCursor() {
		// A cursor stands for the items that have been served, so no change makes it skip one.
		served := m.after[query.Get("start")]
		for from = len(m.list); from > 0 && !slices.Contains(served, m.list[from-1]); {
			from--
		}
	}
	switch inside := !m.byPage() && !m.byCursor() && from > 0 && from%size != 0; {
	case from < 0 && m.pageZero == "refuse", inside && m.offsets == "refused":
		http.Error(w, "no such position", http.StatusBadRequest)
		return
	case from < 0 && m.pageZero == "fail":
		http.Error(w, "negative offset", http.StatusInternalServerError)
		return
	case from < 0 && m.pageZero == "empty" && m.byPage():
		size, from = 0, 0
	case from < 0:
		from = 0
	case inside && m.offsets == "rounded down":
		from -= from % size
	}
	if from >= len(m.list) && from > 0 && !m.byCursor() {
		if status, err := strconv.Atoi(m.pastEnd); err == nil {
			w.WriteHeader(status)
			return
		} else if m.pastEnd == "last" {
			from = max(len(m.list)-1, 0) / size * size
		} else if m.pastEnd == "first" {
			from = 0
		}
	}
	m.write(w, r, from, size)
}

func (m *fakeServer) write(w http.ResponseWriter, r *http.Request, from, size int) {
	to := min(from+size, len(m.list))
	items := []map[string]any{}
	for _, n := range m.list[min(from, to):to] {
		it := map[string]any{"n": n, "unit": "kPa"}
		if !m.noIDs {
			it["id"] = fmt.Sprint("row-", n)
		}
		if m.changingField {
			it["served"] = m.requests
		}
		items = append(items, it)
	}
	body, more := map[string]any{"items": items}, to < len(m.list)
	if len(items) == 0 && m.pastEnd == "null" {
		body["items"] = nil
	}
	if total, given := map[string]int{"right": len(m.list), "page": len(items), "low": min(len(m.list), 2*size),
		"high": len(m.list) + 2*m.cap}[m.total]; given {
		body["total"] = total
	}
	if flag, given := map[string]bool{"right": more, "full": len(items) == size, "never": false}[m.flag]; given {
		body["more"] = flag
	}
	if m.pages && m.byPage() {
		body["pages"] = (len(m.list) + cmp.Or(size, m.cap) - 1) / cmp.Or(size, m.cap)
	}
	query := r.URL.Query()
	switch {
	case !more || size == 0:
	case m.byCursor():
		cursor := fmt.Sprint("c", m.requests)
		if m.after == nil {
			m.after = map[string][]int{}
		}
		m.after[cursor] = slices.Clone(m.list[:to])
		if query.Set("start", cursor); m.style == "link" {
			cursor = "?" + query.Encode()
		}
		body["next"] = cursor
	case m.style == "offset link":
		query.Set("at", fmt.Sprint(to+m.first))
		body["next"] = "?" + query.Encode()
	case m.style == "page link":
		query.Set("at", fmt.Sprint(to/size+m.first))
		w.Header().Set("Link", "<?"+query.Encode()+`>; rel="next"`)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

func numbers(from, to int) (list []int) {
	for n := from; n < to; n++ {
		list = append(list, n)
	}
	return list
}
