package paging_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
)

var (
	byOffset = paging.Rule{Style: paging.Offset, Param: []string{"At"}, Total: []string{"total"}}
	byNumber = paging.Rule{Style: paging.PageNumber, Param: []string{"At"}, First: 1}
)

func TestShortPageIsNotTheEnd(t *testing.T) {
	pages := []string{`{"items":[{"n":1},{"n":2}]}`, `{"items":[{"n":3}]}`, `{"items":[{"n":4}]}`, `{"items":null}`}
	o := paged(t, byOffset, script(pages...))
	o.params = &params{At: new(int64(10)), Limit: new(int64(50))}
	o.yields("", 1, 2, 3, 4)
	o.asked(first+"?at=10&limit=50", first+"?at=12&limit=50", first+"?at=13&limit=50", first+"?at=14&limit=50")
	if *o.params.At != 10 {
		t.Error("the caller's params were changed")
	}

	o = paged(t, byNumber, script(pages...))
	o.yields("", 1, 2, 3, 4)
	o.asked(first, first+"?at=2", first+"?at=3", first+"?at=4")
}

func TestCountingNeverEndsQuietlyOrGoesOnForEver(t *testing.T) {
	const one = `{"items":[{"n":1}]}`
	paged(t, byOffset, script(one, `{}`)).yields("the page has no items", 1)
	paged(t, byNumber, script(one, one)).yields("seems to ignore the input At", 1)
	paged(t, byOffset, script(one, `{"items":[],"total":5}`)).yields("total says that there are 5", 1)
	paged(t, byOffset, script(one, `{"items":[{"n":2}],"total":"2"}`)).yields("", 1, 2)
}

func TestOffsetsMayCountFromOne(t *testing.T) {
	rule := byOffset
	rule.First = 1
	o := paged(t, rule, script(`{"items":[{"n":1},{"n":2}],"total":3}`, `{"items":[{"n":3}],"total":3}`))
	o.yields("", 1, 2, 3)
	o.asked(first, first+"?at=3")
}

func TestSteadySignalIsNoLoop(t *testing.T) {
	const flat = `{"items":[{"n":0},{"n":0}]}`
	paged(t, byOffset, script(flat, flat, `{"items":[]}`)).yields("", 0, 0, 0, 0)
}

func TestResumingByPageNumberReadsWhatTheLastPageHasGained(t *testing.T) {
	o := paged(t, byNumber, script(`{"items":[{"n":1},{"n":2}]}`, `{"items":[{"n":3}]}`, `{"items":[]}`))
	var stored paging.Position
	for p := range source.Pages[item](t.Context(), o.conn, &o.op, nil, nil) {
		stored = p.Next
	}
	o = paged(t, byNumber, script(`{"items":[{"n":3},{"n":4}]}`, `{"items":[{"n":5}]}`, `{"items":[]}`))
	if got, err := o.all(source.ResumeAt(stored)); err != nil || !slices.Equal(got, []int{4, 5}) {
		t.Errorf("got %v, %v", got, err)
	}
	o.asked(first+"?at=2", first+"?at=3", first+"?at=4")
}

func TestResumingBeyondWhatTheSourceNowHasIsAnError(t *testing.T) {
	for _, c := range []struct {
		rule         paging.Rule
		now, failure string
	}{
		{byNumber, `{"items":[{"n":3}]}`, "fewer items"},
		{byNumber, `{"items":[]}`, "fewer items"},
		{byOffset, `{"items":[],"total":1}`, "fewer items"},
		{byOffset, `{"items":[],"total":2}`, ""},
		{byOffset, `{"items":[],"total":0}`, ""}, // as some sources say of any empty page
	} {
		o := paged(t, c.rule, script(`{"items":[{"n":1},{"n":2}]}`, `{"items":[]}`, c.now))
		var stored paging.Position
		for p := range source.Pages[item](t.Context(), o.conn, &o.op, nil, nil) {
			stored = p.Next
		}
		if got, err := o.all(source.ResumeAt(stored)); got != nil || (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
			t.Errorf("%s, %s: got %v, %v", c.rule.Style, c.now, got, err)
		}
	}
}

