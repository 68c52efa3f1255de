package paging_test

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/wire"
)

var (
	byTime   = paging.Rule{Style: paging.Time, Param: []string{"Start"}, Limit: []string{"Limit"}, Last: []string{"at"}}
	midnight = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
)

// historian has an item at each of the given seconds, and responds with at most limit of
// them from a start time, and may shuffle items with equal timestamps.
type historian struct {
	seconds   []int
	limit     int
	exclusive bool
	random    *rand.Rand
	// unit takes the place of the second, and precision is that to which a start time is rounded down.
	unit, precision time.Duration
	// fields, if set, gives an item further fields.
	fields func(n int) wire.Extra
}

func (h historian) serve(w http.ResponseWriter, r *http.Request) {
	start, _ := time.Parse(time.RFC3339, r.URL.Query().Get("start"))
	start = start.Truncate(h.precision)
	var items []item
	for n, second := range h.seconds {
		if at := midnight.Add(time.Duration(second) * cmp.Or(h.unit, time.Second)); at.After(start) || at.Equal(start) && !h.exclusive {
			items = append(items, item{N: n, At: at})
		}
	}
	if h.random != nil {
		h.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		slices.SortStableFunc(items, func(a, b item) int { return a.At.Compare(b.At) })
	}
	items = append([]item{}, items[:min(len(items), h.limit)]...)
	for i := 0; h.fields != nil && i < len(items); i++ {
		items[i].Extra = h.fields(items[i].N)
	}
	body, _ := wire.Marshal(map[string][]item{"items": items})
	_, _ = w.Write(body)
}

func TestTimePagingGivesEachItemOnceOrFails(t *testing.T) {
	for n := range uint64(*servers) {
		r := rand.New(rand.NewPCG(15, n))
		h := historian{limit: 1 + r.IntN(8), exclusive: r.IntN(3) == 0, unit: oneOf(r, time.Second, time.Millisecond, time.Microsecond)}
		if r.IntN(2) == 0 {
			h.random = r
		}
		h.precision = oneOf(r, 0, 0, h.unit)
		hasIDs, changingField, served := r.IntN(2) == 0, r.IntN(3) == 0, 0
		h.fields = func(n int) wire.Extra {
			fields := wire.Extra{}
			if served++; changingField {
				fields["served"], _ = wire.ValueOf(served)
			}
			if hasIDs {
				fields["id"], _ = wire.ValueOf(n)
			}
			return fields
		}
		maxPerTime, largest := 1+r.IntN(9), 0
		for second := range r.IntN(9) {
			perTime := 1 + r.IntN(maxPerTime)
			h.seconds, largest = append(h.seconds, slices.Repeat([]int{second}, perTime)...), max(largest, perTime)
		}
		if len(h.seconds) > h.limit && h.seconds[0] == h.seconds[len(h.seconds)-1] {
			continue // nothing shows a hidden cap on a list of one timestamp
		}
		rule := byTime
		rule.Exclusive = h.exclusive && r.IntN(2) == 0
		o := paged(t, rule, h.serve)
		read := o.pageByPage
		if r.IntN(2) == 0 {
			read = func() ([]int, error) { return o.all() }
		}
		got, err := read()
		slices.Sort(got)
		if reachable := largest < h.limit; err != nil && reachable || err == nil && !slices.Equal(got, numbers(0, len(h.seconds))) {
			t.Errorf("seed %d: seconds %v, cap %d, exclusive %t/%t, shuffled %t, IDs %t, changing field %t: got %v, %v", n, h.seconds,
				h.limit, h.exclusive, rule.Exclusive, h.random != nil, hasIDs, changingField, got, err)
		}
		o.conn.Close()
	}
}

func TestItemsWithEqualTimestampsAreNeitherLostNorRepeated(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for round := range 300 {
		h := historian{limit: 2 + r.IntN(6), exclusive: round%3 == 0, random: r}
		var want []int
		for second := range r.IntN(12) {
			for range 1 + r.IntN(h.limit-1) { // fewer than fill a page
				want, h.seconds = append(want, len(want)), append(h.seconds, second)
			}
		}
		rule := byTime
		rule.Exclusive = h.exclusive
		o := paged(t, rule, h.serve)
		whole, err := o.all()
		resumed, resumeErr := o.pageByPage()
		slices.Sort(whole)
		slices.Sort(resumed)
		if err != nil || resumeErr != nil || !slices.Equal(whole, want) || !slices.Equal(resumed, want) {
			t.Fatalf("%+v:\ngot %v, %v\nand page by page %v, %v", h, whole, err, resumed, resumeErr)
		}
	}
}

func TestEqualTimestampsThatFillAPageAreAnError(t *testing.T) {
	for name, c := range map[string]struct {
		seconds []int
		limit   int64
	}{
		"in the middle":                       {[]int{0, 1, 1, 1, 1, 2}, 3},
		"at the end":                          {[]int{0, 1, 1, 1, 1}, 3},
		"under a cap below what was asked":    {[]int{0, 1, 1, 1, 1}, 100},
		"on the first page, under such a cap": {[]int{1, 1, 1, 1, 2}, 100},
	} {
		o := paged(t, byTime, historian{seconds: c.seconds, limit: 3}.serve)
		o.params = &params{Limit: &c.limit}
		if got, err := o.all(); err == nil || !strings.Contains(err.Error(), "fill a whole page") {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestEqualItemsAtOneTimeAreEachRead(t *testing.T) {
	const a, b = `{"n":1,"at":"2026-03-01T00:00:00Z"}`, `{"n":2,"at":"2026-03-01T00:00:01Z"}`
	paged(t, byTime, script(`{"items":[`+a+`,`+a+`,`+b+`]}`, `{"items":[`+b+`,`+b+`]}`,
		`{"items":[`+b+`,`+b+`]}`)).expectItems("", 1, 1, 2, 2)
}

func TestExclusiveStartTimeIsDetected(t *testing.T) {
	paged(t, byTime, historian{seconds: []int{0, 0, 1, 1, 2}, limit: 3, exclusive: true}.serve).expectItems("", 0, 1, 2, 3, 4)
}

func TestSourceThatCouldLoseItemsIsRefused(t *testing.T) {
	paged(t, byTime, func(w http.ResponseWriter, _ *http.Request) {
		writeItems(w, []item{{N: 1, At: midnight}})
	}).expectItems("seems to ignore the input Start", 1)
	paged(t, byTime, historian{seconds: []int{2, 1}, limit: 5}.serve).expectItems("earlier than the one before")
	untimed := byTime
	untimed.Last = []string{"epoch"}
	paged(t, untimed, script(`{"items":[{"n":1}]}`)).expectItems("needs the epoch of item 0")
}

func TestItemsThatKeepChangingEndTheListWithAnError(t *testing.T) {
	served := 0
	h := historian{seconds: []int{0, 1, 1}, limit: 10, fields: func(n int) wire.Extra {
		if served++; served > 100 {
			t.Error("the list does not end")
			return nil
		}
		changing, _ := wire.ValueOf(served * (n / 2)) // only the last item changes
		return wire.Extra{"served": changing}
	}}
	if got, err := paged(t, byTime, h.serve).all(); err == nil || !strings.Contains(err.Error(), "have no ID") {
		t.Errorf("got %v, %v", got, err)
	}
}
