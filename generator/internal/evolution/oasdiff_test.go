//go:build corpus

package evolution

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/generator/internal/changes"
	"github.com/sturdy/sturdy/internal/corpus"
)

// oasdiff finds the changes that break a client of one spec on a server of another. These tests ask
// it two questions about each pair of specs, and compare the results for each operation:
//
//   - What breaks the old client on the new server? Our report must have a breaking change too.
//   - What breaks the new client on the old server? Our report must say that older servers break.
//
// A finding that we do not share needs an explanation in explanations_test.go.

// oasdiffProgram builds oasdiff from a module of its own, and returns the program's path.
var oasdiffProgram = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "-C", "internal/oasdiff", "tool", "-n", "oasdiff").Output()
})

// oasdiffFinding is one item in the output of "oasdiff breaking".
type oasdiffFinding struct{ ID, Text, Operation, Path string }

// version is one version of a spec, as a file that oasdiff can read and as a client.
type version struct {
	file   string
	result *generator.Result
}

// newVersion generates a client for a spec, starting from the lock of an earlier version if there is one.
func newVersion(t *testing.T, d *editableSpec, earlier *version) *version {
	t.Helper()
	dir := t.TempDir()
	out, original := filepath.Join(dir, "api"), filepath.Join(dir, "spec.json")
	data, err := json.Marshal(d.root)
	check(t, err)
	check(t, os.WriteFile(original, data, 0o666))
	v := &version{file: original}
	if d.swagger {
		v.file = filepath.Join(dir, "converted.json")
		check(t, os.WriteFile(v.file, toOpenAPI3(t, data), 0o666))
	}
	if earlier != nil {
		check(t, os.Mkdir(out, 0o777))
		check(t, os.WriteFile(filepath.Join(out, "sturdy.lock"), earlier.result.Lock.Bytes(), 0o666))
	}
	var diagnostics []*generator.Diagnostic
	if v.result, diagnostics = generator.Generate(generator.Config{Spec: original, Out: out}); v.result == nil {
		t.Fatal(diagnostics)
	}
	return v
}

// toOpenAPI3 converts a Swagger 2.0 spec, whose bodies oasdiff would not see.
func toOpenAPI3(t *testing.T, data []byte) []byte {
	t.Helper()
	var swagger openapi2.T
	check(t, json.Unmarshal(data, &swagger))
	converted, err := openapi2conv.ToV3(&swagger)
	check(t, err)
	data, err = json.Marshal(converted)
	check(t, err)
	return data
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runOasdiff(t *testing.T, client, server *version) (findings []oasdiffFinding) {
	t.Helper()
	program, err := oasdiffProgram()
	check(t, err)
	cmd := exec.Command(string(bytes.TrimSpace(program)), "breaking", client.file, server.file,
		"--format", "json", "--allow-external-refs=false", "--flatten-params", "--flatten-allof")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("oasdiff: %v: %.2000s", err, &stderr)
	}
	check(t, json.Unmarshal(out, &findings))
	return findings
}

var placeholders = regexp.MustCompile(`\{[^{}]*\}`)

// endpoint identifies an operation as oasdiff does, which ignores the names of placeholders.
func endpoint(method, path string) string {
	return method + " " + placeholders.ReplaceAllString(path, "{}")
}

// changesByEndpoint returns our report for each operation, under its old and its new path.
func changesByEndpoint(old, now *version) map[string][]changes.Change {
	endpoints := map[string][]string{}
	for _, op := range slices.Concat(old.result.Client.Operations, now.result.Client.Operations) {
		path, _ := corpus.DeclaredPath(op)
		endpoints[op.Name] = append(endpoints[op.Name], endpoint(op.Method, path))
	}
	report := map[string][]changes.Change{}
	for _, group := range changes.ByOperations(changes.Compare(old.result.Lock, now.result.Lock)) {
		for _, name := range group.Operations.Names() {
			for _, e := range endpoints[name] {
				report[e] = append(report[e], group.Changes...)
			}
		}
	}
	return report
}

// tally counts the findings of oasdiff by their check ID.
type tally struct {
	mu                sync.Mutex
	shared, explained map[string]int
}

func newTally() *tally { return &tally{shared: map[string]int{}, explained: map[string]int{}} }

func (c *tally) String() string {
	sum := func(counts map[string]int) (n int) {
		for _, count := range counts {
			n += count
		}
		return n
	}
	ids := maps.Clone(c.shared)
	maps.Copy(ids, c.explained)
	return fmt.Sprintf("%d findings shared and %d explained, of %d checks", sum(c.shared), sum(c.explained), len(ids))
}

