package paging_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
)

// pagedSerially returns an operation on a fake server, whose pages are fetched one at a time.
func pagedSerially(t *testing.T, m *fakeServer) *operation {
	cfg := source.Config{BaseURL: "https://plant.test/api"}
	cfg.ReadAheadPages = new(0)
	return pagedOn(t, cfg, m.rule(), m.serve)
}

// positions returns the offset or number in each request, and "-" for one without.
func (o *operation) positions() string {
	var sent []string
	for _, r := range o.requests {
		if at := r.URL.Query().Get("at"); at != "" {
			sent = append(sent, at)
		} else {
			sent = append(sent, "-")
		}
	}
	return strings.Join(sent, " ")
}

// changeAt changes a server's list before one of its requests.
func changeAt(request int, change func([]int) []int) func(*fakeServer, int, int, http.ResponseWriter) bool {
	return func(m *fakeServer, n, _ int, _ http.ResponseWriter) bool {
		if n == request {
			m.list = change(m.list)
		}
		return false
	}
}

func TestEachKindOfServerCostsTheExpectedRequests(t *testing.T) {
	for _, c := range []struct {
		want string
		*fakeServer
	}{
		{"- 9 18", &fakeServer{style: "offset", total: "right"}},                        // a short page and the total agree
		{"- 9 18 24", &fakeServer{style: "offset"}},                                     // a short page alone is not the end
		{"- 9 18 24", &fakeServer{style: "offset", total: "page"}},                      // nor is a total that is too low
		{"- 9 18", &fakeServer{style: "offset link", total: "right"}},                   // the link is only an offset
		{"- 9 18 24", &fakeServer{style: "offset without its link"}},                    // the link never comes
		{"- 9 18", &fakeServer{style: "offset", first: 1, total: "right", noIDs: true}}, // the overlap reveals that offsets start at 1
		{"- 9 20 10 20 -", &fakeServer{style: "offset", offsets: "refused", total: "right"}},
		{"- 3 2 1 2 -", &fakeServer{style: "page", total: "right"}}, // the last page and the first hold markers
		{"- 3 1 2 3 1", &fakeServer{style: "page", first: 1, total: "right"}},
		{"- 3 2 3 1", &fakeServer{style: "page link", first: 1, total: "right"}}, // the link reveals that pages start at 1
		{"- 1 - 2 1 3", &fakeServer{style: "page"}},                              // without a total, each page is read again
		{"- 1 - 2 1 3", &fakeServer{style: "page", pastEnd: "404"}},
	} {
		m := c.fakeServer
		m.list, m.cap = numbers(0, 25), 10
		o := pagedSerially(t, m)
		o.expectItems("", m.list...)
		expect.Equal(t, fmt.Sprintf("%s, total %q", m.style, m.total), o.positions(), c.want)
	}
}

func TestCallersStartAndParamsAreKept(t *testing.T) {
	o := pagedSerially(t, &fakeServer{style: "offset", list: numbers(0, 20), cap: 5, total: "right"})
	o.params = &params{At: new(int64(10)), Limit: new(int64(50))}
	o.expectItems("", numbers(10, 20)...)
	o.expectURLs(first+"?at=10&limit=50", first+"?at=14&limit=50", first+"?at=18&limit=50")
	expect.Equal(t, "the caller's offset", *o.params.At, 10)
}

func TestRequiredPageNumberIsTriedFromZero(t *testing.T) {
	for _, m := range []*fakeServer{{}, {first: 1, pageZero: "alias"}, {first: 1, pageZero: "refuse"}, {first: 1, pageZero: "fail"},
		{first: 1, pageZero: "empty"}} {
		m.style, m.list, m.cap = "page", numbers(0, 25), 10
		o := pagedSerially(t, m)
		o.params = &params{At: new(int64(0))}
		o.expectItems("", m.list...)
	}
}

