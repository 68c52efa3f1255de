package golden_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/odata-metadata-v2/api"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
)

// A table serves 25 orders. If random is set, it shuffles them like a database, unless it sorts by their key.
type table struct {
	pageSize                             int
	links, bare, refusesOrder, noOptions bool
	ignoresSkip, refusesSkip, counts     bool

	mu      sync.Mutex
	random  *rand.Rand
	orderBy []string
	largest int
}

func (s *table) serve(w http.ResponseWriter, req *http.Request, _ string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	query := req.URL.Query()
	s.orderBy = append(s.orderBy, query.Get("$orderby"))
	if s.refusesOrder && query.Has("$orderby") || s.refusesSkip && query.Has("$skip") {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	var rows []string
	for _, number := range allNumbers() {
		rows = append(rows, `{"Number":"`+number+`","Cost":"1"}`)
	}
	if s.random != nil && !strings.HasSuffix(query.Get("$orderby"), "Number") && !s.refusesOrder && !s.noOptions {
		s.random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	skip, _ := strconv.Atoi(query.Get("$skip") + query.Get("$skiptoken"))
	top, _ := strconv.Atoi(query.Get("$top"))
	if s.noOptions {
		skip, top = 0, 0
	} else if s.ignoresSkip {
		skip = 0
	}
	if rows = rows[min(skip, len(rows)):]; top > 0 {
		rows = rows[:min(top, len(rows))]
	}
	next := ""
	if len(rows) > s.pageSize {
		if rows = rows[:s.pageSize]; s.links {
			next = fmt.Sprintf(`,"__next":"Orders?$orderby=%s&$skiptoken=%d"`, query.Get("$orderby"), skip+s.pageSize)
		}
	}
	if s.counts && query.Get("$inlinecount") == "allpages" {
		next += `,"__count":"25"`
	}
	if s.largest = max(s.largest, len(rows)); s.bare {
		fmt.Fprintf(w, `{"d":[%s]}`, strings.Join(rows, ","))
		return
	}
	fmt.Fprintf(w, `{"d":{"results":[%s]%s}}`, strings.Join(rows, ","), next)
}

func allNumbers() (numbers []string) {
	for i := range 25 {
		numbers = append(numbers, fmt.Sprintf("%02d", i))
	}
	return numbers
}

func (s *table) read(t *testing.T, params *api.ListOrdersParams, opts ...source.CallOption) (numbers []string) {
	t.Helper()
	s.random = rand.New(rand.NewPCG(1, 2))
	for order, err := range stub.ConnectHandler(t, api.New, s.serve).ListOrdersAll(t.Context(), params, opts...) {
		want.NoError(t, err)
		numbers = append(numbers, *order.Number)
	}
	return numbers
}

func TestListIsReadWholeAndInOrderWhateverTheServiceDoes(t *testing.T) {
	for name, s := range map[string]*table{
		"links":                 {pageSize: 10, links: true},
		"cut without a link":    {pageSize: 10},
		"all at once":           {pageSize: 100},
		"arrays of version 1":   {pageSize: 10, bare: true},
		"refuses to sort":       {pageSize: 10, refusesOrder: true},
		"ignores every option":  {pageSize: 100, noOptions: true},
		"one item on each page": {pageSize: 1},
	} {
		t.Run(name, func(t *testing.T) {
			want.Equal(t, s.read(t, nil), allNumbers())
			want.Equal(t, s.read(t, nil, source.PageSize(4)), allNumbers())
			if !s.links {
				want.Equal(t, s.read(t, &api.ListOrdersParams{Top: new(int64(13))}, source.PageSize(4)), allNumbers()[:13])
			}
		})
	}
}

func TestListThatSkipCannotContinueIsWholeOrAnError(t *testing.T) {
	for _, refuses := range []bool{false, true} {
		for _, c := range []struct {
			serverSize, clientSize int
			counts, whole          bool
		}{
			{100, 10, false, false}, {10, 0, true, false}, {10, 20, true, false},
			{100, 0, false, true}, {100, 0, true, true}, {100, 30, true, true},
		} {
			s := &table{pageSize: c.serverSize, counts: c.counts, ignoresSkip: true, refusesSkip: refuses, random: rand.New(rand.NewPCG(1, 2))}
			var read int
			var failure error
			for _, failure = range stub.ConnectHandler(t, api.New, s.serve).ListOrdersAll(t.Context(), nil, source.PageSize(c.clientSize)) {
				read++
			}
			if (failure == nil) != c.whole || c.whole && read != 25 {
				t.Errorf("%+v, refusing %t: got %d items and the error %v", c, refuses, read, failure)
			}
		}
	}
}

func TestSetThatCannotBePagedIsWholeOrAnError(t *testing.T) {
	for name, c := range map[string]struct {
		service         *table
		items, requests int
		failure         string
	}{
		"whole":             {&table{pageSize: 100, counts: true}, 25, 2, ""},
		"ignores the count": {&table{pageSize: 100}, 25, 2, ""},
		"sends links":       {&table{pageSize: 10, counts: true, links: true}, 25, 3, ""},
		"cut short":         {&table{pageSize: 10, counts: true}, 10, 2, "the source counts 25 items, but sends only 10"},
	} {
		t.Run(name, func(t *testing.T) {
			var items int
			var failure string
			for _, err := range stub.ConnectHandler(t, api.New, c.service.serve).ListPhotosAll(t.Context(), nil) {
				if err != nil {
					failure = err.Error()
					break
				}
				items++
			}
			want.Equal(t, items, c.items)
			want.Equal(t, len(c.service.orderBy), c.requests)
			if (failure == "") != (c.failure == "") || !strings.Contains(failure, c.failure) {
				t.Errorf("got the error %q, want %q", failure, c.failure)
			}
		})
	}
}

func TestListThatIsCutShortFailsAgainWhenItIsResumed(t *testing.T) {
	for name, s := range map[string]*table{
		"ignores $skip": {pageSize: 10, counts: true, ignoresSkip: true},
		"refuses $skip": {pageSize: 10, counts: true, refusesSkip: true},
	} {
		t.Run(name, func(t *testing.T) {
			client := stub.ConnectHandler(t, api.New, s.serve)
			wantErrorOnEachResume(t, client.ListOrdersPages)
			wantErrorOnEachResume(t, client.ListPhotosPages)
		})
	}
}

// wantErrorOnEachResume reads a list three times, each from the last position, as a job's retries do.
func wantErrorOnEachResume[P, T any](t *testing.T, pages func(context.Context, *P, ...source.CallOption) iter.Seq2[paging.Page[T], error]) {
	t.Helper()
	var position paging.Position
	for attempt := range 3 {
		var failure error
		for page, err := range pages(t.Context(), nil, source.ResumeAt(position)) {
			if failure = err; err == nil {
				position = page.Next
			}
		}
		if failure == nil || !strings.Contains(failure.Error(), "the source counts 25 items, but sends only 10") {
			t.Errorf("%T, attempt %d: got the error %v, want one that says how many items are missing", new(T), attempt, failure)
		}
	}
}

func TestKeyBreaksTheTiesOfTheCallersOrder(t *testing.T) {
	s := &table{pageSize: 10}
	want.Equal(t, s.read(t, &api.ListOrdersParams{OrderBy: "Cost desc"}), allNumbers())
	want.Equal(t, slices.Compact(s.orderBy), []string{"Cost desc,Number"})
}

func TestPageSizeBoundsEachResponse(t *testing.T) {
	s := &table{pageSize: 100}
	want.Equal(t, s.read(t, nil, source.PageSize(6)), allNumbers())
	want.Equal(t, s.largest, 6)
}

func TestListResumesInTheSameOrder(t *testing.T) {
	for _, s := range []*table{{pageSize: 10}, {pageSize: 10, links: true}, {pageSize: 10, refusesOrder: true}} {
		s.random = rand.New(rand.NewPCG(1, 2))
		client := stub.ConnectHandler(t, api.New, s.serve)
		var numbers []string
		for position, more := paging.Position(""), true; more; {
			more = false
			for page, err := range client.ListOrdersPages(t.Context(), nil, source.ResumeAt(position)) {
				want.NoError(t, err)
				for _, order := range page.Items {
					numbers = append(numbers, *order.Number)
				}
				position, more = page.Next, len(page.Items) > 0
				break
			}
		}
		want.Equal(t, numbers, allNumbers())
	}
}