// compareWithOasdiff checks the report from a to b, and the report from b to a.
func (c *tally) compareWithOasdiff(t *testing.T, what string, a, b *version) {
	t.Helper()
	aOnB, bOnA := runOasdiff(t, a, b), runOasdiff(t, b, a)
	isBreaking := func(change changes.Change) bool { return change.Breaking }
	breaksOlderServers := func(change changes.Change) bool { return change.BreaksOlderServers }
	forward, backward := changesByEndpoint(a, b), changesByEndpoint(b, a)
	c.check(t, what+", old client", aOnB, forward, isBreaking, oldClientExplanations)
	c.check(t, what+", new client", bOnA, forward, breaksOlderServers, newClientExplanations)
	c.check(t, what+" undone, old client", bOnA, backward, isBreaking, oldClientExplanations)
	c.check(t, what+" undone, new client", aOnB, backward, breaksOlderServers, newClientExplanations)
}

func (c *tally) check(
	t *testing.T, what string, findings []oasdiffFinding, report map[string][]changes.Change, shares func(changes.Change) bool, own []explanation,
) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	failed := map[string]bool{}
	for _, f := range findings {
		ours := report[endpoint(f.Operation, f.Path)]
		if f.Path == "" { // a finding about the whole spec
			ours = slices.Concat(slices.Collect(maps.Values(report))...)
		}
		switch {
		case slices.ContainsFunc(ours, shares):
			c.shared[f.ID]++
		case slices.ContainsFunc(slices.Concat(commonExplanations, own), func(e explanation) bool { return e.covers(f, ours) }):
			c.explained[f.ID]++
		case !failed[f.ID]:
			failed[f.ID] = true
			t.Errorf("%s: %s is neither shared nor explained: %s %s: %s\nour report has %+v", what, f.ID, f.Operation, f.Path, f.Text, ours)
		}
	}
}

// corpusSpec reads a spec from the corpus, given its archive and its file name.
func corpusSpec(t *testing.T, name string, r *rand.Rand) *editableSpec {
	t.Helper()
	if !slices.Contains(oracleSpecs(), filepath.ToSlash(filepath.Join(corpus.Cache, "specs", name))) {
		t.Fatalf("the corpus has no %s; pass its directory as -corpus", name)
	}
	return readSpecWith(t, filepath.Join(corpus.Cache, "specs", name), r, makeValid)
}

var oracleSpecs = sync.OnceValue(func() []string { return slices.Concat(unpack("servers"), unpack("plant"), unpack("public")) })

func TestNewlyRequiredFieldOfAlertmanagerBreaksGetAlertsOnOlderServers(t *testing.T) {
	old := newVersion(t, corpusSpec(t, "servers/alertmanager-0.25.yaml", nil), nil)
	now := newVersion(t, corpusSpec(t, "servers/alertmanager-0.28.yaml", nil), old)
	first := changes.ByOperations(now.result.Changes)[0]
	if now.result.BreakingChanges() != 1 || first.Title() != "GetAlertGroups, GetAlerts" || first.Changes[0].Relax != "AlertStatus.MutedBy: optional" {
		t.Errorf("got %+v for %s", now.result.Changes, first.Title())
	}
}

func TestFindingsOfOasdiffOnRealVersionsAreSharedOrExplained(t *testing.T) {
	counts := newTally()
	for _, names := range [][2]string{
		{"servers/alertmanager-0.25.yaml", "servers/alertmanager-0.28.yaml"},
		{"plant/prometheus-3.1.yaml", "plant/prometheus-3.2.yaml"},
		{"plant/piwebapi.swagger.json", "plant/piwebapi-3.0.json"},
	} {
		old := newVersion(t, corpusSpec(t, names[0], nil), nil)
		counts.compareWithOasdiff(t, names[1], old, newVersion(t, corpusSpec(t, names[1], nil), old))
	}
	if t.Log(counts); counts.shared["response-required-property-removed"] == 0 {
		t.Error("oasdiff did not find the change in Alertmanager's spec, so nothing was tested")
	}
}

var oasdiffSpecs = flag.String("oasdiff-specs", "servers/alertmanager-0.28.yaml servers/meilisearch-1.5.yaml public/spinitron.com.json "+
	"public/obono.at.json public/rev.ai.json", "the `names` of the specs whose edits are compared with oasdiff")

func TestFindingsOfOasdiffOnRandomEditsAreSharedOrExplained(t *testing.T) {
	counts := newTally()
	t.Cleanup(func() {
		if t.Log(counts); len(counts.shared) < 20 {
			t.Errorf("the edits gave shared findings for only %d checks", len(counts.shared))
		}
	})
	for i, name := range strings.Fields(*oasdiffSpecs) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(i), 7))
			old := newVersion(t, corpusSpec(t, name, r), nil)
			// Each version has a single edit, so that one change cannot stand in for another.
			for j, change := range slices.Concat(additions[:4], otherEdits, contractEdits) {
				d := corpusSpec(t, name, r)
				change(d, old.result.Lock)
				counts.compareWithOasdiff(t, fmt.Sprint("edit ", j), old, newVersion(t, d, old))
			}
		})
	}
}
