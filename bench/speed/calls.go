//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/sturdy/sturdy/bench/speed/caller"
)

// A benchmark is a job together with the JSON of its expected result.
type benchmark struct {
	caller.Job
	want []byte
	// declared, if set, is want without the unknown fields, which the other generators drop.
	declared []byte
	// toJSON, if set, converts what a client has sent in another format.
	toJSON func(sent []byte) []byte
}

func callRows() []row {
	atLeastEqual := []line{{metric: elapsed, target: 1}}
	withinTenPercent := []line{{metric: elapsed, target: 0.9}}
	twice := []line{{metric: elapsed, target: 2}, {metric: allocations, target: 4}}
	on := func(name string, lines []line, set func() benchmark) row {
		return row{name: name, lines: lines, start: func() workload { return set().workload() }}
	}
	samples := func(n int) func() benchmark { return func() benchmark { return get("samples", sample, n) } }
	thousand := samples(1e3)
	rows := []row{
		on("Get 1 row", []line{{metric: elapsed}}, latest),
		on("Get 1,000 rows", append(twice, line{metric: allocated}), thousand),
		on("Get 10,000 rows", append(twice, line{metric: allocated}), samples(1e4)),
		on("Get 100,000 rows", append(twice, line{metric: allocated, target: 3}), samples(1e5)),
		slow(on("Get 1,000,000 rows", append(twice, line{metric: allocated, target: 3}), samples(1e6))),
		on("Send 1,000 rows", []line{{metric: elapsed, target: 1.5}}, func() benchmark { return thousand().asUpload() }),
	}
	for _, s := range []struct {
		name, call string
		shape
		sendToo bool
	}{
		{"17-digit numbers", "samples", precise, true},
		{"missing keys", "samples", sparse, false},
		{"shuffled keys", "samples", shuffled, false},
		{"indented JSON", "samples", indented, false},
		{"nested text", "issues", plainIssue, true},
		{"escapes and non-ASCII text", "issues", escapedIssue, true},
		{"maps", "assays", assay, true},
		{"unions by discriminator", "alarms", alarm, true},
		{"unions by shape", "figures", figure, true},
		{"unions of scalars", "settings", setting, true},
	} {
		rows = append(rows, on("Get "+s.name, atLeastEqual, func() benchmark { return get(s.call, s.shape, 1e3) }))
		if s.sendToo {
			rows = append(rows, on("Send "+s.name, atLeastEqual, func() benchmark { return get(s.call, s.shape, 1e3).asUpload() }))
		}
	}
	return append(rows,
		on("Get a map of 10,000 keys", atLeastEqual, func() benchmark { return get("assays", snapshot, 1) }),
		on("Send a map of 10,000 keys", atLeastEqual, func() benchmark { return get("assays", snapshot, 1).asUpload() }),
		on("Get 2 unknown keys a row", atLeastEqual, func() benchmark { return unknownKeys(twoUnknownKeys) }),
		on("Send 2 unknown keys a row", atLeastEqual, func() benchmark { return unknownKeys(twoUnknownKeys).asUpload() }),
		on("Get 20 unknown keys a row", atLeastEqual, func() benchmark { return unknownKeys(twentyUnknownKeys) }),
		on("Get 10 pages through `XAll`", atLeastEqual, func() benchmark { return pages("pages", sample) }),
		on("Get 10 pages of items with IDs", atLeastEqual, func() benchmark { return pages("issue pages", plainIssue) }),
		on("Stream lines", atLeastEqual, func() benchmark { return stream("lines", "application/x-ndjson", "", "\n") }),
		on("Stream events", atLeastEqual, func() benchmark { return stream("events", "text/event-stream", "data: ", "\n\n") }),
		on("`json.Unmarshal` 1 row", atLeastEqual, func() benchmark { return withBody("unmarshal row", latest().want) }),
		on("`json.Unmarshal` a page", atLeastEqual, func() benchmark { return withBody("unmarshal page", page(thousand().want, "")) }),
		on("Loopback, 1 row, 1 caller", withinTenPercent, func() benchmark { return latest().overLoopback(1, false) }),
		on("Loopback, 1 row, 64 callers", withinTenPercent, func() benchmark { return latest().overLoopback(64, false) }),
		on("Loopback, 1,000 rows, 1 caller", atLeastEqual, func() benchmark { return thousand().overLoopback(1, false) }),
		on("Loopback, 1,000 rows, 64 callers", atLeastEqual, func() benchmark { return thousand().overLoopback(64, false) }),
		on("Loopback, 1,000 rows, gzip", atLeastEqual, func() benchmark { return thousand().overLoopback(1, true) }),
		row{name: "First call of a process", lines: append(atLeastEqual, line{metric: process, target: 1}), start: firstCall},
	)
}

