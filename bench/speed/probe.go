//go:build linux

package main

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
)

const (
	probedResources = 100 // each has two operations
	probedItems     = 100 // in a list
)

// probeRows time "sturdy probe", which the other generators lack.
func probeRows() (rows []row) {
	for _, resources := range []int{probedResources, 10 * probedResources} {
		for _, from := range []string{"a server", "a recording"} {
			rows = append(rows, slow(row{
				name:  fmt.Sprintf("Probe %s operations from %s", requests.format(float64(2*resources)), from),
				lines: []line{{metric: elapsed}, {metric: peak}},
				tools: 1,
				start: func() workload { return probe(resources, from == "a server") },
			}))
		}
	}
	return rows
}

// probedPaths and probedSchema describe one resource. The server sends its required note as null in
// every tenth item, and a fraction for its integer.
const (
	probedPaths = `
  /area#/tags:
    get:
      operationId: listTags#
      responses: {200: {description: ok, content: {application/json: {schema: {type: array, items: {$ref: '@Tag#'}}}}}}
  /area#/tags/{id}:
    get:
      operationId: getTag#
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {200: {description: ok, content: {application/json: {schema: {$ref: '@Tag#'}}}}}`
	probedSchema = `
    Tag#:
      required: [id, note]
      properties:
        id: {type: string}
        note: {type: string}
        time: {type: string, format: date-time}
        value: {type: integer}
        limits: {type: array, items: {type: number}}`
	correctionsPerResource = 2
)

func probedSpec(resources int) []byte {
	var paths, schemas strings.Builder
	for i := range resources {
		numbered := strings.NewReplacer("#", fmt.Sprint(i), "@", "#/components/schemas/")
		paths.WriteString(numbered.Replace(probedPaths))
		schemas.WriteString(numbered.Replace(probedSchema))
	}
	return fmt.Appendf(nil, "openapi: 3.0.3\ninfo: {title: Plant, version: '1'}\npaths:%s\ncomponents:\n  schemas:%s\n", &paths, &schemas)
}

func probedTags() (tags []string) {
	for i := range probedItems {
		note := `"Checked by the night shift"`
		if i%10 == 9 {
			note = "null"
		}
		tags = append(tags, fmt.Sprintf(`{"id":"TT-%03d","note":%s,"time":%q,"value":%d.5,"limits":[0,120.5],"unit":"degC"}`, i, note, timestamp(i), i))
	}
	return tags
}

// probedRecording has each resource's list, and its first nine items.
func probedRecording(resources int, tags []string) []byte {
	var entries []string
	add := func(path, body string) {
		entries = append(entries, fmt.Sprintf(`{"request":{"method":"GET","url":"https://plant.test/api%s"},`+
			`"response":{"status":200,"content":{"mimeType":"application/json","text":%q}}}`, path, body))
	}
	for i := range resources {
		add(fmt.Sprintf("/area%d/tags", i), "["+strings.Join(tags, ",")+"]")
		for j, tag := range tags[:9] {
			add(fmt.Sprintf("/area%d/tags/TT-%03d", i, j), tag)
		}
	}
	return fmt.Appendf(nil, `{"log":{"entries":[%s]}}`, strings.Join(entries, ","))
}

// probe starts a server that runs until this process ends.
func probe(resources int, live bool) workload {
	dir, tags := emptyDir("probe"), probedTags()
	write := func(name string, content []byte) string {
		check(os.WriteFile(dir+"/"+name, content, 0o666))
		return dir + "/" + name
	}
	write("api.yaml", probedSpec(resources))
	from := []string{"--har", write("traffic.har", probedRecording(resources, tags))}
	if live {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if strings.HasSuffix(r.URL.Path, "/tags") {
				_, _ = fmt.Fprintf(w, "[%s]", strings.Join(tags, ","))
			} else {
				_, _ = fmt.Fprint(w, tags[0])
			}
		}))
		from = []string{"--connection", write("plant.json", fmt.Appendf(nil, `{"BaseUrl": %q}`, server.URL))}
	}
	return func(*tool, int) figures {
		config := write("sturdy.yaml", []byte("spec: api.yaml\npackage: api\n"))
		cmd := exec.Command(workspace+"/bin/sturdy", append([]string{"probe", "--config", config, "--write"}, from...)...)
		f := must(measure(cmd))
		if written := strings.Count(string(must(os.ReadFile(config))), "\n  Tag"); written != correctionsPerResource*resources {
			log.Fatalf("the probe wrote %d corrections for %d resources", written, resources)
		}
		return f
	}
}
