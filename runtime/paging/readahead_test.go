package paging_test

import (
	"net/http"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/source"
)

const latency = 40 * time.Millisecond

// slowOperation returns an operation on 100 pages of 100 items, each of which takes the latency.
func slowOperation(t *testing.T, m *fakeServer, cfg source.Config) *operation {
	m.list, m.cap, cfg.BaseURL = numbers(0, 10_000), 100, "https://plant.test"
	return pagedOn(t, cfg, m.rule(), func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		m.serve(w, r)
	})
}

func TestOffsetsAndNumberedPagesAreFetchedInParallel(t *testing.T) {
	for _, m := range []*fakeServer{{style: "offset", total: "right"}, {style: "offset"}, {style: "page", first: 1, total: "right"},
		{style: "offset link"}} {
		synctest.Test(t, func(t *testing.T) {
			o, start := slowOperation(t, m, source.Config{}), time.Now()
			o.expectItems("", m.list...)
			if rounds := time.Since(start) / latency; rounds > 33 || len(o.requests) > 110 {
				t.Errorf("%s, total %q: %d rounds and %d requests", m.style, m.total, rounds, len(o.requests))
			}
		})
	}
}

func TestNextCursorIsFetchedWhileTheCallerWorks(t *testing.T) {
	for ahead, want := range map[int]time.Duration{16: 102 * latency, 0: 200 * latency} {
		synctest.Test(t, func(t *testing.T) {
			var cfg source.Config
			cfg.ReadAheadPages = &ahead
			m := &fakeServer{style: "cursor"}
			o, start := slowOperation(t, m, cfg), time.Now()
			m.list, m.cap = numbers(0, 500), 5
			for range source.Pages[item](t.Context(), o.conn, &o.op, nil, nil) {
				time.Sleep(latency)
			}
			expect.Equal(t, "time", time.Since(start), want)
			expect.Equal(t, "requests", len(o.requests), 100)
		})
	}
}

func TestCallerWhoStopsOnTheFirstPageCostsOneRequest(t *testing.T) {
	for _, style := range []string{"offset", "page", "cursor", "link", "offset link"} {
		synctest.Test(t, func(t *testing.T) {
			o := slowOperation(t, &fakeServer{style: style, total: "right"}, source.Config{})
			for it := range source.All[item](t.Context(), o.conn, &o.op, nil, nil) {
				if time.Sleep(latency); it.N == 99 {
					break
				}
			}
			expect.Equal(t, style, len(o.requests), 1)
		})
	}
}

func TestSlowCallerHoldsAFewPagesAndNoConcurrencySlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := slowOperation(t, &fakeServer{style: "offset", total: "right"}, source.Config{})
		for it := range source.All[item](t.Context(), o.conn, &o.op, nil, nil) {
			if it.N == 100 {
				time.Sleep(time.Minute)
				expect.Equal(t, "requests", len(o.urls()), 2+4)
				expect.Equal(t, "in flight", o.conn.Source().Snapshot().InFlight, 0)
			} else if it.N == 1000 {
				break
			}
		}
		expect.Equal(t, "in flight after the loop", o.conn.Source().Snapshot().InFlight, 0)
	})
}

func TestReadingAheadLeavesRoomForOtherCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &fakeServer{style: "offset", total: "right"}
		o := slowOperation(t, m, source.Config{})
		var other sync.WaitGroup
		other.Go(func() {
			time.Sleep(5*latency + time.Millisecond)
			var waited time.Duration
			for range 20 {
				start := time.Now()
				_, err := source.Call(t.Context(), o.conn, &o.op, nil, nil)
				expect.Equal(t, "error", err, nil)
				waited += time.Since(start) - latency
			}
			if waited > 2*latency {
				t.Errorf("20 calls waited for %v", waited)
			}
		})
		o.expectItems("", m.list...)
		other.Wait()
	})
}

func TestCapturedResponseBelongsToTheDeliveredPage(t *testing.T) {
	m := &fakeServer{style: "offset", total: "right", list: numbers(0, 200), cap: 10}
	o := paged(t, m.rule(), func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("At", r.URL.Query().Get("at"))
		m.serve(w, r)
	})
	var info source.ResponseInfo
	for p := range source.Pages[item](t.Context(), o.conn, &o.op, nil, []source.CallOption{source.CaptureResponse(&info)}) {
		if first := p.Items[0].N; first > 0 {
			expect.Equal(t, "offset", info.Header.Get("At"), strconv.Itoa(first-1))
		}
	}
}
