package paging_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
)

var byCursor = paging.Rule{Style: paging.Cursor, Next: []string{"next"}, More: []string{"more"}, Param: []string{"Start"}}

func TestCursorIsSentInTheBodyWithoutChangingTheCallersParams(t *testing.T) {
	for alone, want := range map[bool]string{
		false: `{"filter":"f"}{"cursor":"a","filter":"f"}{"cursor":"b","filter":"f"}`,
		true:  `{"filter":"f"}{"cursor":"a"}{"cursor":"b"}`,
	} {
		var sent []string
		respond := script(`{"items":[{"n":1}],"next":"a"}`, `{"next":"b"}`, `{"items":[{"n":2}],"next":""}`)
		o := paged(t, paging.Rule{Style: paging.Cursor, Next: []string{"next"}, Param: []string{"Body", "cursor"}, Alone: alone},
			func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				sent = append(sent, string(body))
				respond(w, r)
			})
		o.params = &params{Body: &query{Filter: "f"}}
		o.expectItems("", 1, 2)
		if got := strings.Join(sent, ""); got != want || o.params.Body.Cursor != nil {
			t.Errorf("sent %s, and the caller's cursor is %v", got, o.params.Body.Cursor)
		}
	}
}

func TestCursorFromAHeaderCanBeSentWithoutOtherParams(t *testing.T) {
	rule := paging.Rule{Style: paging.Cursor, NextHeader: "Next-Cursor", Param: []string{"Start"}, Alone: true}
	o := pagedOn(t, source.Config{BaseURL: "https://plant.test/api?tenant=1"}, rule, func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("start") {
			w.Header().Set("Next-Cursor", "a b")
		}
		writeItems(w, []item{{N: len(r.URL.Query())}})
	})
	o.params = &params{At: new(int64(1)), Limit: new(int64(5))}
	o.expectItems("", 3, 2)
	o.expectURLs(first+"?tenant=1&at=1&limit=5", first+"?tenant=1&start=a%20b")
}

func TestCursorListEndsOnlyWhenTheEndSignsAgree(t *testing.T) {
	const one = `{"items":[{"n":1}],"next":"a"}`
	paged(t, byCursor, script(`{"items":[{"n":1}],"next":"a","more":false}`)).expectItems("", 1)
	paged(t, byCursor, script(`{"items":[{"n":1}],"more":true}`)).expectItems("more says that there is more, but the page names no next one", 1)
	paged(t, byCursor, script(`{"items":[{"n":1}],"totalCount":2}`)).expectItems("the source counts 2", 1)
	// After a full page, a flag is worth one more request.
	paged(t, byCursor, script(one, `{"items":[{"n":2}],"next":"b","more":false}`, `{"items":[{"n":3}]}`)).expectItems("", 1, 2, 3)

	rule := byCursor
	rule.Next, rule.Last = nil, []string{"n"}
	o := paged(t, rule, script(`{"items":[{"n":1},{"n":2}]}`, `{"items":[]}`))
	o.expectItems("", 1, 2)
	o.expectURLs(first, first+"?start=2")
}

func TestRepeatedCursorContinuesOnlyWhileItemsAreNew(t *testing.T) {
	page := func(n int, cursor string) string {
		return fmt.Sprintf(`{"items":[{"n":%d},{"n":%d}],"next":%q}`, n, n+1, cursor)
	}
	paged(t, byCursor, script(page(0, "s"), page(2, "s"), page(4, "s"), `{"items":[],"next":"s"}`)).expectItems("", 0, 1, 2, 3, 4, 5)
	paged(t, byCursor, script(page(0, "a"), page(2, "a"), page(2, "a"))).expectItems("", 0, 1, 2, 3)
	paged(t, byCursor, script(page(0, "a"), page(2, "0"), page(0, "a"))).expectItems("", 0, 1, 2, 3)
	if got, err := paged(t, byCursor, script(page(0, "a"), page(2, "a"), page(2, "a"))).pageByPage(); err != nil ||
		!slices.Equal(got, numbers(0, 4)) {
		t.Errorf("page by page: got %v, %v", got, err)
	}

	paged(t, byCursor, script(page(0, "a"), page(0, "a"))).expectItems("loop", 0, 1)
	paged(t, byCursor, script(page(0, "a"), page(2, "b"), page(4, "a"))).expectItems("loop", 0, 1, 2, 3, 4, 5)
}

func TestEndlessRunOfEmptyPagesIsAnError(t *testing.T) {
	n := 0
	o := paged(t, byCursor, func(w http.ResponseWriter, r *http.Request) {
		n++
		script(fmt.Sprintf(`{"items":[],"next":"c%d"}`, n))(w, r)
	})
	o.expectItems("MaxEmptyPages")
	expect.Equal(t, "at most 102 requests", len(o.requests) <= 102, true)
}

func TestScrollWhoseResponseWasLostIsAnError(t *testing.T) {
	cfg, n := source.Config{BaseURL: "https://plant.test"}, 0
	cfg.MaxRetries, cfg.BackoffBaseMs = new(1), new(0)
	pagedOn(t, cfg, byCursor, func(w http.ResponseWriter, r *http.Request) {
		if n++; n == 3 {
			w.WriteHeader(http.StatusBadGateway)
		}
		script(fmt.Sprintf(`{"items":[{"n":%d}],"next":"s"}`, n))(w, r)
	}).expectItems("a page may be missing", 1, 2)
}

