//go:build linux

package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/internal/corpus"
)

// runLargeRows measures sturdy alone on very large specs, against limits rather than other tools.
func runLargeRows(archives string, picked *regexp.Regexp) {
	if name := "Regenerate a union whose variants all changed"; picked.MatchString(name) {
		const variants = 1000
		small, large := regenerateUnion(variants), regenerateUnion(10*variants)
		factor := &metric{units: []string{" times", " thousand times"}, base: 1}
		printAgainstLimit(fmt.Sprintf("%s: growth from %s at ten times the size", name, elapsed.format(small)), factor, large/small, 12)
	}
	if name := "Compile Microsoft Graph"; archives != "" && picked.MatchString(name) {
		f := compileGraph(archives)
		printAgainstLimit(name, elapsed, f[elapsed], 200)
		printAgainstLimit(name+peak.label, peak, f[peak], 4e9)
	}
}

func printAgainstLimit(name string, m *metric, value, limit float64) {
	target := "at most " + m.format(limit)
	if value > limit {
		target += " **missed**"
	}
	fmt.Printf("| %s | %s | – | – | – | %s |\n", name, m.format(value), target)
}

// compileGraph compiles the client once. The peak is that of the compiler's process.
func compileGraph(archives string) figures {
	specs := must(corpus.Unpack(archives, "large"))
	graph := specs[slices.IndexFunc(specs, func(s corpus.Spec) bool { return filepath.Base(s.File) == "microsoft-graph.json" })]
	dir := emptyDir(client)
	check(run(tools[0].generate(graph.File, dir)))
	check(os.WriteFile(filepath.Join(dir, "uncached.go"), []byte("package api // "+rand.Text()), 0o666))
	return must(measure(build("./" + client)))
}

// regenerateUnion returns the median time to regenerate a client after each inline variant of its
// union has got another title and another field.
func regenerateUnion(variants int) float64 {
	before, after := unionSpec(variants, "Event", ""), unionSpec(variants, "Message", `,"traceId":{"type":"string"}`)
	var rounds []figures
	for range slowRounds {
		dir := emptyDir(client)
		check(run(tools[0].generate(before, dir)))
		rounds = append(rounds, must(measure(tools[0].generate(after, dir))))
	}
	return elapsed.median(rounds)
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
