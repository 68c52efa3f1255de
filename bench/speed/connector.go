//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	eventsPerPage = 1000
	eventsLatency = 20 * time.Millisecond
)

// connectorRows time a whole program that copies a paged list to JSON Lines files. They have a single
// round, because it is long, and is mostly spent waiting for the source.
func connectorRows() []row {
	return []row{
		{
			name: "Collect 1,000,000 records by offset", lines: []line{{metric: elapsed, target: 2}}, tools: 2, maxRounds: 1,
			start: func() workload { return collect("offset", 1e6) },
		},
		{
			name: "Collect 200,000 records by cursor", lines: []line{{metric: elapsed}}, tools: 2, maxRounds: 1,
			start: func() workload { return collect("cursor", 2e5) },
		},
	}
}

// event has about 250 bytes. Its values are spelled as both tools spell them, and hold no comma.
func event(i int, r *rand.Rand) string {
	operator := ""
	if r.IntN(2) == 0 {
		operator = fmt.Sprintf(`,"operator":"operator-%02d"`, r.IntN(40))
	}
	return fmt.Sprintf(`{"id":"%08x-%08x","time":%q,"tag":"Plant1.Line%d.Reactor.TT-%03d","severity":%d,`+
		`"message":"The jacket temperature is above its high alarm limit in zone %d","value":%v,"acknowledged":%t,"unit":"degC"%s}`,
		i, r.Uint32(), timestamp(i), r.IntN(9), r.IntN(500), r.IntN(1000), r.IntN(100), float64(r.IntN(500e3))/1e3, operator != "", operator)
}

// serveEvents takes an offset or a cursor, and a limit.
func serveEvents(events []string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(eventsLatency)
		query := r.URL.Query()
		start, _ := strconv.Atoi(cmp.Or(query.Get("offset"), strings.TrimPrefix(query.Get("cursor"), "after-")))
		limit, _ := strconv.Atoi(query.Get("limit"))
		end, rest := min(start+min(limit, eventsPerPage), len(events)), ""
		if r.URL.Path == "/by-offset" {
			rest = fmt.Sprintf(`,"total":%d`, len(events))
		} else if end < len(events) {
			rest = fmt.Sprintf(`,"nextCursor":"after-%d"`, end)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"items":[%s]%s}`, strings.Join(events[min(start, end):end], ","), rest)
	}))
}

// buildCollectors builds the programs in testdata/connector. oapi-codegen has none.
var buildCollectors = sync.OnceFunc(func() {
	check(os.CopyFS(emptyDir("connector"), os.DirFS(testdata+"/connector")))
	for _, t := range tools[:2] {
		check(run(t.generate(testdata+"/connector/events.yaml", emptyDir("connector/"+t.name+"/api"))))
		check(run(build("-o", "bin/collect-"+t.name, "./connector/"+t.name)))
	}
})

func collect(paging string, count int) workload {
	buildCollectors()
	events := shape(event).rows(count)
	return func(t *tool, _ int) figures {
		server, dir := serveEvents(events), emptyDir("collected")
		defer server.Close()
		defer os.RemoveAll(dir)
		check(os.CopyFS(dir, os.DirFS(testdata+"/connector/"+t.name))) // for connector.json

		var output bytes.Buffer
		cmd := exec.Command(must(filepath.Abs(workspace+"/bin/collect-"+t.name)), "run")
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "EVENTS_URL="+server.URL, "EVENTS_PAGING="+paging), &output
		start := time.Now()
		check(cmd.Start())
		complete := waitForLines(dir+"/out", count)
		took := time.Since(start)
		check(cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait() // the files show whether it worked
		if !complete || !holdsExactly(dir+"/out", events) {
			log.Fatalf("%s, by %s: the files differ from the source's records\n%s", t.name, paging, &output)
		}
		return figures{elapsed: took.Seconds()}
	}
}

// linesFiles returns the finished files of a directory, sorted by name.
func linesFiles(dir string) []string { return must(filepath.Glob(dir + "/*.jsonl")) }

// waitForLines reports whether the files of a directory come to have that many lines.
func waitForLines(dir string, want int) bool {
	counted := map[string]bool{}
	for deadline := time.Now().Add(5 * time.Minute); want > 0 && time.Now().Before(deadline); {
		time.Sleep(25 * time.Millisecond)
		for _, path := range linesFiles(dir) {
			if !counted[path] {
				counted[path] = true
				want -= bytes.Count(must(os.ReadFile(path)), []byte("\n"))
			}
		}
	}
	return want <= 0
}

// holdsExactly reports whether the files of a directory hold the events, in order, and nothing else.
func holdsExactly(dir string, events []string) bool {
	for _, path := range linesFiles(dir) {
		for line := range bytes.Lines(must(os.ReadFile(path))) {
			if len(events) == 0 || !slices.Equal(sortedFields(string(line)), sortedFields(events[0]+"\n")) {
				return false
			}
			events = events[1:]
		}
	}
	return len(events) == 0
}

// sortedFields splits an event's line, since the tools write its fields in different orders.
func sortedFields(line string) []string {
	fields := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "{"), "}\n"), ",")
	slices.Sort(fields)
	return fields
}
