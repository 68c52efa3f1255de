package sourcetest_test

import (
	"slices"
	"testing"

	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
	"github.com/sturdy/sturdy/runtime/wire"
)

type listParams struct {
	At     *int64  `query:"at"`
	Cursor *string `query:"cursor"`
}

type row struct {
	N     int64      `json:"n"`
	Extra wire.Extra `json:"-" wire:"extra"`
}

type rowPage struct {
	Kind  string     `json:"kind"`
	Rows  []row      `json:"rows"`
	Meta  *pageMeta  `json:"meta,omitzero"`
	Extra wire.Extra `json:"-" wire:"extra"`
}

type pageMeta struct {
	Size  int64      `json:"size"`
	Extra wire.Extra `json:"-" wire:"extra"`
}

func TestPagedServesEveryStyleWhole(t *testing.T) {
	path := func(name string) []string { return []string{name} }
	for name, c := range map[string]struct {
		rule     paging.Rule
		requests int
	}{
		"link":           {paging.Rule{Style: paging.Link, Next: []string{"links", "next"}}, 3},
		"link header":    {paging.Rule{Style: paging.LinkHeader}, 3},
		"cursor":         {paging.Rule{Style: paging.Cursor, Param: path("Cursor"), Next: path("next")}, 3},
		"cursor in item": {paging.Rule{Style: paging.Cursor, Param: path("At"), Last: path("n"), More: path("more")}, 3},
		"offset":         {paging.Rule{Style: paging.Offset, Param: path("At"), Total: path("total")}, 4},
		"page":           {paging.Rule{Style: paging.PageNumber, Param: path("At"), First: 1}, 6},
		"cursor in header": {paging.Rule{Style: paging.Cursor, Param: path("Cursor"), NextHeader: "Next", Fallback: paging.Offset,
			FallbackParam: path("At")}, 3},
		"counted pages": {paging.Rule{Style: paging.PageNumber, Param: path("At"), Done: path("last"), PageCount: path("pages"),
			TotalHeader: "Rows"}, 5},
		"total in an optional object": {paging.Rule{Style: paging.Offset, Param: path("At"), Total: []string{"meta", "total"}}, 4},
		"time":                        {paging.Rule{Style: paging.Time, Param: path("At"), Last: path("n")}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			c.rule.Items = path("rows")
			op := &source.Op[*listParams, *rowPage]{Name: "List", Method: "GET", Path: "/rows", Paging: &c.rule,
				Responses: []source.Response{{Status: "200", Media: "application/json"}}}
			rows := []row{{N: 0}, {N: 1}, {N: 2}, {N: 3}, {N: 4}, {N: 5}, {N: 6}}
			fake := sourcetest.New(t)
			stub := sourcetest.Paged(sourcetest.On(fake, op), 3, func(p *listParams) ([]row, error) {
				switch {
				case p.At == nil || c.rule.Last == nil:
					return rows, nil
				case c.rule.Style == paging.Time:
					return rows[*p.At:], nil
				}
				return rows[*p.At+1:], nil
			})
			conn := connect(t, fake, func(cfg source.Config, opts ...source.Option) (*source.Conn, error) {
				return source.Connect(&source.API{}, cfg, opts)
			})
			got, err := collect(source.All[row](t.Context(), conn, op, nil, nil))
			if err != nil || !slices.EqualFunc(got, rows, func(a, b row) bool { return a.N == b.N }) || len(stub.Calls()) != c.requests {
				t.Errorf("got %v, %v in %d requests", got, err, len(stub.Calls()))
			}
		})
	}
}

func TestALinkedPageHasTheFirstPagesParamsAndIsRetriedAlone(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		stub := sourcetest.On(fake, &messagelogs.OpGetMessageLogs).Script(sourcetest.Fault{}, sourcetest.Fault{CutBody: true})
		sourcetest.Paged(stub, 2, func(p *messagelogs.GetMessageLogsParams) ([]messagelogs.MessageLog, error) {
			return make([]messagelogs.MessageLog, *p.Top), nil
		})
		logs, err := collect(connect(t, fake, messagelogs.New).GetMessageLogsAll(t.Context(),
			&messagelogs.GetMessageLogsParams{Top: new(int64(5))}))
		if len(logs) != 5 || err != nil || len(stub.Calls()) != 4 {
			t.Errorf("got %d logs and %v in %d requests", len(logs), err, len(stub.Calls()))
		}
	})
}
