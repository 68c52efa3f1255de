package paging

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// unknown stands for a number that the server has not sent.
const unknown = -1

// pageInfo is what one page says about the length of its list.
type pageInfo struct {
	// flagName names the field, such as hasMore, that more was read from. It is "" if there is none.
	flagName string
	more     bool
	// total is the number of items in the whole list, and pages the number of pages.
	total, pages int64
}

// These names are unambiguous, so they are read even if the spec does not declare them.
var (
	moreFields  = []string{"hasMore", "has_more", "hasNext", "has_next", "hasNextPage"}
	totalFields = [][]string{
		{"@odata.count"}, {"@count"}, {"odata.count"}, {"d", "__count"}, {"__count"}, {"totalElements"}, {"totalCount"}, {"total_count"},
	}
	totalHeaders = []string{"X-Total-Count", "X-Total", "Total-Count", "X-Wp-Total", "X-Pagination-Total-Count"}
	pagesHeaders = []string{"X-Total-Pages", "X-Wp-Totalpages", "X-Pagination-Page-Count"}
)

func (p *page) info() pageInfo {
	info := pageInfo{total: unknown, pages: unknown}
	if p.Err != nil {
		return info
	}
	if more, known := flagAt(p.Result, p.rule.More...); known {
		info.flagName, info.more = dotted(p.rule.More), more
	} else if done, known := flagAt(p.Result, p.rule.Done...); known {
		info.flagName, info.more = dotted(p.rule.Done), !done
	}
	for _, name := range moreFields {
		if more, known := flagAt(p.Result, name); known && info.flagName == "" {
			info.flagName, info.more = name, more
		}
	}
	info.pages = p.firstCount([][]string{p.rule.PageCount}, pagesHeaders)
	info.total = p.firstCount(append([][]string{p.rule.Total}, totalFields...), append([]string{p.rule.TotalHeader}, totalHeaders...))
	if span, all, _ := strings.Cut(p.Header.Get("Content-Range"), "/"); info.total == unknown && !strings.HasPrefix(span, "bytes") {
		info.total = parseCount(all)
	}
	if info.total < int64(p.len()) {
		info.total = unknown // it must count something other than these items
	}
	return info
}

// firstCount returns the number in the first of the fields and headers that has one, or unknown.
func (p *page) firstCount(fields [][]string, headers []string) int64 {
	for _, path := range fields {
		if n, err := valueAt(p.Result, path).AsInt64(); err == nil && n >= 0 {
			return n
		}
	}
	for _, name := range headers {
		if n := parseCount(p.Header.Get(name)); n != unknown {
			return n
		}
	}
	return unknown
}

func parseCount(text string) int64 {
	if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil && n >= 0 {
		return n
	}
	return unknown
}

// flagAt reads a boolean field, which may also be written as a string or as 1 or 0.
func flagAt(result any, path ...string) (flag, known bool) {
	value := valueAt(result, path)
	if value.IsZero() {
		return false, false
	}
	text, _ := value.AsString()
	flag, err := strconv.ParseBool(text)
	return flag, err == nil
}

// endEvidence is the evidence for and against a page being the last of its list.
type endEvidence struct {
	// whyMore describes a sign that the list continues, for error messages. It is "" if there is none.
	whyMore string
	// nextPromised is set if that sign promises a next page, as a flag or a link does. A total does
	// not, because it may count items that this user is not allowed to see.
	nextPromised bool
	// endSigns counts the independent signs that the list has ended.
	endSigns int
}

func (e endEvidence) saysMore() bool { return e.whyMore != "" }

// saysEnd reports whether some sign says that the list has ended, and none contradicts it.
func (e endEvidence) saysEnd() bool { return e.endSigns > 0 && !e.saysMore() }

// provesEnd reports whether no further request is needed. That takes two signs, and a short page
// is one of them. After a full page the next is always requested, whatever the signs say.
func (e endEvidence) provesEnd(f fullness) bool {
	return e.saysEnd() && (f == shortPage || f == maybeFullPage && e.endSigns >= 2)
}

// evidence compares the page's info with the numbers of items and pages up to the page's end,
// either of which may be unknown. A total of 20 after 25 items is wrong, and is ignored.
func (info pageInfo) evidence(items, pages int64) (e endEvidence) {
	if info.more {
		e.whyMore, e.nextPromised = info.flagName+" says that there is more", true
	} else if info.flagName != "" {
		e.endSigns++
	}
	hasPages, hasTotal := info.pages != unknown && pages != unknown, info.total != unknown && items != unknown
	if hasPages && pages < info.pages {
		e.whyMore, e.nextPromised = cmp.Or(e.whyMore, fmt.Sprintf("the source counts %d pages", info.pages)), true
	}
	if hasTotal && items < info.total {
		e.whyMore = cmp.Or(e.whyMore, fmt.Sprintf("the source counts %d", info.total))
	}
	if hasPages && (pages == info.pages || info.pages == 0 && items == 0) || hasTotal && items == info.total {
		e.endSigns++
	}
	return e
}

// fullness says how a page's length compares with the server's page size.
type fullness uint8

const (
	// maybeFullPage is a first page not known to be full: the server may cap pages below the limit.
	maybeFullPage fullness = iota
	// shortPage is smaller than an earlier page.
	shortPage
	fullPage
)

// fullnessOf must be called before the page's length is recorded in the state.
func (w *Walker) fullnessOf(p *page) fullness {
	switch limit := w.limit(); {
	case p.len() < w.state.Size:
		return shortPage
	case w.state.Size > 0, limit > 0 && p.len() >= limit:
		return fullPage
	}
	return maybeFullPage
}

// refused reports whether the status is one that servers use for a page that does not exist.
func (p *page) refused() bool {
	return p.Status == http.StatusBadRequest || p.Status == http.StatusNotFound ||
		p.Status == http.StatusRequestedRangeNotSatisfiable || p.Status == http.StatusUnprocessableEntity
}

// mayBeOutOfRange is like refused, but also accepts a 5xx, which is how a database's complaint
// about an offset may reach the client.
func (p *page) mayBeOutOfRange() bool {
	return p.refused() || p.Status >= http.StatusInternalServerError
}

// deepPagingError matches the error of a server that has more items but refuses to page that far,
// such as "Result window is too large".
var deepPagingError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)window|deep|only the first|max(imum)?[ _-]?(offset|result|depth|skip)|` +
		`limited to|cannot (exceed|be greater)|less than|at most`)
})