func TestFalseEndIsAnError(t *testing.T) {
	for says, fault := range map[string]string{
		`reports a failure in error: "timeout"`: "error", "success is false": "null and error", "the page has no items": "no list",
		"the page has no content": "204", "404 Not Found": "404",
	} {
		m := &fakeServer{style: "offset", list: numbers(0, 40), cap: 10,
			before: func(_ *fakeServer, _, from int, w http.ResponseWriter) bool {
				return from > 10 && respondWithFault(w, fault)
			}}
		pagedSerially(t, m).expectItems(says, numbers(0, 19)...)
	}
	pagedSerially(t, &fakeServer{style: "offset", list: numbers(0, 15), cap: 10,
		total: "high"}).expectItems("the pages end after 15 items, but the source counts 35", numbers(0, 15)...)
}

func TestRefusalToPageDeeperIsNotTheEnd(t *testing.T) {
	m := &fakeServer{style: "page", list: numbers(0, 40), cap: 10,
		before: func(_ *fakeServer, _, from int, w http.ResponseWriter) bool {
			if from >= 20 {
				http.Error(w, "Result window is too large", http.StatusBadRequest)
			}
			return from >= 20
		}}
	pagedSerially(t, m).expectItems("Result window", numbers(0, 20)...)
}

// atPage serves the body for each page number or offset, and the last for any other.
func atPage(bodies ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		at := 0
		_, _ = fmt.Sscan(r.URL.Query().Get("at"), &at)
		script(bodies[min(at, len(bodies)-1)])(w, r)
	}
}

var byNumber = paging.Rule{Style: paging.PageNumber, Param: []string{"At"}, More: []string{"more"}}

func TestEmptyPageIsNotTheEndWhileTheSourceSaysMore(t *testing.T) {
	const empty = `{"items":[],"more":true}`
	paged(t, byNumber, atPage(empty, `{"items":[{"n":1}],"more":true}`, empty, empty, `{"items":[{"n":2}],"more":true}`,
		`{"items":[],"more":false}`)).expectItems("", 1, 2)
	paged(t, byNumber, atPage(`{"items":[{"n":1}],"more":true}`, empty)).expectItems("101 pages in a row have nothing new", 1)
}

func TestSourceThatIgnoresItsInputIsAnError(t *testing.T) {
	for _, style := range []paging.Style{paging.Offset, paging.PageNumber} {
		rule := paging.Rule{Style: style, Param: []string{"At"}, FirstUnknown: true}
		paged(t, rule, atPage(`{"items":[{"n":1},{"n":2},{"n":3}]}`)).expectItems("seems to ignore the input At", 1, 2, 3)
		paged(t, rule, atPage(`{"items":[{"n":1},{"n":2},{"n":3}],"totalCount":3}`)).expectItems("", 1, 2, 3)
	}
}

func TestEqualPagesFromAnIdleSensorAreNotALoop(t *testing.T) {
	const flat = `{"items":[{"n":0},{"n":0}]}`
	paged(t, byNumber, atPage(flat, flat, `{"items":[]}`)).expectItems("", 0, 0, 0, 0)
	m := &fakeServer{style: "offset", list: make([]int, 25), cap: 10, noIDs: true}
	pagedSerially(t, m).expectItems("", m.list...)
}

// Samples of many tags repeat their IDs from page to page, and none is a repeated item.
func TestIDsThatAreNotUniqueLoseNothing(t *testing.T) {
	round := func(n int) string {
		return fmt.Sprintf(`{"items":[{"id":"a","n":%d},{"id":"b","n":%d},{"id":"c","n":%d}],"totalCount":9}`, n, n+1, n+2)
	}
	paged(t, byNumber, atPage(round(0), round(3), round(6), `{"items":[]}`)).expectItems("", numbers(0, 9)...)
}

func TestUnstableOrderIsAnError(t *testing.T) {
	paged(t, byNumber, atPage(`{"items":[{"id":1,"n":1},{"id":2,"n":2}]}`, `{"items":[{"id":4,"n":4},{"id":1,"n":1}]}`,
		`{"items":[]}`)).expectItems("order is not stable", 1, 2)
}

