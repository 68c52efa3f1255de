package paging_test

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// These are the types that the generator would write for an operation that has inputs for every
// style.
type (
	item struct {
		N     int        `json:"n"`
		At    time.Time  `json:"at,omitzero"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	page struct {
		Items []item     `json:"items,omitzero"`
		Next  *string    `json:"next,omitzero"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	query struct {
		Cursor *string    `json:"cursor,omitzero"`
		Filter string     `json:"filter"`
		Extra  wire.Extra `json:"-" wire:"extra"`
	}
	params struct {
		At    *int64  `query:"at"`
		Start *string `query:"start"`
		Limit *int64  `query:"limit"`
		Body  *query  `body:"application/json"`
	}
)

// operation is a paged operation of a source in memory.
type operation struct {
	t      *testing.T
	conn   *source.Conn
	op     source.Op[*params, *page]
	params *params
	serve  http.HandlerFunc

	mu       sync.Mutex
	requests []*http.Request
}

func paged(t *testing.T, rule paging.Rule, serve http.HandlerFunc) *operation {
	return pagedOn(t, source.Config{BaseURL: "https://plant.test/api"}, rule, serve)
}

func pagedOn(t *testing.T, cfg source.Config, rule paging.Rule, serve http.HandlerFunc, opts ...source.Option) *operation {
	rule.Items = []string{"items"}
	o := &operation{t: t, serve: serve}
	o.op.Name, o.op.Method, o.op.Path, o.op.Paging = "List", "GET", "/logs('a')/items", &rule
	o.op.Responses = []source.Response{{Status: "200", Media: "application/json"}}
	cfg.MaxRetries = cmp.Or(cfg.MaxRetries, new(0))
	var err error
	if o.conn, err = source.Connect(&source.API{Name: "plant"}, cfg, append(opts, source.WithTransport(o))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { o.conn.Close() })
	return o
}

func (o *operation) RoundTrip(req *http.Request) (*http.Response, error) {
	o.mu.Lock()
	o.requests = append(o.requests, req)
	endless := len(o.requests) > 2000
	o.mu.Unlock()
	if endless {
		o.t.Error("the iteration does not end")
		return nil, io.ErrClosedPipe
	}
	w := httptest.NewRecorder()
	o.serve(w, req)
	return w.Result(), nil
}

// script responds with each body in turn.
func script(bodies ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(bodies) == 0 {
			http.Error(w, "one request too many", http.StatusTeapot)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(bodies[0]))
		bodies = bodies[1:]
	}
}

func writeItems(w http.ResponseWriter, items []item) {
	_ = json.NewEncoder(w).Encode(map[string][]item{"items": append([]item{}, items...)})
}

// all returns the numbers of the items, and the error that ended the iteration.
func (o *operation) all(opts ...source.CallOption) (numbers []int, end error) {
	for it, err := range source.All[item](o.t.Context(), o.conn, &o.op, o.params, opts) {
		if end != nil {
			o.t.Fatal("the iteration went on after an error")
		}
		if end = err; err == nil {
			numbers = append(numbers, it.N)
		}
	}
	return numbers, end
}

// pageByPage reads each page in an iteration of its own, resumed from the one before.
func (o *operation) pageByPage() (numbers []int, err error) {
	for position, more := paging.Position(""), true; more; {
		more = false
		for p, err := range source.Pages[item](o.t.Context(), o.conn, &o.op, o.params, []source.CallOption{source.ResumeAt(position)}) {
			if err != nil {
				return numbers, err
			}
			for _, it := range p.Items {
				numbers = append(numbers, it.N)
			}
			position, more = p.Next, true
			break
		}
	}
	return numbers, nil
}

// lastPosition reads all pages, and returns the position after them.
func (o *operation) lastPosition() (stored paging.Position) {
	for p, err := range source.Pages[item](o.t.Context(), o.conn, &o.op, o.params, nil) {
		if err != nil {
			o.t.Fatal(err)
		}
		stored = p.Next
	}
	return stored
}

// expectItems checks the items, and that the error contains failure, or is nil if failure is "".
func (o *operation) expectItems(failure string, want ...int) {
	o.t.Helper()
	got, err := o.all()
	if !slices.Equal(got, want) || (err == nil) != (failure == "") || err != nil && !strings.Contains(err.Error(), failure) {
		o.t.Errorf("got %v, %v; want %v, %q", got, err, want, failure)
	}
}

func (o *operation) urls() (urls []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range o.requests {
		urls = append(urls, strings.TrimPrefix(r.URL.String(), "https://plant.test"))
	}
	return urls
}

func (o *operation) expectURLs(want ...string) {
	o.t.Helper()
	got := o.urls()
	if !slices.Equal(got, want) {
		o.t.Errorf("asked for %q, want %q", got, want)
	}
}