func TestCursorGoesBackInTheBodyAndLeavesTheCallersAlone(t *testing.T) {
	var sent []string
	answer := script(`{"items":[{"n":1}],"next":"a"}`, `{"next":"b"}`, `{"items":[{"n":2}],"next":""}`)
	o := paged(t, paging.Rule{Style: paging.Cursor, Next: []string{"next"}, Param: []string{"Body", "cursor"}}, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent = append(sent, string(body))
		answer(w, r)
	})
	o.params = &params{Body: &query{Filter: "f"}}
	o.yields("", 1, 2)
	if got := strings.Join(sent, ""); got != `{"filter":"f"}{"cursor":"a","filter":"f"}{"cursor":"b","filter":"f"}` || o.params.Body.Cursor != nil {
		t.Errorf("sent %s, and the caller's cursor is %v", got, o.params.Body.Cursor)
	}
}

func TestCursorEndsOnlyWhereTheSourceSaysSo(t *testing.T) {
	rule := paging.Rule{Style: paging.Cursor, Next: []string{"next"}, More: []string{"more"}, Param: []string{"Start"}}
	paged(t, rule, script(`{"items":[{"n":1}],"next":"a","more":false}`)).yields("", 1)
	paged(t, rule, script(`{"items":[{"n":1}],"more":true}`)).yields("no next to ask for them with", 1)
	paged(t, rule, script(`{"items":[{"n":1}],"next":"a"}`, `{"items":[{"n":2}],"next":"a"}`)).yields("loop", 1, 2)

	rule.Next, rule.Last = nil, []string{"n"}
	o := paged(t, rule, script(`{"items":[{"n":1},{"n":2}]}`, `{"items":[]}`))
	o.yields("", 1, 2)
	o.asked(first, first+"?start=2")
}

func TestEachStyleResumesFromAStoredPosition(t *testing.T) {
	serve := func(from int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			at, err := strconv.Atoi(r.URL.Query().Get("at"))
			if err != nil {
				at = from
			}
			switch n := at - from; {
			case n < 2:
				w.Header().Set("Link", "<?at="+strconv.Itoa(at+1)+">; rel=next")
				script(`{"items":[{"n":`+strconv.Itoa(n)+`}],"next":"`+strconv.Itoa(at+1)+`"}`)(w, r)
			case n == 2:
				writeItems(w, []item{{N: 2}})
			default:
				writeItems(w, nil)
			}
		}
	}
	for _, rule := range []paging.Rule{byOffset, byNumber, {Style: paging.LinkHeader}, {Style: paging.Cursor, Next: []string{"next"}, Param: []string{"At"}}} {
		if got, err := paged(t, rule, serve(rule.First)).pageByPage(); err != nil || !slices.Equal(got, []int{0, 1, 2}) {
			t.Errorf("%s: got %v, %v", rule.Style, got, err)
		}
	}
}

func TestPagesAreFetchedOnlyAsTheyAreNeeded(t *testing.T) {
	o := paged(t, byOffset, script(`{"items":[{"n":1},{"n":2}]}`))
	for range source.All[item](t.Context(), o.conn, &o.op, nil, nil) {
		if held := o.conn.Source().Snapshot().InFlight; held != 0 {
			t.Errorf("%d slots are held inside the loop", held)
		}
		break
	}
	o.asked(first)
}

func TestANullListEndsThePagesInsideAnEnvelopeToo(t *testing.T) {
	o := paged(t, paging.Rule{Style: paging.Offset, Param: []string{"At"}}, script(`{"d":{"items":[{"n":1}]}}`, `{"d":{"items":null}}`))
	o.op.Responses[0].Envelope = true
	o.yields("", 1)
}