func TestListThatChangesIsStillReadWhole(t *testing.T) {
	for _, style := range []string{"offset", "page"} {
		for name, change := range map[string]func([]int) []int{
			"a few new ones first":  func(l []int) []int { return append(numbers(100, 103), l...) },
			"pages of new ones":     func(l []int) []int { return append(numbers(100, 135), l...) },
			"the oldest deleted":    func(l []int) []int { return l[7:] },
			"the last read deleted": func(l []int) []int { return slices.Delete(l, 9, 10) },
			"an unread one updated": func(l []int) []int { return append([]int{39}, l[:39]...) },
			"a read one updated":    func(l []int) []int { return append(l[1:], 0) },
		} {
			m := &fakeServer{style: style, list: numbers(0, 40), cap: 10, before: changeAt(2, change)}
			got, err := pagedSerially(t, m).all()
			if got = slices.DeleteFunc(got, func(n int) bool { return n >= 100 }); err != nil || !slices.Equal(got, numbers(0, 40)) {
				t.Errorf("%s, %s: got %v, %v", style, name, got, err)
			}
		}
	}
}

func TestDeletionHiddenByAnAppendIsAnError(t *testing.T) {
	for request, deleted := range map[int]int{3: 0, 6: 12} {
		m := &fakeServer{style: "page", list: numbers(0, 45), cap: 10, total: "right"}
		m.before = changeAt(request, func(l []int) []int { return append(slices.Delete(l, deleted, deleted+3), 100, 101, 102) })
		_, err := pagedSerially(t, m).all()
		expect.ErrorSays(t, err, "the list has changed while it was read")
	}
}

func TestNoPageIsReadTwiceWithRecheckPagesOff(t *testing.T) {
	m, cfg := &fakeServer{style: "page", list: numbers(0, 25), cap: 10}, source.Config{BaseURL: "https://plant.test"}
	cfg.ReadAheadPages, cfg.RecheckPages = new(0), new(false)
	o := pagedOn(t, cfg, m.rule(), m.serve)
	o.expectItems("", m.list...)
	expect.Equal(t, "requests", o.positions(), "- 1 2 3")
}

func TestStoredPositionSurvivesChangesAndYieldsWhatWasAdded(t *testing.T) {
	for _, style := range []string{"offset", "page", "offset without its link", "page link"} {
		m := &fakeServer{style: style, list: numbers(0, 25), cap: 10, first: 1}
		o := pagedSerially(t, m)
		stored := o.lastPosition()
		m.list = slices.Concat(numbers(100, 104), m.list[13:], numbers(25, 38))
		if got, err := o.all(source.ResumeAt(stored)); err != nil || stored.Final() || !slices.Equal(got, numbers(25, 38)) {
			t.Errorf("%s: got %v, %v", style, got, err)
		}
		m.list = numbers(200, 230)
		got, err := o.all(source.ResumeAt(stored))
		expect.ErrorSays(t, err, "no longer in its place")
		expect.Equal(t, "items of another list", len(got), 0)
	}
}

func TestANullListEndsThePagesInsideAnEnvelopeToo(t *testing.T) {
	o := paged(t, byNumber, atPage(`{"d":{"items":[{"n":1}]}}`, `{"d":{"items":null}}`))
	o.op.Responses[0].Envelope = true
	o.expectItems("", 1)
}

func TestFailureUnderStatus200IsNotThePageAfterTheLast(t *testing.T) {
	const one, two, failure = `{"items":[{"n":1},{"n":2}]}`, `{"items":[{"n":3},{"n":4}]}`, `{"error":"session expired"}`
	paged(t, paging.Rule{Style: paging.PageNumber, Param: []string{"At"}, First: 1}, func(w http.ResponseWriter, r *http.Request) {
		script(map[string]string{"": one, "1": one, "2": two, "3": failure, "4": failure}[r.URL.Query().Get("at")])(w, r)
	}).expectItems("session expired", 1, 2, 3, 4)
}
