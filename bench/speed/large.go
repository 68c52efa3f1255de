//go:build linux

package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/internal/corpus"
)

// graphRow compiles the largest client of the corpus. The peak is that of the compiler's process.
func graphRow(archives string) row {
	lines := []line{{metric: elapsed, limit: 200}, {metric: peak, limit: 4e9}}
	return row{name: "Compile Microsoft Graph", lines: lines, tools: 1, maxRounds: 1, start: func() workload {
		specs := must(corpus.Unpack(archives, "large"))
		graph := specs[slices.IndexFunc(specs, func(s corpus.Spec) bool { return filepath.Base(s.File) == "microsoft-graph.json" })]
		return func(t *tool, _ int) figures {
			dir := emptyDir(client)
			check(run(t.generate(graph.File, dir)))
			check(os.WriteFile(filepath.Join(dir, "uncached.go"), []byte("package api // "+rand.Text()), 0o666))
			return must(measure(build("./" + client)))
		}
	}}
}

// regenerateRow regenerates a client after each inline variant of its union has got another title
// and another field.
func regenerateRow() row {
	const variants = 10_000
	regenerate := func(t *tool, variants int) float64 {
		dir := emptyDir(client)
		check(run(t.generate(unionSpec(variants, "Event", ""), dir)))
		return must(measure(t.generate(unionSpec(variants, "Message", `,"traceId":{"type":"string"}`), dir)))[elapsed]
	}
	lines := []line{{metric: elapsed}, {metric: growth, limit: linear}}
	return slow(row{name: "Regenerate 10,000 changed variants", lines: lines, tools: 1, start: func() workload {
		return func(t *tool, _ int) figures {
			seconds := regenerate(t, variants)
			return figures{elapsed: seconds, growth: seconds / regenerate(t, variants/10)}
		}
	}})
}

// unionSpec writes a spec whose variants have fields that all, ten or no others share.
func unionSpec(variants int, title, moreFields string) string {
	schemas := make([]string, variants)
	for i := range schemas {
		schemas[i] = fmt.Sprintf(`{"title":"%s%d","type":"object","properties":{"id":{"type":"string"},"time":{"type":"integer"},`+
			`"family%d":{"type":"string"},"detail%[2]d":{"type":"string"}%[4]s}}`, title, i, i/10, moreFields)
	}
	name := filepath.Join(workspace, title+".json")
	check(os.WriteFile(name, []byte(`{"openapi":"3.1.0","info":{"title":"Events","version":"1"},"paths":{"/event":{"get":{"responses":`+
		`{"200":{"description":"","content":{"application/json":{"schema":{"oneOf":[`+strings.Join(schemas, ",")+`]}}}}}}}}}`), 0o666))
	return name
}
