package evolution

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/generator/internal/changes"
	"github.com/sturdy/sturdy/generator/internal/output"
	"github.com/sturdy/sturdy/internal/typecheck"
)

var rounds = flag.Int("rounds", 4, "rounds of edits for each description")

// client is a directory that is regenerated as its spec changes.
type client struct {
	t        *testing.T
	dir      string
	importer types.Importer
	files    *token.FileSet
}

func newClient(t *testing.T) *client {
	return &client{t: t, dir: t.TempDir(), importer: typecheck.Importer(), files: token.NewFileSet()}
}

// regenerate returns the result without writing it.
func (c *client) regenerate(d *editableSpec) *generator.Result {
	c.t.Helper()
	name := filepath.Join(c.dir, "spec.json")
	if err := os.WriteFile(name, d.shuffled(), 0o666); err != nil {
		c.t.Fatal(err)
	}
	result, diagnostics := generator.Generate(generator.Config{Spec: name, Out: filepath.Join(c.dir, "api")})
	if result == nil {
		c.t.Fatal(diagnostics)
	}
	return result
}

func (c *client) write(r *generator.Result) {
	c.t.Helper()
	if err := r.Plan.Apply(); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) compile(r *generator.Result) *types.Package {
	c.t.Helper()
	var parsed []*ast.File
	for _, f := range r.Files {
		if strings.HasSuffix(f.Name, ".go") {
			file, err := parser.ParseFile(c.files, f.Name, f.Content, parser.SkipObjectResolution)
			if err != nil {
				c.t.Fatal(err)
			}
			parsed = append(parsed, file)
		}
	}
	pkg, err := (&types.Config{Importer: c.importer}).Check("api", c.files, parsed, nil)
	if err != nil {
		c.t.Fatal(err)
	}
	return pkg
}

func incompatible(old, now *types.Package) (messages []string) {
	for _, change := range apidiff.Changes(old, now).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

func forEachSpec(t *testing.T, test func(t *testing.T, name string, r *rand.Rand)) {
	for i, name := range specs {
		t.Run(filepath.Base(filepath.Dir(name))+"/"+filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			test(t, name, rand.New(rand.NewPCG(uint64(i), 5)))
		})
	}
}

func TestAdditionsAndReorderingsBreakNoCaller(t *testing.T) {
	forEachSpec(t, func(t *testing.T, name string, r *rand.Rand) {
		c, d := newClient(t), readSpec(t, name, r)
		result := c.regenerate(d)
		old := c.compile(result)
		for round := range *rounds {
			c.write(result)
			for _, add := range slices.Concat(additions, additions) {
				add(d, result.Lock)
			}
			result = c.regenerate(d)
			now := c.compile(result)
			if broken := incompatible(old, now); broken != nil {
				t.Fatalf("round %d: apidiff finds\n%s", round, strings.Join(broken, "\n"))
			}
			if len(result.Changes) == 0 {
				t.Fatalf("round %d: the report has none of the additions", round)
			}
			if first := result.Changes[0]; first.Breaking && !first.Silent {
				t.Fatalf("round %d: the report says that the build breaks: %+v", round, first)
			}
			if i := slices.IndexFunc(result.Changes, func(c changes.Change) bool { return c.BreaksOlderServers }); i >= 0 {
				t.Fatalf("round %d: the report says that older servers break: %+v", round, result.Changes[i])
			}
			old = now
		}
	})
}

func TestReportMissesNothingThatAPIDiffFinds(t *testing.T) {
	forEachSpec(t, func(t *testing.T, name string, r *rand.Rand) {
		c := newClient(t)
		first := c.regenerate(readSpec(t, name, r))
		c.write(first)
		old, found := c.compile(first), 0
		for range *rounds {
			d := readSpec(t, name, r)
			for _, change := range otherEdits {
				change(d, first.Lock)
			}
			result := c.regenerate(d)
			for _, message := range incompatible(old, c.compile(result)) {
				if found++; !reported(message, result.Changes) {
					t.Errorf("the report misses %s", message)
				}
			}
		}
		if t.Logf("apidiff found %d incompatible changes", found); found == 0 {
			t.Error("the edits broke nothing, so nothing was tested")
		}
	})
}

// reported looks for the symbol of a message such as "(*Client).GetTag: removed".
func reported(message string, report []changes.Change) bool {
	symbol, _, _ := strings.Cut(message, ":")
	symbol = strings.NewReplacer("(*", "", ")", "").Replace(symbol)
	owner, field, _ := strings.Cut(symbol, ".")
	// The report has no separate line for the fields and methods that every model has.
	implied := slices.Contains([]string{"Extra", "Rest", "Unknown", "Known", "StatusCode", "MarshalJSON", "UnmarshalJSON"}, field)
	return slices.ContainsFunc(report, func(c changes.Change) bool {
		return c.Breaking && !c.Silent && (c.Symbol == symbol || c.Symbol == owner && implied)
	})
}

func TestReorderingChangesNoLine(t *testing.T) {
	forEachSpec(t, func(t *testing.T, name string, r *rand.Rand) {
		c, d := newClient(t), readSpec(t, name, r)
		first := c.regenerate(d)
		// The first round runs without a lock, and the second with one.
		for range 2 {
			for i, f := range c.regenerate(d).Files {
				if want := first.Files[i]; f.Name != want.Name || string(f.Content) != string(want.Content) {
					t.Fatal(output.Edit{Name: f.Name, Old: want.Content, New: f.Content}.Diff(""))
				}
			}
			c.write(first)
		}
	})
}

func TestOneNewFieldChangesFewLines(t *testing.T) {
	const most = 8
	for _, name := range specs {
		// In the other specs, schemas include each other, so one new field appears in several
		// types.
		if name != specs[0] && !strings.Contains(name, "piwebapi") {
			continue
		}
		c, d := newClient(t), readSpec(t, name, rand.New(rand.NewPCG(1, 5)))
		c.write(c.regenerate(d))
		for i := range *rounds {
			// The field has the longest name and type in its struct, so column alignment would
			// change every line.
			schema := objectAt(d.schemas(), d.pickKey(d.schemas()))
			objectAt(schema, "properties")[fmt.Sprint("aFieldWithAVeryLongNameIndeed", i)] = object{"type": "string", "format": "date-time", "description": "New."}
			result, lines := c.regenerate(d), 0
			for _, edit := range result.Plan.Edits {
				diff := edit.Diff("")
				lines += strings.Count(diff, "\n+") + strings.Count(diff, "\n-") - 1 // less the +++ line
			}
			if t.Logf("%s: %d lines", name, lines); lines == 0 || lines > most {
				t.Errorf("one new field changes %d lines of the client of %s, want 1 to %d", lines, name, most)
			}
			c.write(result)
		}
	}
}