func withBody(call string, body []byte) benchmark {
	job := caller.Job{Call: call, Responses: map[string][]byte{"": body}, Media: "application/json", Callers: 1}
	// Short runs expose all clients to the same machine load, but a large body needs time for several
	// calls.
	if job.Duration = 60 * time.Millisecond; len(body) > 10e6 {
		job.Duration *= 5
	}
	return benchmark{Job: job, want: body}
}

func get(call string, s shape, n int) benchmark { return withBody(call, s.list(n)) }

func latest() benchmark { return withBody("latest", []byte(shape(sample).rows(1)[0])) }

func unknownKeys(row shape) benchmark {
	s := get("samples", row, 1e3)
	s.declared = shape(sample).list(1e3)
	return s
}

func page(items []byte, next string) []byte {
	if next != "" {
		next = `,"nextCursor":"` + next + `"`
	}
	return fmt.Appendf(nil, `{"items":%s%s}`, items, next)
}

func pages(call string, row shape) benchmark {
	s, rows, query := get(call, row, 1e4), row.rows(1e4), ""
	for start := 0; start < len(rows); start += 1e3 {
		next := ""
		if start+1e3 < len(rows) {
			next = strconv.Itoa(start + 1e3)
		}
		s.Responses[query], query = page([]byte("["+strings.Join(rows[start:start+1e3], ",")+"]"), next), "cursor="+next
	}
	return s
}

func stream(call, media, before, after string) benchmark {
	s := get(call, sample, 1e3)
	s.Media, s.Responses[""] = media, []byte(before+strings.Join(shape(sample).rows(1e3), after+before)+after)
	return s
}

func (s benchmark) asUpload() benchmark {
	s.Call, s.Input, s.Responses = "put "+s.Call, s.want, nil
	return s
}

// overLoopback starts a server that runs until this process ends.
func (s benchmark) overLoopback(callers int, compress bool) benchmark {
	body := s.want
	if compress {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		must(w.Write(body))
		check(w.Close())
		body = packed.Bytes()
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", s.Media)
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		if compress {
			w.Header().Set("Content-Encoding", "gzip")
		}
		_, _ = w.Write(body) // the caller reports a cut response
	}))
	s.URL, s.Callers, s.Duration = server.URL, callers, 3*s.Duration
	return s
}

func (s benchmark) workload() workload {
	return func(t *tool, round int) figures {
		r, _ := s.run(t, round == 0)
		return figures{elapsed: r.Seconds, allocations: r.Allocations, allocated: r.Bytes}
	}
}

// firstCall takes the median of many processes in each round, because a single run is so short.
func firstCall() workload {
	s := latest()
	s.Duration = 0
	return func(t *tool, round int) figures {
		var runs []figures
		for i := range 21 {
			r, whole := s.run(t, round+i == 0)
			runs = append(runs, figures{elapsed: r.First.Seconds(), process: whole.Seconds()})
		}
		return figures{elapsed: elapsed.median(runs), process: process.median(runs)}
	}
}

func (s benchmark) run(t *tool, checked bool) (r caller.Report, whole time.Duration) {
	s.Check = checked
	r, whole = runCaller(t.name, s.Job)
	if s.declared != nil && t != &tools[0] {
		s.want = s.declared
	}
	if checked && s.toJSON != nil {
		r.Output = s.toJSON(r.Output)
	}
	if checked && digest(r.Output) != digest(s.want) {
		log.Fatalf("%s, %s:\n got %.400s\nwant %.400s", t.name, s.Call, r.Output, s.want)
	}
	return r, whole
}

// runCaller runs a job in a new process of the named program.
func runCaller(name string, job caller.Job) (r caller.Report, whole time.Duration) {
	var input bytes.Buffer
	check(gob.NewEncoder(&input).Encode(job))
	cmd := exec.Command(workspace + "/bin/call-" + name)
	cmd.Stdin, cmd.Stderr = &input, os.Stderr
	start := time.Now()
	output := must(cmd.Output())
	whole = time.Since(start)
	check(gob.NewDecoder(bytes.NewReader(output)).Decode(&r))
	return r, whole
}

// digest returns the same hash for equivalent JSON. It reads a list row by row, to save memory.
func digest(data []byte) string {
	d, sum := json.NewDecoder(bytes.NewReader(data)), sha256.New()
	if bytes.HasPrefix(data, []byte("[")) {
		must(d.Token())
	}
	for canonical := json.NewEncoder(sum); d.More(); {
		var value any
		check(d.Decode(&value))
		check(canonical.Encode(value))
	}
	return string(sum.Sum(nil))
}