func TestPageWithoutANextCursorIsNotDeliveredTwice(t *testing.T) {
	const stuck = `{"items":[{"n":1},{"n":2}],"more":true}`
	got, err := paged(t, byCursor, script(stuck, stuck)).pageByPage()
	expect.ErrorSays(t, err, "names no next one")
	expect.Equal(t, "items", fmt.Sprint(got), "[1 2]")
}

func TestInferredCursorThatIsAURLIsFollowed(t *testing.T) {
	rule := byCursor
	rule.Inferred = true
	o := paged(t, rule, script(`{"items":[{"n":1}],"next":"https://plant.test/api/more?start=a"}`, `{"items":[{"n":2}]}`))
	o.expectItems("", 1, 2)
	o.expectURLs(first, "/api/more?start=a")
}

func TestLinkHeaderWinsOverTheLastItemsID(t *testing.T) {
	respond := script(`{"items":[{"n":1}]}`, `{"items":[{"n":2}]}`)
	o := paged(t, paging.Rule{Style: paging.Cursor, Last: []string{"n"}, Param: []string{"Start"}},
		func(w http.ResponseWriter, r *http.Request) {
			if !r.URL.Query().Has("start") {
				w.Header().Set("Link", `<?start=x7>; rel="next"`)
			}
			respond(w, r)
		})
	o.expectItems("", 1, 2)
	o.expectURLs(first, first+"?start=x7")
}

// snapshots serves 250 pages of the same three tags. Each page has the time that a function gives.
func snapshots(timeOf func(page int) int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.URL.Query().Get("start"))
		at, next := time.Unix(timeOf(number), 0).UTC(), strconv.Itoa(number+1)
		if number == 249 {
			next = ""
		}
		_ = json.NewEncoder(w).Encode(page{Items: []item{{N: 1, At: at}, {N: 2, At: at}, {N: 3, At: at}}, Next: &next})
	}
}

func TestSnapshotsOfTheSameTagsAreNotALoop(t *testing.T) {
	o := paged(t, byCursor, snapshots(func(page int) int64 { return int64(page) }))
	o.expectItems("", slices.Repeat([]int{1, 2, 3}, 250)...)
	expect.Equal(t, "requests", len(o.urls()), 250+2)
}

func TestOnePageForEveryCursorIsALoopThoughAFieldChanges(t *testing.T) {
	var responses atomic.Int64
	_, err := paged(t, byCursor, snapshots(func(int) int64 { return responses.Add(1) })).all()
	expect.ErrorSays(t, err, "loop")
}

func TestPageThatReportsAFailureByCodeOrFlagIsNotTheEnd(t *testing.T) {
	for says, body := range map[string]string{
		"code 500":    `{"code":500,"msg":"try later","items":null}`,
		"code 7":      `{"code":7,"items":[]}`,
		"errcode":     `{"errcode":45009,"items":[]}`,
		"timed_out":   `{"timed_out":true,"items":[{"n":2}]}`,
		"unreachable": `{"unreachable":["north"],"items":[{"n":2}]}`,
	} {
		paged(t, byCursor, script(`{"code":1,"items":[{"n":1}],"next":"a"}`, body)).expectItems(says, 1)
	}
	paged(t, byCursor, script(`{"code":1,"items":[{"n":1}],"next":"a"}`, `{"code":1,"items":[]}`)).expectItems("", 1)
	paged(t, byCursor, script(`{"code":500,"items":[]}`)).expectItems("code 500")
}

func TestListThatCountsNoItemsMayBeLeftOut(t *testing.T) {
	for _, rule := range []paging.Rule{byCursor, {Style: paging.Offset, Param: []string{"At"}}} {
		paged(t, rule, script(`{"totalCount":0}`)).expectItems("")
		paged(t, rule, script(`{"totalCount":0,"message":"try later"}`)).expectItems("try later")
	}
}

func TestInclusiveCursorEndsAListOfOneItem(t *testing.T) {
	rule := paging.Rule{Style: paging.Cursor, Last: []string{"id"}, Param: []string{"Start"}, Limit: []string{"Limit"}}
	const one = `{"items":[{"n":1,"id":"a"}]}`
	paged(t, rule, script(one, one)).expectItems("", 1)
	rule.DefaultLimit = 1
	paged(t, rule, script(one, one)).expectItems("loop", 1)
}

func TestCursorUnderAnotherNameIsNotTheEndOfTheList(t *testing.T) {
	paged(t, byCursor, script(`{"items":[{"n":1}],"nextCursor":"a"}`)).expectItems("has no next, but has nextCursor", 1)
	paged(t, byCursor, script(`{"items":[{"n":1}],"nextCursor":"a","more":false}`)).expectItems("", 1)
	paged(t, byCursor, script(`{"items":[{"n":1}],"next":"a"}`, `{"items":[{"n":2}],"nextLink":"/b"}`)).expectItems("", 1, 2)
}
