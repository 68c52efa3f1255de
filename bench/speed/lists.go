//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	listPages   = 100
	pageRows    = 100
	pageLatency = 40 * time.Millisecond
)

// listRows time the reading of a whole list from a server that is slow to respond.
func listRows() (rows []row) {
	for _, l := range []struct {
		name, call string
		withTotal  bool
	}{
		{"by offset", "by offset", true},
		{"by offset, no total", "by offset", false},
		{"by number", "by number", true},
		{"by number, no total", "by number", false},
	} {
		rows = append(rows, slow(row{
			name:  "100 pages at 40 ms " + l.name,
			lines: []line{{metric: elapsed, target: 3}, {metric: requests, target: 0.91}},
			start: func() workload { return readList(l.call, l.withTotal) },
		}))
	}
	return rows
}

// readList starts a server that runs until this process ends. Its pages are numbered from 1.
func readList(call string, withTotal bool) workload {
	s, rows, total := get(call, sample, listPages*pageRows), shape(sample).rows(listPages*pageRows), ""
	if withTotal {
		total = fmt.Sprintf(`,"total":%d`, len(rows))
	}
	var served atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		served.Add(1)
		time.Sleep(pageLatency)
		start, _ := strconv.Atoi(r.URL.Query().Get("offset"))
		if number, _ := strconv.Atoi(r.URL.Query().Get("page")); number > 0 {
			start = (number - 1) * pageRows
		}
		w.Header().Set("Content-Type", s.Media)
		_, _ = fmt.Fprintf(w, `{"items":[%s]%s}`, strings.Join(rows[min(start, len(rows)):min(start+pageRows, len(rows))], ","), total)
	}))
	s.URL, s.Responses, s.Duration = server.URL, nil, 0
	return func(t *tool, round int) figures {
		served.Store(0)
		r, _ := s.run(t, round == 0)
		return figures{elapsed: r.First.Seconds(), requests: float64(served.Load())}
	}
}
